"""Build the manifest of a report, and the fingerprint that tells whether the report is up to date."""

import datetime as dt
from importlib.metadata import version

from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.report_manifest import ReportManifest
from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.versions import get_cleaning_fingerprint
from mediastance.tasks.estimation.estimate import (
    compute_estimate_fingerprint,
    compute_settings_and_labels_digest,
    serialise_settings,
)
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.scoring.scorers import ScorerSpec

PACKAGES = "mediastance", "torch", "transformers", "sentencex", "polars", "scikit-learn"


def build_report_manifest(workspace: Workspace, result: Result) -> ReportManifest:
    scorer = result.model
    return ReportManifest(
        created_at=f"{dt.datetime.now(dt.UTC):%Y-%m-%d %H:%M} UTC",
        inputs=compute_input_fingerprint(workspace, scorer),
        study=serialise_settings(result.study),
        weights=scorer.weights if scorer else None,
        card=scorer.card if scorer else None,
        student=scorer.student if scorer else None,
        scorer=scorer.to_record() if scorer else None,
        estimate=compute_estimate_fingerprint(workspace, result.selection, scorer, result.scored),
        corpus=result.selection.inputs,
        cleaning_rules=get_cleaning_fingerprint(),
        dropped=result.selection.dropped,
        versions=get_package_versions(),
    )


def get_package_versions() -> dict[str, str]:
    return {package: version(package) for package in PACKAGES}


def compute_input_fingerprint(workspace: Workspace, scorer: ScorerSpec | None) -> str:
    """Return a digest that changes whenever a new report would differ from the last."""
    corpus = workspace.corpus
    fingerprints = [corpus.read_fingerprint("transcripts", partition) for partition in corpus.list_partitions()]
    return compute_digest(
        fingerprints,
        get_cleaning_fingerprint(),
        compute_settings_and_labels_digest(workspace),
        scorer and scorer.weights,
    )
