"""95% intervals for shares of sentences, which cluster by broadcast.

The method is Korn and Graubard's (1998): an exact binomial interval on the effective number of sentences.
"""

import numpy as np
import polars as pl
from scipy import special

from mediastance.core.confidence import TAIL_PROBABILITY
from mediastance.tasks.training.metrics import FloatArray

# A group with few broadcasts or no positive sentence cannot reveal the correlation within a broadcast.
MIN_CORRELATION = 0.02


def estimate_shares(rows: pl.DataFrame, by: list[str], is_positive: pl.Expr) -> pl.DataFrame:
    """Return each group's `sentences`, `transcripts`, positive `share`, `low`, `high` and `effective_size`."""
    size, positive_count = pl.col("size"), pl.col("positive_count")
    share = positive_count.sum() / size.sum()
    groups = (
        rows.group_by(*by, "transcript", maintain_order=True)
        .agg(size=pl.len().cast(pl.Float64), positive_count=is_positive.sum())
        .group_by(by, maintain_order=True)
        .agg(
            sentences=size.sum().cast(pl.Int64),
            transcripts=pl.len().cast(pl.Int64),
            share=share,
            squared_residuals=((positive_count - share * size) ** 2).sum(),
            cluster_size=(size**2).sum() / size.sum(),
        )
    )
    effective_size = _compute_effective_size(*groups.drop(by).cast(pl.Float64).to_numpy().T)
    low, high = compute_exact_interval(groups["share"].to_numpy(), effective_size)
    return groups.drop("squared_residuals", "cluster_size").with_columns(
        low=low, high=high, effective_size=effective_size
    )


def estimate_entailment_shares(scored: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    return estimate_shares(scored, by, pl.col("label") == "entailment")


def compute_exact_interval(share: FloatArray, size: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return Clopper and Pearson's interval, for a `size` that need not be an integer."""
    positives, negatives = share * size, (1 - share) * size
    low = special.betaincinv(np.maximum(positives, 1e-9), negatives + 1, TAIL_PROBABILITY)
    high = special.betaincinv(positives + 1, np.maximum(negatives, 1e-9), 1 - TAIL_PROBABILITY)
    return np.where(positives > 0, low, 0), np.where(negatives > 0, high, 1)


def _compute_effective_size(
    size: FloatArray,
    cluster_count: FloatArray,
    share: FloatArray,
    squared_residuals: FloatArray,
    cluster_size: FloatArray,
) -> FloatArray:
    degrees_of_freedom = np.maximum(cluster_count - 1, 1)
    measured = squared_residuals * cluster_count / degrees_of_freedom / np.maximum(size * share * (1 - share), 1e-12)
    design_effect = np.maximum(measured, 1 + MIN_CORRELATION * (cluster_size - 1))
    t_ratio = special.stdtrit(np.maximum(size - 1, 1), TAIL_PROBABILITY) / special.stdtrit(
        degrees_of_freedom, TAIL_PROBABILITY
    )
    # A single broadcast gives no estimate of the variance between broadcasts, and counts as one observation.
    sizes: FloatArray = np.where(cluster_count > 1, np.maximum(size / design_effect * t_ratio**2, 1), 1)
    return sizes
