"""Identifiers and keys that existing workspaces contain. The expected values are those of release 0.1.0.

A failure means that workspaces would be cleaned, trained or scored again. Change a value only with its version.
"""

import datetime as dt

import polars as pl
import pytest

from mediastance.core.records import Transcript, make_url_id
from mediastance.core.storage.audit_design import Threshold
from mediastance.core.storage.digests import compute_digest, compute_versioned_digest
from mediastance.core.storage.labels import assign_split
from mediastance.core.storage.models import ModelCard, RegistryState
from mediastance.core.storage.report_manifest import ReportManifest
from mediastance.core.storage.serialisation import StoredRecord
from mediastance.core.storage.students import StudentCard
from mediastance.core.study import Study
from mediastance.models.config import RECIPES, STUDENT_CONFIG, Example
from mediastance.tasks.cleaning import versions
from mediastance.tasks.estimation.estimate import serialise_settings
from mediastance.tasks.labelling.identifiers import make_blind_id
from mediastance.tasks.scoring.scorers import PretrainedScorer
from mediastance.tasks.separability.measure import SeparabilityResult, Trial
from mediastance.tasks.slicing.random_keys import assign_random_keys
from mediastance.tasks.training.identity import compute_model_name, compute_student_name


def test_digests():
    assert compute_digest("a", [1, 2.5], {"b": None}) == "71b254509ec075d3e3c4"
    assert compute_versioned_digest(1, "a") == compute_digest("a") != compute_versioned_digest(2, "a")


def test_transcript_identifiers():
    transcript = Transcript(network="cnn", date=dt.date(2020, 6, 1), text="ANN LEE, HOST: Good evening.", show="News")
    assert transcript.id == "d7e6c936b588c45e2219"
    assert compute_digest(transcript.serialise()) == "d1785595ba9913155007"
    assert make_url_id("https://transcripts.cnn.com/show/acd/date/2020-06-01/segment/01") == "18b790db26f3d2e309ff"


def test_label_identifiers_and_split():
    assert make_blind_id("A text.", "A claim") == "ms-586f1ebd08fe"
    validation_indices = [index for index in range(40) if assign_split(f"Straße {index}") == "validation"]
    assert validation_indices == [11, 16, 22, 30, 33, 35, 37]


def test_cleaning_fingerprints(monkeypatch):
    """These are the values of version 2 of the rules. Release 0.1.0 had version 1."""
    monkeypatch.setattr(versions, "version", {"sentencex": "1.0.32", "ftfy": "6.3.1"}.get)
    compute_uncached_fingerprint = versions.get_cleaning_fingerprint.__wrapped__
    assert compute_uncached_fingerprint() == "3b6bfdf747cb4ca04ef7"
    assert versions.get_repeats_fingerprint() == "2"
    monkeypatch.setattr(versions, "CLEANING_VERSION", versions.CLEANING_VERSION + 1)
    assert compute_uncached_fingerprint() != "3b6bfdf747cb4ca04ef7"


def test_model_student_and_score_names(tmp_path):
    examples = [Example("A text.", (("A claim", "neutral"),), True)]
    assert compute_model_name("setup", RECIPES["default"], examples) == "1ae8d4becf"
    assert compute_model_name("setup", RECIPES["plain"], examples) == "6e0baddda5"
    assert compute_student_name("teacher", "base", STUDENT_CONFIG, ["One."], ["Two."]) == "e1a9d15b52"
    assert PretrainedScorer("model", "weights").open_store(tmp_path).directory.name == "0c204328503f6788acb5"


def test_study_settings():
    period = {"name": "june", "start": "2020-06-01", "end": "2020-06-30"}
    study = Study(keywords=["bridge"], hypotheses=[{"text": "A claim"}], periods=[period])
    assert compute_digest(serialise_settings(study)) == "e5f35f1629b59ae91c0b"


def test_audit_order():
    cell = {"source": "official", "network": "cnn", "period": "june", "transcript": "t"}
    sentences = pl.DataFrame([cell | {"text": text} for text in ["One.", "It's two.", "Café.", "One.", "Five."]])
    assert assign_random_keys(sentences)["sample_rank"].to_list() == [3, 5, 4, 2, 1]


@pytest.mark.parametrize(
    ("record_type", "keys"),
    [
        (
            ModelCard,
            [
                "name",
                "setup",
                "weights",
                "created",
                "base",
                "base_revision",
                "hypotheses",
                "recipe",
                "device",
                "seconds",
                "own_labels",
                "starter_labels",
                "classes",
                "validation_labels",
                "validation_f1",
            ],
        ),
        (Threshold, ["hypothesis", "source", "network", "start", "end", "last_air_date", "value", "default_weight"]),
        (RegistryState, ["current", "judged"]),
        (
            StudentCard,
            [
                "name",
                "weights",
                "base",
                "hypotheses",
                "leads",
                "threshold",
                "following",
                "sentences",
                "held_out",
                "passed_on",
                "changed",
                "seconds",
            ],
        ),
        (
            ReportManifest,
            [
                "made",
                "inputs",
                "study",
                "weights",
                "card",
                "student",
                "corpus",
                "cleaning_rules",
                "dropped",
                "versions",
            ],
        ),
        (
            Trial,
            ["source", "network", "other", "sentences", "trained", "tested", "accuracy", "low", "high", "examples"],
        ),
        (SeparabilityResult, ["encoder", "shuffled", "trials"]),
    ],
)
def test_json_keys(record_type, keys):
    assert {field.alias for field in record_type.model_fields.values()} >= set(keys)


def test_stored_record_requires_a_key_for_every_field():
    with pytest.raises(TypeError, match="without store_as: count"):

        class Record(StoredRecord):
            count: int
