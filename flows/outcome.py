"""The outcome of an analysis, and how to reuse the last one without starting Prefect, which takes several seconds."""

import os
from pathlib import Path
from typing import NamedTuple

from mediastance.core.workspace import Workspace
from mediastance.flows.runtime.home import PrefectHome, list_homes, list_run_markers
from mediastance.tasks.estimation.estimate import read_result
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.write import get_report_path
from mediastance.tasks.results.load import find_current_estimate
from mediastance.tasks.scoring.resolve import ScorerRequest, resolve_scorer
from mediastance.tasks.training.train import TrainingResult, is_model_up_to_date
from mediastance.tasks.training.training_set import build_training_set

PUBLICATION_MARKER = "published"


class Analysis(NamedTuple):
    result: Result
    training: TrainingResult | None
    report_path: Path


def record_publication(workspace: Workspace) -> None:
    """Record that the report's artifacts are in the workspace's own Prefect database, if this run uses that."""
    home = PrefectHome(Path(os.environ.get("PREFECT_HOME", "")))
    if home in list_homes(workspace.root):
        (home.path / PUBLICATION_MARKER).touch()


def find_unchanged_analysis(workspace: Workspace, request: ScorerRequest) -> Analysis | None:
    """Return the last analysis if a new run would train nothing, and write and publish the same report."""
    if list_run_markers(workspace.root) or not _is_report_published(workspace):
        return None
    if request.allows_training(workspace):
        labels = build_training_set(workspace)
        if labels.hypotheses and not is_model_up_to_date(labels):
            return None
    scorer = resolve_scorer(workspace, request)
    estimate = find_current_estimate(workspace, scorer) if scorer else None
    return Analysis(read_result(workspace, estimate), None, get_report_path(workspace)) if estimate else None


def _is_report_published(workspace: Workspace) -> bool:
    """Return whether the report is newer than every separability result, and its artifacts newer than it."""
    marker = list_homes(workspace.root)[0].path / PUBLICATION_MARKER
    try:
        written_at, published_at = (path.stat().st_mtime_ns for path in (get_report_path(workspace), marker))
    except OSError:
        return False
    separability_paths = (workspace.root / "separability").glob("*/*.json")
    return written_at <= published_at and all(path.stat().st_mtime_ns < written_at for path in separability_paths)
