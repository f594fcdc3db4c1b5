import polars as pl
import pytest
from scipy import stats

from mediastance.core.schemas import OUTCOMES
from mediastance.core.study import Contrast
from mediastance.tasks.estimation.comparisons import compute_changes, compute_contrasts, compute_differences
from mediastance.tasks.report.sections.columns import format_relative_change

CONTRAST = Contrast(name="event", treated=["a"], control=["b", "c"], before=["1"], after=["2"])


def make_ratios(rows, error=0.0):
    """Give every outcome the value and interval of `rows`: tuples of network, period, value, low and high."""
    frame = pl.DataFrame(rows, ["network", "period", *OUTCOMES["entailment"].columns], orient="row")
    for outcome in OUTCOMES.values():
        values = dict(zip(outcome.columns, OUTCOMES["entailment"].columns, strict=True))
        frame = frame.with_columns(**values, **{outcome.error: error})
    constants = {"source": "official", "hypothesis": "claim", "thin": "", "estimator": "corrected", "audit_labels": 10}
    return frame.with_columns(**{name: pl.lit(value) for name, value in constants.items()})


def make_six_cells(margin=0.1, error=0.0):
    values = {"a": (0.5, 0.2), "b": (0.4, 0.5), "c": (0.3, 0.3)}
    rows = [
        (network, period, value, value - margin, value + margin)
        for network, pair in values.items()
        for period, value in zip("12", pair, strict=True)
    ]
    return make_ratios(rows, error)


def test_a_difference_matches_newcombes_published_example():
    first, second = (stats.binomtest(k, n).proportion_ci(method="wilson") for k, n in [(56, 70), (48, 80)])
    actual = compute_differences(make_ratios([("a", "p", 0.8, *first), ("b", "p", 0.6, *second)]))
    for columns in ("difference", "low", "high"), ("net_difference", "net_low", "net_high"):
        assert actual.select(columns).row(0) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_a_relative_change_is_shown_only_where_it_is_bounded():
    ratios = [
        (0.2, 0.2, 0.2),
        (0.1, 0.05, 0.16),
        (0.0, 0.0, 0.02),
        (0.003, 0.0001, 0.02),
        (0.1, 0.05, 0.2),
        (None,) * 3,
    ]
    changes = compute_changes(make_ratios([("a", str(index), *row) for index, row in enumerate(ratios)]))
    halved, vanished, from_zero, _ = changes.select("relative", "relative_low", "relative_high").rows()
    assert halved == pytest.approx((-0.5, -0.75, -0.2))
    assert vanished[:2] == (-1, -1) and from_zero == (None, None, None)
    texts = changes.select(format_relative_change()).to_series().to_list()
    assert texts[0] == "-50% (-75% to -20%)" and texts[2:] == ["earlier ratio too near 0"] * 2


def test_a_difference_in_differences_pools_its_controls():
    row = compute_contrasts(make_six_cells(), [CONTRAST]).row(0, named=True)
    margin = 0.1 * (2 + 4 * 0.5**2) ** 0.5
    assert (row["estimate"], row["low"], row["high"]) == pytest.approx((-0.35, -0.35 - margin, -0.35 + margin))
    assert (row["audit_labels"], row["min_cell_labels"]) == (60, 10)
    # Its family has three gaps besides.
    assert row["simultaneous_high"] == pytest.approx(-0.35 + margin * stats.norm.isf(0.025 / 4) / stats.norm.isf(0.025))


def test_a_contrast_with_an_empty_cell_has_no_estimate():
    contrasts = compute_contrasts(make_six_cells().head(5), [CONTRAST]).filter(outcome="entailment")
    expected = {"event": None, "a - b": pytest.approx(-0.1), "a - c": pytest.approx(0.2), "b - c": pytest.approx(0.1)}
    assert dict(contrasts.select("contrast", "estimate").rows()) == expected


@pytest.mark.parametrize(("error", "expected_margin"), [(0.0, 0.1), (0.1 / stats.norm.isf(0.025), 0.1 * 2**0.5)])
def test_averaging_over_periods_reduces_sampling_error_but_not_the_scorers(error, expected_margin):
    gap = compute_contrasts(make_six_cells(error=error), []).row(0, named=True)
    assert gap["high"] - gap["estimate"] == pytest.approx(expected_margin)
