"""How well predictions match labels, with intervals from a bootstrap over transcripts."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
lazy from scipy import stats

from mediastance.core.records import STANCES

RESAMPLE_COUNT = 2000

type FloatArray = NDArray[np.float64]
type Metric = Callable[[FloatArray], FloatArray]
"""Takes confusion matrices, with expected labels in rows and predicted ones in columns, in the last two axes."""


def compute_class_f1(confusion: FloatArray) -> FloatArray:
    f1: FloatArray = _divide(2 * np.einsum("...ii->...i", confusion), confusion.sum(-1) + confusion.sum(-2))
    return f1


def _compute_mean_f1(confusion: FloatArray) -> FloatArray:
    """Over the classes that occur, as a label or as a prediction."""
    f1 = compute_class_f1(confusion)
    return _divide(np.nansum(f1, axis=-1), (~np.isnan(f1)).sum(-1, dtype=np.float64))


def compute_ratio_error(confusion: FloatArray) -> FloatArray:
    return _divide(confusion[..., 0].sum(-1) - confusion[..., 0, :].sum(-1), confusion.sum((-1, -2)))


METRICS: dict[str, Metric] = {
    "macro-F1": _compute_mean_f1,
    "accuracy": lambda confusion: _divide(np.einsum("...ii", confusion), confusion.sum((-1, -2))),
    "entailment precision": lambda confusion: _divide(confusion[..., 0, 0], confusion[..., 0].sum(-1)),
    "entailment recall": lambda confusion: _divide(confusion[..., 0, 0], confusion[..., 0, :].sum(-1)),
    "entailment F1": lambda confusion: compute_class_f1(confusion)[..., 0],
    "neutral F1": lambda confusion: compute_class_f1(confusion)[..., 1],
    "contradiction F1": lambda confusion: compute_class_f1(confusion)[..., 2],
    "error in the ratio": compute_ratio_error,
}


def compute_confusion_matrices(
    expected: Sequence[str], predicted: Sequence[str], clusters: Sequence[object] | None = None
) -> FloatArray:
    """One confusion matrix per cluster. By default each row is a cluster of its own."""
    groups = pl.Series(clusters).rank("dense").to_numpy() - 1 if clusters else np.arange(len(expected))
    counts = np.zeros((groups.max() + 1, len(STANCES), len(STANCES)))
    codes = {str(stance): code for code, stance in enumerate(STANCES)}
    expected_codes, predicted_codes = (np.array([codes[label] for label in labels]) for labels in (expected, predicted))
    np.add.at(counts, (groups, expected_codes, predicted_codes), 1)
    return counts


def compute_macro_f1(expected: Sequence[str], predicted: Sequence[str]) -> float:
    return float(_compute_mean_f1(compute_confusion_matrices(expected, predicted).sum(0)))


def bootstrap_metrics(counts: FloatArray, metrics: dict[str, Metric]) -> list[tuple[str, float, float, float]]:
    """Return each metric's name, value and 95% percentile interval over clusters. An undefined value is NaN."""

    def compute_metrics(indices: NDArray[np.int64], axis: int = -1) -> FloatArray:
        confusion = counts[indices].sum(-3)
        return np.stack([metric(confusion) for metric in metrics.values()])

    indices = np.arange(len(counts))
    distributions = np.empty((len(metrics), 0))
    if len(counts) > 1:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            distributions = stats.bootstrap(
                (indices,), compute_metrics, n_resamples=RESAMPLE_COUNT, batch=100, method="percentile", rng=0
            ).bootstrap_distribution
    rows = []
    for name, value, distribution in zip(metrics, compute_metrics(indices), distributions, strict=True):
        # A metric is undefined in a resample that lacks its class.
        defined = distribution[~np.isnan(distribution)]
        low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (np.nan, np.nan)
        rows.append((name, float(value), float(low), float(high)))
    return rows


def _divide(numerator: FloatArray, denominator: FloatArray) -> FloatArray:
    return np.where(denominator > 0, numerator / np.maximum(denominator, 1), np.nan)
