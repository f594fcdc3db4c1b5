import itertools

import polars as pl
import pytest

from mediastance.core.errors import UserError
from mediastance.core.near_duplicates import flag_near_duplicates
from mediastance.core.records import STANCES
from mediastance.core.storage.labels import Label, assign_split
from mediastance.tasks.estimation.planning import draw_audit_round
from mediastance.tasks.sampling.batch import draw_batch
from mediastance.tasks.sampling.history import count_labels_by_round
from mediastance.tasks.sampling.rounds import draw_round, list_open_items, plan_round
from mediastance.tasks.sampling.schedule import SCHEDULES, scale_schedule
from mediastance.tasks.sampling.strategies import STRATEGIES
from mediastance.tasks.scoring.scorers import PretrainedScorer
from tests.support.workspaces import (
    PROTECT,
    SAFE,
    clean_and_slice,
    edit_study,
    estimate_with_scorer,
    populate_workspace,
)

NOT_PROTECT = "Police do not protect us"


def rank_pairs(study, name, scores):
    rows = [
        {"transcript": "t", "position": index, "hypothesis": hypothesis, "label": STANCES[values.index(max(values))]}
        | dict(zip(STANCES, values, strict=True))
        for index, hypothesis, *values in scores
    ]
    return STRATEGIES[name].rank(pl.DataFrame(rows), study.study).sort("priority", descending=True, maintain_order=True)


def test_certainty_and_margin(study):
    scores = [(0, PROTECT, 0.1, 0.8, 0.1), (1, PROTECT, 0.5, 0.45, 0.05), (2, PROTECT, 0.0, 0.1, 0.9)]
    assert rank_pairs(study, "certainty", scores)["position"].to_list() == [2, 1]
    assert rank_pairs(study, "margin", scores)["position"].to_list() == [1, 0, 2]


def test_both_kinds_of_inconsistency(study):
    yes, neither, no = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    cases = [(yes, yes, no), (neither, neither, neither), (yes, neither, no), (no, no, no)]
    scores = [
        (index, text, *values)
        for index, case in enumerate(cases)
        for text, values in zip([PROTECT, SAFE, NOT_PROTECT], case, strict=True)
    ]
    actual = rank_pairs(study, "inconsistency", scores).select("position", "hypothesis", "kind").rows()
    assert sorted(actual) == [(2, SAFE, "equivalent"), (2, PROTECT, "equivalent"), (3, PROTECT, "negation")]


def score_as_neutral(pairs):
    assert len(pairs) <= 600
    return pairs.with_columns(label=pl.lit("neutral"), entailment=0.1, neutral=0.8, contradiction=0.1)


def test_a_batch_is_even_and_a_shortfall_is_reallocated(study):
    sentences = clean_and_slice(populate_workspace(study, labels=0)).in_periods
    batch = draw_batch(sentences, study.study, "random", 48, [], None, seed=0)
    assert set(batch.group_by("network", "period", "hypothesis").len()["len"]) == {2}

    thin = sentences.filter((pl.col("network") != "fox") | (pl.int_range(pl.len()).over("network") == 0))
    excluded = sentences.filter(network="cnn")["text"].head(10).to_list()
    batch = draw_batch(
        pl.concat([thin, thin.with_columns(pl.col("text") + " Yes.")]),
        study.study,
        "random",
        41,
        excluded,
        None,
        seed=0,
    )
    assert dict(batch["network"].value_counts().rows()) == {"cnn": 20, "fox": 1, "msnbc": 20}
    texts = batch["text"].to_list()
    assert not any(flag_near_duplicates([text], [*texts[:index], *excluded])[0] for index, text in enumerate(texts))


def test_a_strategy_with_no_candidates_falls_back_on_a_bounded_pool(study):
    sentences = clean_and_slice(populate_workspace(study, labels=0, days=7)).in_periods
    batch = draw_batch(sentences, study.study, "certainty", 20, [], score_as_neutral, seed=0, pool_pairs=600)
    assert batch["strategy"].to_list() == ["margin"] * 20
    assert {assign_split(text) for text in batch["text"]} == {"train"}


@pytest.mark.parametrize(("name", "budget"), list(itertools.product(SCHEDULES, [50, 400, 2276])))
def test_a_schedule_spends_exactly_its_budget(name, budget):
    assert sum(size for _, size in scale_schedule(SCHEDULES[name], budget)) == budget
    assert [size for _, size in scale_schedule(SCHEDULES["paper"], 2276)] == [300, 900, 200, 336, 540]


def test_the_papers_schedule_from_no_labels_with_answers_of_one_class(study, tiny_model):
    study = edit_study(
        populate_workspace(study, labels=0), "[labelling]", '[labelling]\nbudget = 150\nschedule = "paper"'
    )
    sentences = clean_and_slice(study).in_periods
    for _ in range(5):
        plan = plan_round(study, None, None)
        if plan.strategy == "audit":
            draw_audit_round(study, estimate_with_scorer(study, None), plan)
        else:
            draw_round(study, sentences, plan, PretrainedScorer.from_location(tiny_model))
        assert plan_round(study, None, None) is None
        study.labels.add(
            Label(*row, "neutral", "me") for row in list_open_items(study).select("text", "hypothesis").rows()
        )
    assert count_labels_by_round(study).select("strategy", "neutral").rows() == scale_schedule(SCHEDULES["paper"], 150)
    with pytest.raises(UserError, match="spent"):
        plan_round(study, None, None)


def test_a_study_that_cannot_score_gets_a_valid_audit_and_then_training_rounds(study):
    study = edit_study(populate_workspace(study, labels=0), "[labelling]", "[labelling]\nbudget = 400")
    draw_audit_round(study, estimate_with_scorer(study, None), plan_round(study, None, None))
    draws = study.labels.read_draws()
    assert set(draws.group_by("network", "period").len()["len"]) == {12}
    study.labels.add(Label(*row, "neutral", "me") for row in list_open_items(study).select("text", "hypothesis").rows())
    assert plan_round(study, None, None).strategy == "random"
