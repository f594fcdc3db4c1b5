"""A general model is built from a table, and then serves a study that has no labels."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from mediastance.core.errors import UserError
from mediastance.core.example import get_starter_labels_path
from mediastance.core.storage.labels import Label
from mediastance.models import general_training
from mediastance.models.checkpoint import load_checkpoint
from mediastance.models.hub import ADAPTER_FILE
from mediastance.models.scorer import Scorer
from mediastance.tasks.scoring import resolve
from mediastance.tasks.scoring.preview import Divergence, preview_claims
from mediastance.tasks.scoring.resolve import ScorerRequest, resolve_scorer
from mediastance.tasks.training import fine_tuning
from mediastance.tasks.training import train as training
from mediastance.tasks.training.evaluate import evaluate_model
from mediastance.tasks.training.fine_tuning import MIN_TRAINING_RECALL, export_checkpoint
from mediastance.tasks.training.general import train_general_model
from mediastance.tasks.training.training_set import build_training_set
from mediastance.tasks.training.validation import ValidationScores
from tests.support.commands import run_cli
from tests.support.workspaces import PROTECT, SAFE, create_workspace, edit_study, populate_workspace

STARTER = pl.read_csv(get_starter_labels_path().read_bytes()).select("text", "label")


def write_pairs(path, validation_claim=SAFE):
    parts = [
        STARTER[:120].with_columns(hypothesis=pl.lit(PROTECT), split=pl.lit("train")),
        STARTER[120:160].with_columns(label=pl.lit(""), hypothesis=pl.lit(PROTECT), split=pl.lit("train")),
        STARTER[160:220].with_columns(hypothesis=pl.lit(validation_claim), split=pl.lit("validation")),
    ]
    pl.concat(parts).write_csv(path)
    return path


@pytest.fixture(scope="module")
def general_model(tiny_model, tmp_path_factory):
    directory = tmp_path_factory.mktemp("general")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(general_training, "GENERAL_CONFIG", replace(general_training.GENERAL_CONFIG, batch_size=16))
        train_general_model(write_pairs(directory / "pairs.csv"), directory / "out", *[tiny_model] * 3, True)
    return directory / "out" / "general"


@pytest.fixture
def workspace(general_model, tmp_path):
    return populate_workspace(create_workspace(tmp_path, str(general_model)), labels=0, days=2)


def test_the_built_model_is_an_adapter_with_its_calibration_on_record(general_model):
    record = json.loads((general_model / "training.json").read_text())
    assert (record["labelled_pairs"], record["unlabelled_pairs"]) == (120, 40)
    assert {path.name for path in general_model.parent.iterdir()} == {"general", "student"}
    for name in "general", "student":
        assert load_checkpoint(str(general_model.parent / name)).adapter.factors


def test_a_claim_cannot_be_both_trained_on_and_held_out(tiny_model, tmp_path):
    with pytest.raises(UserError, match="split by topic"):
        train_general_model(
            write_pairs(tmp_path / "in.csv", PROTECT.upper()), tmp_path / "out", tiny_model, "", "", True
        )


def test_without_labels_the_general_model_scores_every_claim(workspace):
    assert training.update_model(workspace) is None
    scorer = resolve_scorer(workspace)
    assert scorer.title == "general" and scorer.select_claims(["Anything"]) == ["Anything"]
    assert "model-labelled" in scorer.description and "log-odds" in scorer.description
    assert resolve_scorer(edit_study(workspace, '# recipe = "plain"', 'recipe = "plain"')) is None


def test_evaluation_leaves_out_the_general_models_training_sentences(workspace, tmp_path):
    STARTER[100:150].write_csv(tmp_path / "in.csv")
    evaluation = evaluate_model(workspace, tmp_path / "in.csv")
    assert (evaluation.row_count, evaluation.excluded_count) == (30, 20)


@pytest.mark.parametrize(
    ("macro_f1", "log_loss", "outcome"), [(0.6, 0.4, "promoted"), (0.4, 0.4, "rejected"), (0.5, 0.5, "rejected")]
)
def test_a_tuned_model_is_promoted_only_if_it_beats_the_general_one(
    workspace, monkeypatch, macro_f1, log_loss, outcome
):
    def look_up_scores(labels, scorer, workspace):
        return ValidationScores(len(labels), *((macro_f1, log_loss) if scorer.card else (0.5, 0.5)))

    monkeypatch.setattr(training, "validate_scorer", look_up_scores)
    result = training.update_model(populate_workspace(workspace, labels=80, days=0))
    assert (result.outcome, result.incumbent) == (outcome, "general")
    assert result.candidate_scores.label_count >= 20
    assert resolve_scorer(workspace).title == (result.candidate if outcome == "promoted" else "general")
    assert training.update_model(workspace).outcome == "unchanged"


def test_a_tuned_adapter_can_be_written_as_an_ordinary_checkpoint(workspace, tmp_path):
    name = training.update_model(populate_workspace(workspace, labels=80, days=0)).candidate
    training.use_model(workspace, name)
    stored = workspace.models.root / name
    assert [path.name for path in stored.glob("*.safetensors")] == [ADAPTER_FILE]
    export_checkpoint(resolve_scorer(workspace), tmp_path / "exported")
    assert (tmp_path / "exported" / "model.safetensors").exists()
    pairs = [(text, PROTECT) for text in STARTER["text"][:10]]
    expected, actual = (
        Scorer(load_checkpoint(str(path))).score_pairs(pairs) for path in (stored, tmp_path / "exported")
    )
    np.testing.assert_array_equal(actual, expected)
    training.use_model(workspace, "general")
    assert training.update_model(workspace).scorer.title == "general"


def test_a_model_tuned_from_the_base_stays_current_when_a_general_model_ships(
    study, tiny_model, general_model, monkeypatch
):
    stored = training.update_model(populate_workspace(study, days=0)).scorer
    monkeypatch.setattr(resolve, "DEFAULT_MODEL", tiny_model)
    monkeypatch.setattr(resolve, "GENERAL_MODEL", str(general_model))
    assert resolve_scorer(study, ScorerRequest(name="general")).title == "general"
    assert training.update_model(study)[:2] == ("unchanged", stored)
    study.labels.add([Label("Officers pulled two children from the river.", PROTECT, "entailment", "me")])
    assert build_training_set(study).general and training.update_model(study).outcome != "unchanged"


def test_a_model_that_gives_one_label_is_not_promoted(study, monkeypatch):
    def bias_towards_neutral(checkpoint, *arguments):
        checkpoint.add_bias("neutral", 50)

    monkeypatch.setattr(fine_tuning, "MIN_TRAINING_RECALL", MIN_TRAINING_RECALL)
    monkeypatch.setattr(fine_tuning, "fine_tune", bias_towards_neutral)
    assert training.update_model(populate_workspace(study, days=0))[:2] == ("degenerate", None)
    assert resolve_scorer(study) is None
    assert training.is_model_up_to_date(build_training_set(study))
    assert training.update_model(study).outcome == "degenerate"


def test_a_preview_samples_each_network_equally_and_shows_its_clearest_sentences(workspace):
    preview = preview_claims(workspace, [PROTECT.lower(), "Judges are fair"], 60)
    assert [claim.claim for claim in preview.claims] == [PROTECT, "Judges are fair"]
    first = preview.claims[0]
    assert first.shares["sentences"].to_list() == [20, 20, 20]
    assert first.relevant_count == round(((1 - first.shares["neutral"]) * 20).sum())
    assert set(first.examples["entailment"]["label"]) == {"entailment"}
    output = run_cli("preview", "--size", "30", cwd=workspace.root)
    assert f'"{SAFE}"' in output and "Most doubtful" in output and "A sample of 30" in output


def test_a_preview_flags_a_rare_claim_and_divergent_wordings(workspace, monkeypatch):
    def score_by_hypothesis(self, pairs):
        return np.array(
            [[0.8, 0.1, 0.1] if hypothesis == PROTECT else [0.1, 0.8, 0.1] for _, hypothesis in pairs], "f4"
        )

    monkeypatch.setattr(Scorer, "score_pairs", score_by_hypothesis)
    common, rare = preview_claims(workspace, [], 30).claims
    assert (common.is_rare, rare.is_rare) == (False, True)
    assert common.divergences == [Divergence(PROTECT, SAFE, 30, 0)]
    assert preview_claims(workspace, [PROTECT], 30).claims[0].divergences[0].other_wording.startswith("It is true")
    assert not preview_claims(workspace, [SAFE], 30).claims[0].divergences
