"""One share, corrected by an audit with unequal inclusion probabilities (prediction-powered inference).

The calibrated log-odds of all sentences are shifted by one amount, until the weighted residuals of the labelled ones
add up to zero. The corrected share is the mean probability at that shift. Its interval is a score interval, which
holds every shift that the residuals do not reject; with an uninformative model it is Wilson's.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from mediastance.core.confidence import Z_CRITICAL
from mediastance.tasks.training.metrics import FloatArray

STEP = 0.1
"""Log-odds are rounded to multiples of this, so that the cost does not grow with the number of sentences."""
SHIFTS = np.arange(-160, 161) * STEP
MISSING_ERROR = 0.15
"""The standard deviation allowed for the model's error in the part of a group that has no labels."""


@dataclass(frozen=True)
class GroupSample:
    """The labelled sentences of one group."""

    indices: NDArray[np.intp]
    probabilities: FloatArray
    missing_share: float = 0.0

    @property
    def weights(self) -> FloatArray:
        weights: FloatArray = 1 / self.probabilities / (1 / self.probabilities).sum()
        return weights

    @property
    def variance_weights(self) -> FloatArray:
        return self.weights**2 * (1 - self.probabilities)


class CorrectedShare(NamedTuple):
    share: float
    low: float
    high: float
    variance: float
    audit_variance: float
    """The part of the variance that more labels remove, averaged over the interval."""
    fitted: FloatArray
    """The shifted probabilities of the labelled sentences."""


def correct_share(
    log_odds: FloatArray, sample: GroupSample, labels: FloatArray, effective_size: float
) -> CorrectedShare:
    """`log_odds` has a value for every sentence of the group, and `labels` one in [0, 1] for each in `sample`."""
    steps = np.rint(log_odds / STEP).astype(np.intp)
    bins = steps - steps.min()
    predicted = special.expit(SHIFTS[:, None] + (steps.min() + np.arange(bins.max() + 1)) * STEP)
    weights, variance_weights, sample_bins = sample.weights, sample.variance_weights, bins[sample.indices]

    shares = predicted @ np.bincount(bins) / len(bins)
    residuals = weights @ labels - predicted @ np.bincount(sample_bins, weights, predicted.shape[1])
    share, shift = (float(np.interp(0, -residuals, values)) for values in (shares, SHIFTS))
    if not labels.any() or (labels == 1).all():
        share = float(labels[0])

    fitted = special.expit(steps[sample.indices] * STEP + shift)
    # Where the model errs more than its calibration implies, the group's own residuals show it.
    excess = max(0.0, variance_weights @ ((labels - fitted) ** 2 - fitted * (1 - fitted)))
    binned_variance_weights = np.bincount(sample_bins, variance_weights, predicted.shape[1])
    audit_variances = (predicted * (1 - predicted)) @ binned_variance_weights + excess
    variances = audit_variances + shares * (1 - shares) / effective_size + (sample.missing_share * MISSING_ERROR) ** 2

    margins = Z_CRITICAL * np.sqrt(variances)
    low = min(share, _find_first_root(residuals - margins, shares))
    high = max(share, _find_first_root(-(residuals + margins)[::-1], shares[::-1]))
    audit_variance = float(np.interp([low, share, high], shares, audit_variances).mean())
    return CorrectedShare(share, low, high, float(np.interp(shift, SHIFTS, variances)), audit_variance, fitted)


def estimate_correlation(
    sample: GroupSample, labels: FloatArray, shares: tuple[CorrectedShare, CorrectedShare], effective_size: float
) -> float:
    """Return the correlation between the corrected shares of two exclusive classes, the columns of `labels`."""
    first, second = shares
    implied = -sample.variance_weights @ (first.fitted * second.fitted)
    observed = sample.variance_weights @ ((labels[:, 0] - first.fitted) * (labels[:, 1] - second.fitted))
    # The more negative covariance gives the wider interval for the difference.
    covariance = min(implied, observed) - first.share * second.share / effective_size
    return float(np.clip(covariance / np.sqrt(first.variance * second.variance), -1, 0))


def _find_first_root(values: FloatArray, shares: FloatArray) -> float:
    """Return the share at which `values` first falls to zero, by linear interpolation."""
    index = int(np.argmax(values <= 0))
    if index == 0:
        return float(round(shares[0] if values[0] <= 0 else shares[-1]))
    return float(np.interp(0, values[[index, index - 1]], shares[[index, index - 1]]))
