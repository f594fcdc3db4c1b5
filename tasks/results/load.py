"""Load a workspace's result outside a flow."""

from pathlib import Path

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.runtime.executors import Executor
from mediastance.core.storage.report_manifest import read_report_manifest
from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.clean import clean_corpus
from mediastance.tasks.estimation.estimate import EstimateHandle, estimate_study, read_result
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.manifest import compute_input_fingerprint, get_package_versions
from mediastance.tasks.report.write import get_report_path
from mediastance.tasks.scoring.resolve import ScorerRequest, resolve_scorer
from mediastance.tasks.scoring.score_study import ScoreFunction, score_study
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.slicing.selection import slice_corpus


def load_result(workspace: Workspace) -> Result:
    """Return the result for the reported scorer and the present labels. It loads no model, so scores must exist."""
    if not (scorer := resolve_scorer(workspace, ScorerRequest(reported=True))):
        raise UserError("There are no scores for the study as it stands; run `mediastance analyse`")
    return load_result_for_scorer(workspace, scorer, _read_stored_scores)


def load_result_for_scorer(workspace: Workspace, scorer: ScorerSpec, get_scores: ScoreFunction) -> Result:
    return read_result(workspace, _estimate_outside_flow(workspace, scorer, get_scores))


def find_current_estimate(workspace: Workspace, scorer: ScorerSpec) -> EstimateHandle | None:
    """Return the estimate behind the latest report, if an analysis with `scorer` today would give the same one."""
    expected = compute_input_fingerprint(workspace, scorer), scorer.student, get_package_versions()
    try:
        manifest = read_report_manifest(workspace.reports) if get_report_path(workspace).exists() else None
        if not manifest or (manifest.inputs, manifest.student, manifest.versions) != expected:
            return None
        handle = _estimate_outside_flow(workspace, scorer, _read_stored_scores)
    except UserError:
        # The analysis replaces a damaged manifest, and computes missing scores.
        return None
    return handle if handle.fingerprint == manifest.estimate else None


def _estimate_outside_flow(workspace: Workspace, scorer: ScorerSpec, get_scores: ScoreFunction) -> EstimateHandle:
    clean_corpus(workspace.corpus)
    selection = slice_corpus(workspace)
    return estimate_study(
        workspace, selection, scorer, score_study(workspace, selection, scorer, get_scores=get_scores)
    )


def _read_stored_scores(
    pairs: pl.DataFrame, scorer: ScorerSpec, directory: Path, executor: Executor | None
) -> pl.DataFrame:
    scored = scorer.open_store(directory).attach_scores(pairs)
    if unscored_count := scored["label"].null_count():
        raise UserError(f"{unscored_count:,} pairs have no score from the current model yet; run `mediastance analyse`")
    return scored
