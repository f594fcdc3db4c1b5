"""A cascade's shift from the full model, measured on a random sample of each group and subtracted from its share."""

import numpy as np
import polars as pl

from mediastance.core.confidence import Z_CRITICAL
from mediastance.core.records import Stance
from mediastance.tasks.estimation.intervals import compute_exact_interval, estimate_shares


def estimate_full_model_shares(scored: pl.DataFrame, by: list[str], stance: Stance) -> pl.DataFrame:
    """Return `estimate_shares` of `stance` as the full model would give them. Verified rows have a `full_label`."""
    verified_count = pl.col("full_label").count()
    is_predicted = pl.col("label") == stance
    error = is_predicted.cast(pl.Int8) - (pl.col("full_label") == stance).cast(pl.Int8)
    # One more disagreement than was observed, since a sample without any does not show that there is none.
    variance = (error.abs().sum() + 1) / (verified_count + 1) * (1 / verified_count - 1 / pl.len())
    shifts = scored.group_by(by, maintain_order=True).agg(
        cascade_shift=error.mean(),
        checked=verified_count,
        margin=pl.when(verified_count > 0).then(Z_CRITICAL * variance.sqrt()).otherwise(0),
    )
    groups = estimate_shares(scored, by, is_predicted)
    share = (groups["share"] - shifts["cascade_shift"].fill_null(0)).clip(0, 1).to_numpy()
    margin = shifts["margin"].to_numpy()
    low, high = compute_exact_interval(share, groups["effective_size"].to_numpy())
    return groups.with_columns(
        *shifts.select("cascade_shift", "checked"),
        share=share,
        low=(share - np.hypot(share - low, margin)).clip(0, 1),
        high=(share + np.hypot(high - share, margin)).clip(0, 1),
    )
