import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from mediastance.tasks.estimation.calibration import assign_folds, build_features, cross_fit
from mediastance.tasks.estimation.correction import GroupSample, correct_share
from mediastance.tasks.sampling.design import compute_weights, find_threshold

INFINITE_SIZE = 1e12


def test_with_an_uninformative_model_the_interval_is_wilsons():
    labels = np.array([1.0] * 3 + [0.0] * 22)
    actual = correct_share(np.full(1000, -1.0), GroupSample(np.arange(25), np.full(25, 1e-6)), labels, INFINITE_SIZE)
    expected = stats.binomtest(3, 25).proportion_ci(method="wilson")
    assert actual[:3] == pytest.approx((0.12, expected.low, expected.high), abs=0.001)


def test_a_priority_sample_corrects_a_blind_spot():
    rng = np.random.default_rng(0)
    labels = (rng.random(4000) < 0.25).astype(float)
    is_detected = (labels == 1) & (rng.random(4000) > 0.35)
    log_odds = np.where(is_detected, 1.5, -3.5) + rng.normal(0, 1, 4000)
    weights = compute_weights(special.expit(log_odds), np.zeros(4000))
    estimates = []
    for _ in range(300):
        random_numbers = rng.random(4000)
        probabilities = (find_threshold(random_numbers, weights, 100) * weights).clip(0, 1)
        indices = np.flatnonzero(random_numbers < probabilities)
        assert len(indices) == 100
        sample = GroupSample(indices, probabilities[indices])
        estimates.append(correct_share(log_odds, sample, labels[indices], INFINITE_SIZE)[:3])
    share, low, high = np.transpose(estimates)
    assert labels.mean() - (log_odds > 0).mean() > 0.08
    assert share.mean() == pytest.approx(labels.mean(), abs=0.01)
    assert ((low <= labels.mean()) & (labels.mean() <= high)).mean() >= 0.9


@given(st.lists(st.tuples(st.floats(-5.3, 5.3), st.sampled_from([0, 0.5, 1])), min_size=1), st.data())
def test_a_share_lies_in_its_interval_and_a_complete_audit_gives_the_truth(rows, data):
    log_odds, labels = np.array(rows, dtype=float).T
    count = data.draw(st.integers(1, len(rows)))
    sample = GroupSample(np.arange(count), np.full(count, count / len(rows)))
    actual = correct_share(log_odds, sample, labels[:count], len(rows))
    assert 0 <= actual.low <= actual.share <= actual.high <= 1 and actual.low < actual.high
    assert count < len(rows) or actual.share == pytest.approx(labels.mean())


def test_cross_fitting_learns_words_but_never_a_sentences_own_label():
    rng = np.random.default_rng(0)
    signal, noise = rng.integers(0, 2, (2, 400)).astype(float)
    texts = [f"{'good' if value else 'poor'} unique{index}" for index, value in enumerate(signal)] * 2
    rows = pl.DataFrame({"text": texts, "entailment": 0.3, "contradiction": 0.3})

    def compute_correlation(labels):
        labels = np.tile(labels, 2)
        return np.corrcoef(cross_fit(build_features(rows), assign_folds(rows["text"]), np.arange(800), labels), labels)[
            0, 1
        ]

    assert compute_correlation(signal) > 0.95
    assert compute_correlation(noise) < 0.15
