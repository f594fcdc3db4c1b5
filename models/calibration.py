"""The general model's biases and its error in a ratio, from claims that it was not trained on."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mediastance.models import LABELS, NEGATED_LABELS
from mediastance.models.general import compute_error_shape
from mediastance.models.metrics import compute_macro_f1, compute_ratio_errors
from mediastance.models.routing import Logits

CANDIDATE_BIASES = np.arange(-20, 21) / 10
# The biases maximise macro-F1 minus this multiple of the mean error in a claim's ratio.
RATIO_ERROR_WEIGHT = 2.0
# Averaging over this many neighbouring biases keeps a few sentences from deciding.
SMOOTHING_WINDOW = 5
COVERAGE, Z_CRITICAL = 0.95, 1.96


class LabelledPair(NamedTuple):
    premise: str
    hypothesis: str
    label: str
    negation: str = ""

    def negate(self) -> Self:
        return self._replace(hypothesis=self.negation, label=NEGATED_LABELS[self.label], negation=self.hypothesis)


def choose_biases(logits: Logits, pairs: Sequence[LabelledPair]) -> dict[str, float]:
    """Return the log-odds to add to entailment and to contradiction."""
    expected, claims = _encode_pairs(pairs)
    quality = np.empty((len(CANDIDATE_BIASES),) * 2)
    for (row, entailment), (column, contradiction) in product(enumerate(CANDIDATE_BIASES), repeat=2):
        predicted = (logits + np.array([entailment, 0, contradiction])).argmax(1)
        ratio_error = np.abs(compute_ratio_errors(expected, predicted, claims)).mean()
        quality[row, column] = compute_macro_f1(expected, predicted) - RATIO_ERROR_WEIGHT * ratio_error
    padded = np.pad(quality, SMOOTHING_WINDOW // 2, "edge")
    smoothed = np.lib.stride_tricks.sliding_window_view(padded, (SMOOTHING_WINDOW,) * 2).mean((2, 3))
    best = CANDIDATE_BIASES[list(np.unravel_index(smoothed.argmax(), smoothed.shape))]
    return {"entailment": float(best[0]), "contradiction": float(best[1])}


def measure_error_scale(logits: Logits, pairs: Sequence[LabelledPair]) -> float:
    """Return the scale at which a 95% interval around the model's ratio holds 95% of the claims' labelled ratios."""
    (expected, claims), predicted = _encode_pairs(pairs), logits.argmax(1)
    ratios = np.bincount(claims, predicted == 0) / np.bincount(claims)
    errors = np.abs(compute_ratio_errors(expected, predicted, claims)) / compute_error_shape(ratios)
    # A quantile, because the errors have heavier tails than a normal distribution.
    return round(float(np.quantile(errors, COVERAGE)) / Z_CRITICAL, 4)


def _encode_pairs(pairs: Sequence[LabelledPair]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return each pair's label index and claim index."""
    labels = np.array([LABELS.index(pair.label) for pair in pairs])
    return labels, np.unique([pair.hypothesis for pair in pairs], return_inverse=True)[1]
