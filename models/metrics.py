"""Agreement between label indices, for code that runs without the rest of the package."""

import numpy as np
from numpy.typing import NDArray

from mediastance.models import LABELS


def compute_macro_f1(expected: NDArray[np.int64], predicted: NDArray[np.int64]) -> float:
    size = len(LABELS)
    confusion = np.bincount(size * expected + predicted, minlength=size * size).reshape(size, size)
    support = confusion.sum(0) + confusion.sum(1)
    return float(np.mean(2 * confusion.diagonal()[support > 0] / support[support > 0]))


def compute_ratio_errors(
    expected: NDArray[np.int64], predicted: NDArray[np.int64], groups: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Return the predicted minus the labelled share of entailments, for each group index."""
    return np.bincount(groups, (predicted == 0).astype(float) - (expected == 0)) / np.bincount(groups)
