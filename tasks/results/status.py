"""What the workspace holds, and what to do next."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import polars as pl

from mediastance.core.records import get_today
from mediastance.core.storage.ledger import Ledger
from mediastance.core.storage.report_manifest import ReportManifest, read_report_manifest
from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.clean import clean_corpus, count_dropped
from mediastance.tasks.estimation.planning import AuditPlanner, PrecisionPlan
from mediastance.tasks.ingestion.feeds import list_selected_feeds
from mediastance.tasks.ingestion.freshness import StaleFeed, find_stale_feeds
from mediastance.tasks.labelling.agreement import compute_agreement
from mediastance.tasks.report.manifest import compute_input_fingerprint
from mediastance.tasks.report.write import get_report_path
from mediastance.tasks.results.load import load_result
from mediastance.tasks.sampling.audit import assess_audit
from mediastance.tasks.sampling.design import AuditDesign
from mediastance.tasks.sampling.rounds import resolve_audit_scorer
from mediastance.tasks.scoring.resolve import resolve_scorer
from mediastance.tasks.scoring.scorers import ImportedScorer, ScorerSpec
from mediastance.tasks.slicing.selection import slice_corpus
from mediastance.tasks.training.train import is_model_up_to_date
from mediastance.tasks.training.training_set import build_training_set


class NextStep(Enum):
    ADD_TRANSCRIPTS = auto()
    LABEL = auto()
    LABEL_FOR_TRAINING = auto()
    PREVIEW = auto()
    ANALYSE = auto()
    DRAW_AUDIT = auto()
    NOTHING = auto()


@dataclass(frozen=True)
class Status:
    title: str
    feeds: pl.DataFrame
    """`network`, `source`, `transcripts`, and the `first` and `last` air date."""
    failed_day_count: int
    dropped: Counter[str]
    items: pl.DataFrame
    kappa: pl.DataFrame
    scorer: ScorerSpec | None
    report_path: Path
    manifest: ReportManifest | None
    audit_strata: pl.DataFrame | None
    """The audit as the next analysis will find it. None if there is neither an audit nor an up-to-date report."""
    plans: list[PrecisionPlan]
    """For the cells and for each contrast of the study, if the report is up to date."""
    next_step: NextStep
    stale: list[StaleFeed]


def get_status(workspace: Workspace, precision: float | None = None) -> Status:
    study, store = workspace.study, workspace.labels
    catalog, items, manifest = (
        workspace.corpus.read_catalog(),
        store.read_items(),
        read_report_manifest(workspace.reports),
    )
    training_set = build_training_set(workspace)
    scorer = resolve_audit_scorer(workspace)
    needs_training = False
    if not isinstance(scorer, ImportedScorer):
        scorer = resolve_scorer(workspace)
        needs_training = bool(training_set.hypotheses) and not is_model_up_to_date(training_set)
    is_up_to_date = manifest is not None and manifest.inputs == compute_input_fingerprint(workspace, scorer)

    has_estimates = is_up_to_date and scorer is not None
    strata = _assess_strata(workspace) if has_estimates or "audit" in store.read_rounds()["strategy"] else None
    plans = []
    if has_estimates and strata is not None and len(strata):
        planner = AuditPlanner.from_audit(load_result(workspace), strata)
        names = [None, *(contrast.name for contrast in study.contrasts)]
        plans = [planner.plan_precision(precision or study.labelling.precision, name) for name in names]

    conditions = {
        NextStep.ADD_TRANSCRIPTS: catalog.is_empty(),
        NextStep.LABEL: items["state"].is_in(["open", "disputed"]).any(),
        NextStep.LABEL_FOR_TRAINING: not (scorer or needs_training),
        NextStep.PREVIEW: scorer and not manifest and items.is_empty(),
        NextStep.ANALYSE: needs_training or not is_up_to_date,
        NextStep.DRAW_AUDIT: strata is not None and (strata["audit_problem"] != "").any(),
        NextStep.NOTHING: True,
    }
    return Status(
        title=study.title,
        feeds=catalog.group_by("network", "source")
        .agg(transcripts=pl.len(), first=pl.col("date").min(), last=pl.col("date").max())
        .sort("network", "source"),
        failed_day_count=len(Ledger(workspace.corpus).read_days().filter(state="failed")),
        dropped=count_dropped(workspace.corpus),
        items=items,
        kappa=compute_agreement(store).drop_nulls("kappa"),
        scorer=scorer,
        report_path=get_report_path(workspace),
        manifest=manifest,
        audit_strata=strata,
        plans=plans,
        next_step=next(step for step, holds in conditions.items() if holds),
        stale=find_stale_feeds(workspace.corpus, get_today(), list_selected_feeds(study)),
    )


def _assess_strata(workspace: Workspace) -> pl.DataFrame:
    clean_corpus(workspace.corpus)
    design = AuditDesign.load(workspace.labels, workspace.study, slice_corpus(workspace).in_periods)
    return assess_audit(workspace.labels, design).strata
