import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from mediastance.app import api
from mediastance.core.errors import UserError
from mediastance.core.storage.labels import Label
from mediastance.models import routing
from mediastance.tasks.estimation.tables import compute_result
from mediastance.tasks.report.sections.outline import build_sections
from mediastance.tasks.report.write import write_report
from mediastance.tasks.results.freeze import freeze_result
from mediastance.tasks.scoring import verification
from mediastance.tasks.scoring.resolve import ScorerRequest, resolve_scorer
from mediastance.tasks.scoring.score_study import score_study
from mediastance.tasks.training import distil as distilling
from mediastance.tasks.training.train import train_model
from mediastance.tasks.training.training_set import build_training_set
from tests.support.workspaces import (
    PROTECT,
    SAFE,
    clean_and_slice,
    create_workspace,
    edit_study,
    populate_workspace,
    run_analysis,
)


@pytest.fixture(scope="module")
def distilled(tmp_path_factory, tiny_model):
    workspace = populate_workspace(create_workspace(tmp_path_factory.mktemp("distilled"), tiny_model), days=5)
    workspace = edit_study(workspace, "[distillation]", f'[distillation]\nstudent = "{tiny_model}"')
    sentences = clean_and_slice(workspace).keyword_sentences
    workspace.labels.add(Label(text, PROTECT, "neutral", "me", "test") for text in sentences["text"][:20])
    model = train_model(build_training_set(workspace)).scorer
    # Limits that this poor student can meet, so that it accepts some wrong labels.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routing, "MAX_DISAGREEMENT_RATE", 0.2)
        patch.setattr(routing, "MAX_RATIO_SHIFT", 0.2)
        distilling.distil_student(workspace, sentences, model)
    return workspace, resolve_scorer(workspace)


def test_distilling_is_done_once_and_never_on_held_out_sentences(distilled):
    workspace, model = distilled
    sentences = clean_and_slice(workspace).keyword_sentences
    training_texts, held_out = distilling.split_distillation_texts(workspace, sentences, model)
    assert not {*training_texts} & {*held_out} and not {*training_texts, *held_out} & {*sentences["text"][:20]}
    assert (
        distilling.distil_student(workspace, sentences, model.full_scorer)
        == model.student
        == model.open_students(workspace.models).find_current()
    )
    with pytest.raises(UserError, match="100 different"):
        distilling.distil_student(workspace, sentences.head(50), model)


def test_the_student_reads_a_sentence_once_and_leaves_other_hypotheses_to_the_teacher(distilled, monkeypatch):
    workspace, model = distilled
    texts = clean_and_slice(workspace).keyword_sentences["text"].unique(maintain_order=True)[:40]
    cascade, read = model.load_model(), []
    real = cascade.student.compute_logits
    monkeypatch.setattr(
        cascade.student, "compute_logits", lambda pairs, **options: read.extend(pairs) or real(pairs, **options)
    )
    scores = cascade.score_pairs([(text, hypothesis) for text in texts for hypothesis in (PROTECT, SAFE, "Other")])
    assert len(read) == 40
    others = [(text, "Other") for text in texts]
    np.testing.assert_array_equal(scores[2::3], cascade.teacher.score_pairs(others))
    np.testing.assert_array_equal(scores[2::3], cascade.score_pairs(others))


def test_ratios_are_corrected_to_the_full_models_and_a_freeze_uses_that_alone(distilled, monkeypatch):
    workspace, model = distilled
    selection, exact = clean_and_slice(workspace), run_analysis(workspace)
    result = compute_result(workspace, selection, model, score_study(workspace, selection, model))
    assert not result.scored["label"].equals(exact.scored["label"])
    biased = replace(result, scored=result.scored.with_columns(label=pl.lit("entailment")))
    # Cells this small are checked whole.
    for candidate in result, biased:
        np.testing.assert_allclose(candidate.ratios["entailment_ratio"], exact.ratios["entailment_ratio"], atol=1e-12)

    monkeypatch.setattr(verification, "MIN_VERIFIED_COUNT", 10)
    result = compute_result(workspace, selection, model, score_study(workspace, selection, model))
    assert set(result.ratios["checked"]) == {10}
    assert "The cascade&#39;s shift" in write_report(workspace, result, build_sections(result)).read_text()
    assert api.load(workspace.root).ratios.equals(result.ratios)
    frozen = freeze_result(workspace)
    assert api.load(frozen).ratios.equals(exact.ratios)
    assert not any("student" in name for name in zipfile.ZipFile(frozen).namelist())


def test_the_amount_of_unscored_work_decides_whether_to_distil(study, monkeypatch):
    selection = clean_and_slice(populate_workspace(study))
    scorer = train_model(build_training_set(study)).scorer
    monkeypatch.setattr(distilling, "distil_student", lambda *arguments: "student")
    monkeypatch.setattr(distilling, "WORTHWHILE_PAIR_COUNT", 100)
    assert distilling.update_student(study, selection) is None
    monkeypatch.setattr(distilling, "LARGE_ENCODER_WEIGHT_COUNT", 1)
    assert distilling.update_student(study, selection) == "student"
    score_study(study, selection, scorer)
    assert distilling.update_student(study, selection) is None


def test_which_requests_get_the_student(distilled):
    workspace, cascade = distilled
    selection, full = clean_and_slice(workspace), cascade.full_scorer
    assert cascade.student and not full.student
    assert resolve_scorer(workspace, ScorerRequest(exact=True)) == full
    for reported in cascade, full:
        result = compute_result(workspace, selection, reported, score_study(workspace, selection, reported))
        write_report(workspace, result, build_sections(result))
        assert resolve_scorer(workspace, ScorerRequest(reported=True)) == reported
        assert resolve_scorer(workspace) == cascade
