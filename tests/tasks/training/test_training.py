import polars as pl
import pytest

from mediastance.core.errors import UserError
from mediastance.core.near_duplicates import flag_near_duplicates
from mediastance.core.records import STANCES
from mediastance.core.storage.labels import Label
from mediastance.core.workspace import Workspace
from mediastance.tasks.report.sections.models import describe_training
from mediastance.tasks.training import train as training
from mediastance.tasks.training.evaluate import evaluate_model
from mediastance.tasks.training.metrics import METRICS, bootstrap_metrics, compute_confusion_matrices
from mediastance.tasks.training.snli import load_pairs, train_on_pairs
from mediastance.tasks.training.training_set import build_training_set, load_starter_labels
from mediastance.tasks.training.validation import ValidationScores
from tests.support.workspaces import PROTECT, SAFE, edit_study, populate_workspace


def test_starter_labels_serve_only_their_hypotheses_and_yield_to_the_users(tmp_path):
    workspace = Workspace.create(tmp_path)
    shipped = load_starter_labels(workspace.study)
    assert len({label.text for label in shipped}) >= 1500
    labels = build_training_set(workspace)
    assert labels.hypotheses == [PROTECT, SAFE]
    assert labels.config.neutral_bias > 0

    text = labels.train.filter(label="neutral")["text"][0]
    workspace.labels.add([Label(text.upper(), "Police do not make us safe", "contradiction", "me")])
    [example] = [
        example for example in build_training_set(workspace).examples if example.premise.upper() == text.upper()
    ]
    assert not example.is_background
    assert dict(example.variants) == {
        PROTECT: "entailment",
        SAFE: "entailment",
        "Police do not protect us": "contradiction",
        "Police do not make us safe": "contradiction",
    }
    plain = build_training_set(edit_study(workspace, '# recipe = "plain"', 'recipe = "plain"'))
    assert {len(example.variants) for example in plain.examples} == {1}

    path = tmp_path / "study.toml"
    path.write_text(path.read_text().replace("Police", "Judges"))
    assert build_training_set(Workspace.open(tmp_path)).hypotheses == []


def test_held_out_sentences_and_their_near_duplicates_never_train(study):
    labels = build_training_set(populate_workspace(study, days=0))
    assert not flag_near_duplicates(labels.train["text"].to_list(), labels.validation["text"].to_list()).any()
    texts = labels.train.filter(pl.col("text").str.len_chars() > 80)["text"][:3].to_list()
    cuts = [texts[0], texts[1].replace(" ", " uh ", 1), f"{texts[2]} And a whole further sentence, left on by mistake."]
    study.labels.add(Label(text, "Anything else", "neutral", "me", "test") for text in cuts)
    study.labels.add([Label(texts[0], "Anything else", "neutral", "me", "train")])
    assert set(labels.train["text"]) - set(build_training_set(study).train["text"]) == set(texts)


def test_too_few_labels_are_refused(study):
    with pytest.raises(UserError, match="labels next"):
        training.train_model(build_training_set(populate_workspace(study, labels=20, days=0)))


def test_a_worse_model_does_not_take_over_and_an_old_one_can_come_back(study, monkeypatch):
    first = training.train_model(build_training_set(populate_workspace(study, days=0))).scorer
    assert first.card.base in (study.models.root / first.title / "README.md").read_text()
    scores = {first.weights: 0.5}

    def look_up_scores(labels, scorer, workspace):
        return ValidationScores(len(labels), scores.get(scorer.weights, scores["new"]), 0.0)

    monkeypatch.setattr(training, "validate_scorer", look_up_scores)

    # With this few validation labels, only a large gap outweighs more training labels.
    scores["new"] = 0.4
    assert "too few to outweigh" in describe_training(
        training.train_model(build_training_set(populate_workspace(study, 123, days=0)))
    )
    training.use_model(study, first.title)
    scores["new"] = 0.1
    assert training.train_model(build_training_set(populate_workspace(study, 126, days=0))).scorer == first
    monkeypatch.setattr(training, "MIN_VALIDATION_LABELS", 0)
    scores["new"] = 0.4
    assert training.train_model(build_training_set(populate_workspace(study, 130, days=0))).scorer == first
    assert training.train_model(build_training_set(study)).outcome == "unchanged"
    scores["new"] = 0.5
    assert training.train_model(build_training_set(populate_workspace(study, 140, days=0))).scorer != first
    training.use_model(study, first.title)
    assert training.train_model(build_training_set(study)).scorer == first
    assert len(study.models.list_cards()) == 5

    # Once a sentence that it learnt is held out, even a worse model must replace it.
    scores["new"] = 0.1
    study.labels.add(
        [Label(study.models.read_training_labels(first.card)["text"][0], PROTECT, "neutral", "me", "test")]
    )
    assert training.train_model(build_training_set(study)).scorer != first
    with pytest.raises(UserError, match="held out"):
        training.use_model(study, first.title)


def test_evaluation_leaves_out_what_the_model_saw(study, tmp_path):
    training.train_model(build_training_set(populate_workspace(study, days=0)))
    rows = [
        {"text": example.text, "label": example.label, "network": "Fox News"}
        for example in load_starter_labels(study.study)[:150]
    ]
    pl.DataFrame(rows).write_csv(tmp_path / "in.csv")
    found = evaluate_model(study, tmp_path / "in.csv")
    assert (found.row_count, found.excluded_count) == (30, 120)
    assert found.scores.filter(metric="error in the ratio, fox")["model"].to_list() == ["base", "tuned"]


def test_metrics_agree_with_scikit_learn():
    from sklearn.metrics import f1_score

    truth, predicted = [STANCES[n % 3] for n in range(60)], [STANCES[n * n % 7 % 3] for n in range(60)]
    found = {name: values for name, *values in bootstrap_metrics(compute_confusion_matrices(truth, predicted), METRICS)}
    value, low, high = found["macro-F1"]
    assert value == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert low < value < high
    assert found["error in the ratio"][0] == pytest.approx((predicted.count("entailment") - 20) / 60)


@pytest.mark.parametrize("layout", ["tables", "hub"])
def test_a_model_trained_on_snli_can_be_a_studys_model(layout, study, tiny_model, tmp_path):
    import datasets

    (tmp_path / "snli").mkdir()
    for split in "train", "test":
        columns = {
            "premise": [f"{split} {n}" for n in range(40)],
            "hypothesis": ["So"] * 40,
            "label": [0, 1, 2, -1] * 10,
        }
        if layout == "tables":
            pl.DataFrame(columns).write_csv(tmp_path / "snli" / f"{split}.tsv", separator="\t")
        else:
            table = datasets.Dataset.from_dict(columns).cast_column("label", datasets.ClassLabel(names=list(STANCES)))
            table.to_parquet(tmp_path / "snli" / f"{split}-00000-of-00001.parquet")
    pairs = load_pairs(str(tmp_path / "snli"))
    assert (len(pairs.train), pairs.validation[2]) == (30, ("test 2", "So", "contradiction"))
    assert "30 other pairs" in train_on_pairs(pairs, tiny_model, study.root / "base", epochs=1).summary
    assert (
        training.train_model(
            build_training_set(populate_workspace(edit_study(study, tiny_model, "base"), days=0))
        ).scorer.card.base
        == "base"
    )
