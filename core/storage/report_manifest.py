"""The manifest of the latest report: its inputs, its scorer and the versions that made it."""

from pathlib import Path
from typing import Annotated

from mediastance.core.storage.damage import read_stored_file
from mediastance.core.storage.models import ModelCard
from mediastance.core.storage.serialisation import StoredRecord, store_as
from mediastance.core.storage.students import StudentCard


class ScorerRecord(StoredRecord):
    kind: Annotated[str, store_as("kind")]
    name: Annotated[str, store_as("name")]
    description: Annotated[str, store_as("description")]
    error_scale: Annotated[float, store_as("error_scale")]


class ReportManifest(StoredRecord):
    created_at: Annotated[str, store_as("made")]
    inputs: Annotated[str, store_as("inputs")]
    study: Annotated[dict[str, object], store_as("study")]
    weights: Annotated[str | None, store_as("weights")]
    card: Annotated[ModelCard | None, store_as("card")]
    student: Annotated[StudentCard | None, store_as("student")] = None
    scorer: Annotated[ScorerRecord | None, store_as("scorer")] = None
    """Absent from the manifests of release 0.1.0, whose scorer is tuned if there is a `card`, and else pretrained."""
    estimate: Annotated[str, store_as("estimate")] = ""
    """The fingerprint of the estimation step's output."""
    corpus: Annotated[str, store_as("corpus")]
    cleaning_rules: Annotated[str, store_as("cleaning_rules")]
    dropped: Annotated[dict[str, int], store_as("dropped")]
    versions: Annotated[dict[str, str], store_as("versions")]


def get_manifest_path(reports_directory: Path) -> Path:
    return reports_directory / "provenance.json"


def read_report_manifest(reports_directory: Path) -> ReportManifest | None:
    path = get_manifest_path(reports_directory)
    # Treating a damaged manifest as missing would let a nightly run swap the scorer.
    return read_stored_file(path, ReportManifest.load, "run `mediastance analyse`") if path.exists() else None
