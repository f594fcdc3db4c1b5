"""What a general stance model's directory holds besides its adapter. Imports no torch."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

GENERAL_MODEL = str(Path(__file__).parent / "weights" / "general")
"""If this directory holds a general model, studies of the default base use it."""
TRAINING_RECORD_FILE = "training.json"
TRAINING_HASHES_FILE = "training-hashes.npy"
"""Hashes of the labelled sentences that trained the model, so that an evaluation can leave them out."""
# A ratio of 0 is uncertain too, since the model may miss every entailment of a rare claim.
ERROR_FLOOR = 0.02


def is_general_model(location: str) -> bool:
    return (Path(location) / TRAINING_RECORD_FILE).is_file()


def compute_error_shape(ratios: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return how the standard deviation of the model's error grows with its ratio, up to the model's error scale."""
    return np.sqrt(ratios * (1 - ratios) + ERROR_FLOOR)


def hash_sentences(texts: Iterable[str]) -> NDArray[np.uint64]:
    """Case, spaces and punctuation do not affect the hash."""
    digests = (hashlib.sha256(re.sub(r"[\W_]", "", text.lower()).encode()).digest() for text in texts)
    return np.array([int.from_bytes(digest[:6]) for digest in digests], dtype=np.uint64)


def flag_training_sentences(location: str, texts: Iterable[str]) -> NDArray[np.bool_]:
    path = Path(location) / TRAINING_HASHES_FILE
    return np.isin(hash_sentences(texts), np.load(path) if path.exists() else [])
