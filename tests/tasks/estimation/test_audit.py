"""The audit from drawing to estimates, as a study is revised."""

import datetime as dt
import shutil
from dataclasses import replace

import polars as pl
import pytest

from mediastance.app.commands.status_text import format_status
from mediastance.core.errors import UserError
from mediastance.core.schemas import OUTCOMES
from mediastance.core.storage.labels import Label
from mediastance.core.workspace import Workspace
from mediastance.tasks.estimation.estimate import read_result
from mediastance.tasks.estimation.planning import draw_audit_round
from mediastance.tasks.report.blocks import Table
from mediastance.tasks.report.sections.outline import build_cautions, build_sections
from mediastance.tasks.results.export import build_design_table
from mediastance.tasks.results.status import NextStep, get_status
from mediastance.tasks.sampling.rounds import list_open_items, plan_round
from mediastance.tasks.slicing.random_keys import assign_random_keys
from tests.support.audits import (
    CLAIM,
    PERIODS,
    add_broadcasts,
    analyse_known_study,
    answer_open_items,
    create_known_study,
    get_true_label,
    open_scorer,
)
from tests.support.workspaces import clean_and_slice, draw_audit, edit_study, estimate_with_scorer

CONTRAST = """[[contrasts]]
name = "the mandate"
treated = ["Fox"]
control = ["cnn", "msnbc"]
before = "before"
after = "after"
[selection]"""
JOINED = '[[periods]]\nname = "all"\nstart = 2021-01-01\nend = 2021-12-31\n'
SPLIT = 'end = 2021-01-15\n[[periods]]\nname = "late"\nstart = 2021-01-16\nend = 2021-02-28'


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    unaudited = create_known_study(tmp_path_factory.mktemp("unaudited"))
    clean_and_slice(unaudited)
    audited = Workspace.open(shutil.copytree(unaudited.root, tmp_path_factory.mktemp("audited"), dirs_exist_ok=True))
    draw_audit(audited, 480, open_scorer(audited))
    assert answer_open_items(audited) == 480
    analyse_known_study(audited)
    return unaudited.root, audited.root


@pytest.fixture
def unaudited(templates, tmp_path):
    return Workspace.open(shutil.copytree(templates[0], tmp_path / "study"))


@pytest.fixture
def audited(templates, tmp_path):
    return Workspace.open(shutil.copytree(templates[1], tmp_path / "study"))


def assert_close_to_truth(workspace, result):
    """Allow 1.5 margins, so that none of the 18 or so intervals fails by chance."""
    truth = analyse_known_study(workspace, "exact").ratios
    truth = {"entailment": truth["plain_ratio"], "contradiction": truth["contradiction_share"]}
    truth["net_stance"] = truth["entailment"] - truth["contradiction"]
    for name, outcome in OUTCOMES.items():
        value, low, high = result.ratios.select(outcome.columns)
        assert ((truth[name] - value).abs() < 0.75 * (high - low)).all()


def get_top_up(workspace):
    return get_status(workspace).audit_strata["top_up"].sum()


def test_a_scorer_with_hard_labels_is_corrected_on_both_sides(audited):
    result = analyse_known_study(audited)
    assert result.corrected and result.ratios["audit_labels"].sum() == 480
    assert result.ratios["plain_ratio"].max() < 0.35 < result.ratios["entailment_ratio"].median()
    assert (result.ratios["high"] - result.ratios["low"]).max() < 0.25
    assert_close_to_truth(audited, result)
    assert set(result.by_show["estimator"]) == set(result.by_quarter["estimator"]) == {"corrected"}
    assert set(result.timeline["estimator"]) == {"plain"}


def test_inclusion_probabilities_follow_the_scores_and_expand_to_the_population(audited):
    design = build_design_table(analyse_known_study(audited))
    assert len(design) == 1800 and design["audit_label"].count() == 480
    cell = design.filter(network="fox", period="after")
    neutral, stance = (cell.filter(label=label)["inclusion_probability"].mean() for label in ("neutral", "entailment"))
    assert stance / neutral == pytest.approx(10**0.5)
    assert (1 / design.drop_nulls("audit_label")["inclusion_probability"]).sum() == pytest.approx(1800, rel=0.1)


def test_validation_is_weighted_by_the_design(audited):
    """The draw favours predicted stances, so unweighted recall would be about 0.76."""
    result = analyse_known_study(audited)
    row = result.validation.filter(pl.col("network").is_null(), pl.col("class") == "entailment").row(0, named=True)
    assert row["precision"] == 1 and row["recall"] == pytest.approx(0.5, abs=0.07)
    assert row["recall_low"] < 0.5 < row["recall_high"] and len(result.validation) == 12


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('name = "before"', 'name = "winter"'),
        ("end = 2021-02-28", SPLIT),
        (PERIODS, JOINED),
        ("[selection]", '[selection]\nshows = ["Show 1"]\nnetworks = ["fox"]'),
        ("[selection]", f'[[hypotheses]]\ntext = "Vaccines are effective"\nsame_as = "{CLAIM}"\n[selection]'),
    ],
    ids=["renamed", "split", "joined", "narrowed", "paraphrased"],
)
def test_the_audit_survives_a_revision(audited, old, new):
    revised = edit_study(audited, old, new)
    assert get_top_up(revised) == 0
    result = analyse_known_study(revised)
    assert result.corrected
    assert_close_to_truth(revised, result)


def test_the_audit_survives_another_scorer(audited):
    result = analyse_known_study(audited, "exact")
    assert result.corrected
    assert (result.ratios["entailment_ratio"] - result.ratios["plain_ratio"]).abs().max() < 0.02


def test_an_added_keyword_needs_only_the_top_up_that_status_announces(audited):
    revised = edit_study(audited, '["vaccine"]', '["vaccine", "booster"]')
    top_up = get_top_up(revised)
    assert 200 < top_up < 280
    assert f"top-up of {top_up} labels" in "\n".join(format_status(get_status(revised)))
    assert set(analyse_known_study(revised).ratios["audit_problem"]) == {"new sentences need a top-up"}
    draw_audit(revised, scorer=open_scorer(revised, "exact"))
    assert answer_open_items(revised) == top_up
    result = analyse_known_study(revised)
    assert result.corrected and result.ratios["audit_labels"].sum() == 480 + top_up
    assert_close_to_truth(revised, result)


def test_new_transcripts_leave_a_cell_corrected_then_dated_then_topped_up(audited):
    before = analyse_known_study(audited).ratios
    add_broadcasts(audited, [dt.date(2021, 4, 1)], ["fox"])
    ratios = analyse_known_study(audited).ratios
    assert set(ratios["estimator"]) == {"corrected"} and ratios["audited_through"].count() == 0

    add_broadcasts(audited, [dt.date(2021, 5, day) for day in range(1, 21)], ["fox"])
    result = analyse_known_study(audited)
    dated = result.ratios.drop_nulls("audited_through")
    assert dated.select("network", "period", "audited_through").rows() == [("fox", "after", dt.date(2021, 3, 30))]
    assert result.ratios["entailment_ratio"].to_list() == pytest.approx(before["entailment_ratio"].to_list())
    assert "up to the audited date" in build_cautions(result)[0].text
    assert get_status(audited).next_step is NextStep.DRAW_AUDIT

    top_up = get_top_up(audited)
    draw_audit(audited)
    assert answer_open_items(audited) == top_up
    assert analyse_known_study(audited).ratios["audited_through"].count() == 0
    assert get_status(audited).next_step is NextStep.NOTHING


def test_a_new_network_is_marked_uncorrected_beside_the_corrected_ones(audited):
    add_broadcasts(audited, [dt.date(2021, 1, day) for day in range(1, 11)], ["abc"])
    assert get_top_up(audited) == 12
    result = analyse_known_study(audited)
    assert result.ratios.filter(sentences=100).select("estimator", "audit_labels").rows() == [("plain", 0)]
    assert set(result.differences.filter(network="abc")["estimator"]) == {"mixed"}
    assert "unvalidated in 1 of 7 cells" in build_cautions(result)[0].text
    _, chart, table = build_sections(result)[0].blocks
    assert chart.points.filter(network="abc")["hatched"][0] and not chart.points.filter(network="fox")["hatched"].any()
    assert table.rows["basis"].str.head(11).to_list()[:3] == ["uncorrected", None, "corrected, "]


def test_a_round_that_is_being_labelled_voids_nothing(audited):
    before = analyse_known_study(audited).ratios
    draw_audit(audited, 300, open_scorer(audited))
    assert len(list_open_items(audited)) == 300
    assert analyse_known_study(audited).ratios.equals(before)
    answer_open_items(audited)
    assert analyse_known_study(audited).ratios["audit_labels"].sum() == 780


def test_changed_answers_count_and_a_dispute_counts_for_both_labels(audited):
    pairs = audited.labels.read_items().select("text", "hypothesis").rows()
    audited.labels.add(Label(*pair, "entailment", "ann") for pair in pairs)
    assert set(analyse_known_study(audited).ratios["entailment_ratio"]) == {1}
    audited.labels.add(Label(*pair, "contradiction", "bob") for pair in pairs)
    result = analyse_known_study(audited)
    assert result.ratios["entailment_ratio"].to_list() == pytest.approx([0.5] * 6)
    assert "480 labels from 2 labellers. Disputed labels (480)" in build_sections(result)[-1].blocks[0]


def test_a_models_answers_and_undrawn_labels_are_no_audit(unaudited):
    draw_audit(unaudited, 120)
    drawn = set(list_open_items(unaudited)["text"])
    unaudited.labels.add((Label(text, CLAIM, "entailment", "llm") for text in drawn), {"llm": True})
    others = set(clean_and_slice(unaudited).in_periods["text"]) - drawn
    unaudited.labels.add(Label(text, CLAIM, "entailment", "ann", "test") for text in sorted(others)[:300])
    assert set(analyse_known_study(unaudited).ratios["audit_problem"]) == {"drawn sentences await a label"}


def test_skipped_sentences_are_replaced_in_their_own_cell(unaudited):
    draw_audit(unaudited, 72)
    draws = unaudited.labels.read_draws().join(unaudited.labels.read_items(), on="item")
    skipped = draws.filter(network="fox", period="after")["text"].head(3)
    unaudited.labels.add(Label(text, CLAIM, "skip", "ann") for text in skipped)
    answer_open_items(unaudited)
    draw_audit(unaudited)
    assert unaudited.labels.read_draws().filter(round=2).select("network", "period").rows() == [("fox", "after")] * 3
    answer_open_items(unaudited)
    assert analyse_known_study(unaudited).corrected


@pytest.mark.parametrize(("old", "new"), [("", ""), ('"before"', '"winter"'), (PERIODS, JOINED)])
def test_a_simple_random_audit_of_the_first_release_stays_valid(unaudited, old, new):
    """That release stored no thresholds, and its sentence positions may since have changed."""
    draws = assign_random_keys(clean_and_slice(unaudited).in_periods).filter(pl.col("sample_rank") <= 12)
    draws = draws.with_columns(
        pl.col("position") + 1, hypothesis=pl.lit(CLAIM), strategy=pl.lit("audit"), probability=12 / 300
    )
    unaudited.labels.add_round("audit", draws, scheduled=True, frame="a digest")
    answer_open_items(unaudited)
    revised = edit_study(unaudited, old, new)
    result = analyse_known_study(revised)
    assert result.corrected and result.ratios["audit_labels"].sum() == 72 and get_top_up(revised) == 0
    draw_audit(revised, 60, open_scorer(revised))
    assert answer_open_items(revised) == 60
    assert analyse_known_study(revised).ratios["audit_labels"].sum() == 132


def test_the_audit_is_planned_for_a_contrast(unaudited):
    workspace = edit_study(unaudited, "[selection]", CONTRAST)
    draw_audit(workspace, 180, open_scorer(workspace))
    answer_open_items(workspace)
    analyse_known_study(workspace)
    status = get_status(workspace, 0.15)
    planned_count = status.plans[1].allocation.total
    assert f"{planned_count} more audit labels bring the contrast 'the mandate'" in "\n".join(format_status(status))

    draw_audit(workspace, scorer=open_scorer(workspace), precision=0.15, contrast="the mandate")
    assert answer_open_items(workspace) == planned_count
    counts = dict(workspace.labels.read_draws().filter(round=2)["network"].value_counts().rows())
    assert counts["fox"] > 1.3 * counts["cnn"]
    contrasts = analyse_known_study(workspace).contrasts.filter(contrast="the mandate")
    expected = {"entailment": -0.3, "contradiction": 0.4, "net_stance": -0.7}
    for outcome, low, high in contrasts.select("outcome", "low", "high").rows():
        assert low < expected[outcome] < high
    assert contrasts["high"][0] - contrasts["low"][0] < 0.3
    assert get_status(workspace, 0.15).plans[1].allocation.total == 0
    with pytest.raises(UserError, match="choose from: 'the mandate', 'cnn - fox'"):
        draw_audit(workspace, contrast="mandate")


def test_the_default_schedule_spends_the_budget_on_the_audit(unaudited):
    workspace = edit_study(unaudited, "[labelling]", "[labelling]\nbudget = 400\nprecision = 0.2")

    def draw_next_round():
        handle = estimate_with_scorer(workspace, open_scorer(workspace))
        draw_audit_round(workspace, handle, plan_round(workspace, None, None))
        assert plan_round(workspace, None, None) is None
        return answer_open_items(workspace)

    assert [draw_next_round(), draw_next_round()] == [300, 100]
    assert set(workspace.labels.read_items()["role"]) == {"audit"}
    with pytest.raises(UserError, match="budget of 400 labels is spent"):
        draw_next_round()


def test_a_complete_audit_gives_the_true_ratios(tmp_path):
    workspace = create_known_study(tmp_path, ["fox"])
    draw_audit(workspace, 1000, open_scorer(workspace))
    assert answer_open_items(workspace) == 600
    result = analyse_known_study(workspace)
    truth = result.scored.group_by("period", maintain_order=True).agg(
        pl.col("text").map_elements(get_true_label, pl.String).eq("entailment").mean()
    )
    assert result.ratios["entailment_ratio"].to_list() == pytest.approx(truth["text"].to_list())


def test_without_an_audit_the_scorers_measured_error_widens_only_the_headline(unaudited):
    workspace = edit_study(unaudited, "[selection]", CONTRAST)
    plain, widened = (
        read_result(workspace, estimate_with_scorer(workspace, replace(open_scorer(workspace), error_scale=scale)))
        for scale in (0.0, 0.1)
    )
    assert plain.ratios["low"].equals(plain.ratios["plain_low"]) and "leave out" in build_cautions(plain)[0].text
    assert (
        widened.ratios["plain_low"].equals(plain.ratios["plain_low"]) and "widened" in build_cautions(widened)[0].text
    )
    row = widened.ratios.row(0, named=True)
    error = 0.1 * (row["plain_ratio"] * (1 - row["plain_ratio"]) + 0.02) ** 0.5
    expected_margin = ((row["plain_high"] - row["plain_ratio"]) ** 2 + (1.96 * error) ** 2) ** 0.5
    assert row["high"] - row["entailment_ratio"] == pytest.approx(expected_margin, abs=1e-4)
    for name in "differences", "changes", "contrasts":
        assert (getattr(widened, name)["high"] > getattr(plain, name)["high"]).all()
    tables = [block for block in build_sections(widened)[2].blocks if isinstance(block, Table)]
    assert set(tables[0].rows["basis"]) == {"uncorrected"}
