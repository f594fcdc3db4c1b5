import random

import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

from mediastance.core.records import STANCES
from mediastance.core.storage.labels import Label, LabelStore
from mediastance.tasks.labelling.agreement import compute_agreement


@pytest.fixture
def store(tmp_path):
    return LabelStore(tmp_path / "labels.sqlite")


def add_labels(store, labeller, labels, adjudication=False):
    store.add(
        Label(f"Sentence {n}.", "A claim", label, labeller, "train", adjudication) for n, label in enumerate(labels)
    )


def test_kappa_is_scikit_learns_without_skips_or_rulings(store):
    rng = random.Random(0)
    ann = rng.choices([*STANCES, "skip"], [2, 6, 3, 1], k=120)
    bo = [label if rng.random() < 0.6 else rng.choice([*STANCES, "skip"]) for label in ann[:100]]
    add_labels(store, "Bo", bo)
    add_labels(store, "Ann", ann)
    add_labels(store, "Ann", ["neutral"] * 50, adjudication=True)
    both = [pair for pair in zip(ann, bo, strict=False) if "skip" not in pair]
    expected = cohen_kappa_score(*zip(*both, strict=True))
    assert compute_agreement(store).rows() == [("Ann", "Bo", len(both), pytest.approx(expected))]


def test_kappa_is_null_where_undefined(store):
    assert compute_agreement(store).columns == ["first", "second", "items", "kappa"]
    add_labels(store, "Ann", ["neutral"] * 3)
    assert compute_agreement(store).is_empty()
    add_labels(store, "Bo", ["neutral"] * 3)
    assert compute_agreement(store).rows() == [("Ann", "Bo", 3, None)]


def test_kappa_of_gwsd_workers(shared, store):
    rows = pl.read_csv(shared / "labelled/gwsd/GWSD.tsv", separator="\t").drop_nulls("agree").head(400)
    stances = {"agrees": "entailment", "neutral": "neutral", "disagrees": "contradiction"}
    for worker in (f"worker_{n}" for n in range(8)):
        add_labels(store, worker, rows[worker].replace_strict(stances))
    pairs = compute_agreement(store)
    assert len(pairs) == 28
    for first, second, items, kappa in pairs.rows():
        assert (items, kappa) == (400, pytest.approx(cohen_kappa_score(rows[first], rows[second])))


def test_kappa_excludes_models_and_can_be_limited_to_items(store):
    add_labels(store, "Ann", ["neutral", "entailment", "neutral"])
    add_labels(store, "Bo", ["neutral", "entailment", "contradiction"])
    store.add([Label("Sentence 0.", "A claim", "neutral", "llm", model_labelled=True)])
    assert compute_agreement(store, items=[1, 2]).rows() == [("Ann", "Bo", 2, 1.0)]
