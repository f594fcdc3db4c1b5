import numpy as np
import polars as pl
import pytest
from scipy import stats

from mediastance.tasks.estimation.intervals import estimate_shares


def estimate_interval(positives, transcripts):
    rows = pl.DataFrame({"positive": positives, "transcript": transcripts, "cell": 0})
    return estimate_shares(rows, ["cell"], pl.col("positive")).select("share", "low", "high").row(0)


def test_independent_sentences_get_the_exact_binomial_interval():
    expected = stats.binomtest(0, 40).proportion_ci()
    assert estimate_interval([False] * 40, range(40)) == pytest.approx((0, expected.low, expected.high))


def test_one_transcript_counts_as_one_observation():
    _, low, high = estimate_interval([True] * 50 + [False] * 450, [0] * 500)
    assert low < 0.01 and high > 0.9


def test_intervals_cover_when_sentences_cluster():
    rng = np.random.default_rng(0)
    cell, transcript = np.repeat(np.arange(1000), 300), np.repeat(np.arange(15_000), 20)
    positives = rng.random(len(cell)) < rng.beta(1, 7, 15_000)[transcript]
    actual = estimate_shares(
        pl.DataFrame({"cell": cell, "transcript": transcript, "positive": positives}), ["cell"], pl.col("positive")
    )
    assert ((actual["low"] <= 1 / 8) & (actual["high"] >= 1 / 8)).mean() >= 0.93
