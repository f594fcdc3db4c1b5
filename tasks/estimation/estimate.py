"""The estimation step. Its output is one file, which the report, the exports and the API read."""

import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mediastance.core.records import STANCES
from mediastance.core.schemas import SENTENCE_KEY
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.files import lock_path, write_atomically
from mediastance.core.study import Study
from mediastance.core.workspace import Workspace
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.estimation.result_files import deserialise_result, serialise_result
from mediastance.tasks.estimation.tables import compute_result
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.slicing.selection import CorpusSelection

ESTIMATION_VERSION = 2
"""Raise it when the same scores and labels would give other estimates."""
RETENTION_SECONDS = 3600
"""An output that no run has used for this long is deleted when another is written."""


@dataclass(frozen=True)
class EstimateHandle:
    fingerprint: str
    scorer: ScorerSpec | None


def estimate_study(
    workspace: Workspace, selection: CorpusSelection, scorer: ScorerSpec | None, scored: pl.DataFrame
) -> EstimateHandle:
    """Compute and store the result, unless it is stored for the same inputs already."""
    handle = EstimateHandle(compute_estimate_fingerprint(workspace, selection, scorer, scored), scorer)
    path = _get_path(workspace, handle)
    with lock_path(path.parent):
        if zipfile.is_zipfile(path):
            path.touch()
            return handle
    result = compute_result(workspace, selection, scorer, scored)
    with lock_path(path.parent):
        with write_atomically(path) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:
            for name, content in serialise_result(result):
                archive.writestr(name, content)
        for other_path in path.parent.glob("*.zip"):
            if other_path.stat().st_mtime < time.time() - RETENTION_SECONDS:
                other_path.unlink()
    return handle


def read_result(workspace: Workspace, handle: EstimateHandle) -> Result:
    with zipfile.ZipFile(_get_path(workspace, handle)) as archive:
        return deserialise_result(archive, workspace.study, handle.scorer)


def compute_estimate_fingerprint(
    workspace: Workspace, selection: CorpusSelection, scorer: ScorerSpec | None, scored: pl.DataFrame
) -> str:
    """Row hashes may differ between releases of polars, which costs only one more computation."""
    scores = scored.select(*SENTENCE_KEY, "hypothesis", *STANCES, "full_label")
    tables = selection.transcripts, selection.keyword_sentences, selection.gaps, scores
    return compute_digest(
        compute_settings_and_labels_digest(workspace),
        [(table.columns, table.hash_rows().sum()) for table in tables],
        [selection.inputs, selection.dropped, selection.as_of, selection.unmatched_shows],
        scorer and [scorer.weights, scorer.title, scorer.error_scale],
    )


def compute_settings_and_labels_digest(workspace: Workspace) -> str:
    store = workspace.labels
    tables = store.read_items(), store.read_answers(), store.read_rounds()
    return compute_digest(ESTIMATION_VERSION, serialise_settings(workspace.study), [table.rows() for table in tables])


def serialise_settings(study: Study) -> dict[str, object]:
    """Return the settings that affect the numbers. The others may contain a contact address."""
    return study.model_dump(mode="json", exclude={"crawl", "nightly", "labelling", "distillation", "dask"})


def _get_path(workspace: Workspace, handle: EstimateHandle) -> Path:
    return workspace.root / "estimates" / f"{handle.fingerprint}.zip"
