import datetime as dt

import polars as pl
import pytest

from mediastance.core.storage.ledger import Feed, Ledger
from mediastance.tasks.estimation import guards
from tests.support.workspaces import PROTECT, edit_study, populate_workspace, run_analysis


def make_scored_rows(*groups):
    rows = [
        (period, show, text, f"{period}{show}{index}", "entailment" if index < positives else "neutral")
        for period, show, text, positives, size in groups
        for index in range(size)
    ]
    frame = pl.DataFrame(rows, ["period", "show", "text", "transcript", "label"], orient="row")
    return frame.with_columns(source=pl.lit("official"), network=pl.lit("a"), hypothesis=pl.lit(PROTECT))


def test_a_shift_in_the_mix_of_shows_is_no_change_at_a_fixed_mix():
    rows = make_scored_rows(
        ("1", "warm", "", 10, 20),
        ("1", "cold", "", 8, 80),
        ("2", "warm", "", 40, 80),
        ("2", "cold", "", 2, 20),
        ("2", "new", "", 25, 25),
    )
    actual = guards.estimate_at_fixed_mix(rows).sort("period")
    assert actual["fixed_mix_ratio"].to_list() == pytest.approx([0.3, 0.3])
    assert actual["fixed_mix_covers"].to_list() == [1, 0.8]


def test_each_keyword_left_out():
    rows = make_scored_rows(
        ("1", "a", "cops", 10, 10), ("1", "b", "police", 0, 10), ("1", "c", "cops or police", 0, 10)
    )
    actual = guards.estimate_without_each_keyword(rows, ["cops", "police"])
    assert actual.select("left_out", "share").rows() == [("cops", 0), ("police", 0.5)]


def test_an_empty_cell_has_no_ratio_and_gaps_are_marked(study):
    study = edit_study(
        populate_workspace(study),
        "[selection]",
        '[[periods]]\nname = "later"\nstart = 2022-01-01\nend = 2022-01-31\n[selection]',
    )
    Ledger(study.corpus).record_days(
        Feed("official", "fox"), [(dt.date(2021, 1, day), "failed", "503") for day in range(2, 10)], dt.date.today()
    )
    # Eight days failed, and February has no transcript.
    ratios = run_analysis(study).ratios.filter(hypothesis=PROTECT, network="fox")
    assert ratios.filter(period="later").select("sentences", "entailment_ratio", "low").rows() == [(0, None, None)]
    assert (
        ratios.filter(period="capitol")["thin"][0]
        == "24 sentences; 4 transcripts; 4 of 10 weeks; 36 of 66 days in gaps"
    )
