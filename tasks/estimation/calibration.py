"""Turn a scorer's output into calibrated log-odds, with a light model that is cross-fitted on one claim's audit.

No sentence is predicted by a model that saw its label, so the audit's residuals stay honest and each label both
calibrates and corrects (cross-prediction-powered inference; Zrnic and Candès, 2024).
"""

import zlib

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import special
lazy from scipy import sparse
lazy from sklearn.feature_extraction.text import HashingVectorizer
lazy from sklearn.linear_model import LogisticRegression

from mediastance.tasks.training.metrics import FloatArray

FOLD_COUNT = 5
# A hard label of 0 or 1 has no finite log-odds.
MIN_SCORE = 1e-3
# Keeps a share of errors possible among the sentences on which the scorer is confident.
MIN_PROBABILITY = 0.01
WORD_FEATURE_COUNT = 2**14
WORD_SCALE = 2.5
"""The norm of a sentence's word features, which sets how strongly they are regularised beside the log-odds."""


def build_features(scored: pl.DataFrame) -> sparse.csr_array:
    """Return a row for each sentence: the scorer's log-odds of both stances, and its hashed words."""
    scores = scored.select("entailment", "contradiction").cast(pl.Float64).to_numpy()
    log_odds = special.logit(scores.clip(MIN_SCORE, 1 - MIN_SCORE))
    words = HashingVectorizer(n_features=WORD_FEATURE_COUNT, binary=True, alternate_sign=False).transform(
        scored["text"]
    )
    return sparse.csr_array(sparse.hstack([log_odds, WORD_SCALE * words]))


def assign_folds(texts: pl.Series) -> NDArray[np.intp]:
    """Copies of one sentence share a label, so the fold depends on the text alone."""
    return np.array([zlib.crc32(text.encode()) % FOLD_COUNT for text in texts], dtype=np.intp)


def cross_fit(
    features: sparse.csr_array, folds: NDArray[np.intp], indices: NDArray[np.intp], labels: FloatArray
) -> FloatArray:
    """Return the log-odds of one class for every row of `features`, from the `labels` at `indices` in other folds."""
    # A word that no labelled sentence contains has a coefficient of 0.
    features = features[:, np.unique(features[indices].indices)]
    log_odds, labelled = np.empty(len(folds)), features[indices]
    for fold in range(FOLD_COUNT):
        is_training = folds[indices] != fold
        coefficients, intercept = _fit_logistic(labelled[is_training], labels[is_training])
        log_odds[folds == fold] = (features @ coefficients)[folds == fold] + intercept
    limit = float(special.logit(1 - MIN_PROBABILITY))
    return log_odds.clip(-limit, limit)


def _fit_logistic(features: sparse.csr_array, labels: FloatArray) -> tuple[FloatArray, float]:
    """A disputed label counts towards its majority. It is only the correction that needs its exact share."""
    is_positive = labels >= 0.5
    if is_positive.all() or not is_positive.any() or not features.nnz:
        return np.zeros(features.shape[1]), float(special.logit((labels.sum() + 0.5) / (len(labels) + 1)))
    model = LogisticRegression(solver="newton-cg", tol=1e-3).fit(features, is_positive)
    return model.coef_[0], float(model.intercept_[0])
