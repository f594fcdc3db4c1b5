"""The text of `mediastance status`."""

import shlex
from collections.abc import Iterator

import polars as pl

from mediastance.tasks.estimation.planning import PrecisionPlan
from mediastance.tasks.report.sections.cautions import describe_audit_problems
from mediastance.tasks.results.status import NextStep, Status
from mediastance.tasks.sampling.audit import NOT_DRAWN
from mediastance.tasks.training.train import LABELLING_ADVICE

ADVICE = {
    NextStep.ADD_TRANSCRIPTS: "Add transcripts with `mediastance import FILE` or `mediastance backfill`.",
    NextStep.LABEL: "Label and adjudicate with `mediastance label`.",
    NextStep.LABEL_FOR_TRAINING: LABELLING_ADVICE,
    NextStep.PREVIEW: "Try the claims' wording with `mediastance preview`, then run `mediastance analyse`.",
    NextStep.ANALYSE: "Run `mediastance analyse`.",
    NextStep.DRAW_AUDIT: "Correct the ratios with an audit: `mediastance labels next --strategy audit`.",
    NextStep.NOTHING: "Nothing: the report is up to date. `mediastance freeze` archives it.",
}


def format_status(status: Status) -> list[str]:
    lines = [f"Study: {status.title}", *_format_corpus(status), *_format_labels(status)]
    if scorer := status.scorer:
        lines.append(f"Model: {scorer.full_scorer.title}, which is {scorer.description}")
        if scorer.student:
            lines.append(f"  {scorer.student.summary}")
    else:
        lines.append("Model: none")
    if status.manifest:
        lines.append(f"Report: {status.report_path}, made {status.manifest.created_at}")
    if status.audit_strata is not None and len(status.audit_strata):
        lines += _format_audit(status.audit_strata)
    for plan in status.plans:
        lines += _format_plan(plan)
    return [*lines, f"Next: {ADVICE[status.next_step]}"]


def _format_corpus(status: Status) -> Iterator[str]:
    yield f"Transcripts: {status.feeds['transcripts'].sum():,}"
    for network, source, count, first, last in status.feeds.rows():
        yield f"  {network} {source}: {count:,}, {first} to {last}"
    if count := status.failed_day_count:
        yield f"Gaps: {count:,} {'day' if count == 1 else 'days'} failed to download; `mediastance backfill` retries"
    if status.dropped:
        yield "Cleaning: " + ", ".join(f"{reason} {count:,}" for reason, count in status.dropped.most_common())


def _format_labels(status: Status) -> Iterator[str]:
    settled, unsettled = status.items.filter(state="settled"), status.items.filter(pl.col("state") != "settled")
    yield f"Labels: {_format_counts(settled['role'])}"
    for heading, rows in ("Not settled", unsettled), ("Of those, in the audit", unsettled.filter(role="audit")):
        if len(rows):
            yield f"  {heading}: {_format_counts(rows['state'])}"
    for first, second, count, kappa in status.kappa.select("first", "second", "items", "kappa").rows():
        yield f"  Kappa of {first} and {second}: {kappa:.2f} on {count:,}"


def _format_audit(strata: pl.DataFrame) -> Iterator[str]:
    if (strata["audit_problem"] == NOT_DRAWN).all():
        yield f"Audit: unvalidated, since {NOT_DRAWN}"
        return
    covered = strata.filter((pl.col("audit_problem") == "") | pl.col("audited_through").is_not_null())
    if (strata["audit_problem"] == "").all():
        yield f"Audit: valid in all {len(strata)} cells, with {strata['audit_labels'].sum():,} labels"
    else:
        yield f"Audit: corrects {len(covered)} of {len(strata)} cells"
        if partial_count := strata["audited_through"].count():
            yield f"  Corrected only up to the last audited date: {partial_count}"
        yield f"  Not fully covered: {describe_audit_problems(strata)}"
    if top_up := strata["top_up"].sum():
        yield f"  A top-up of {top_up:,} labels covers every cell: `mediastance labels next --strategy audit`"


def _format_plan(plan: PrecisionPlan) -> Iterator[str]:
    subject = f"the contrast '{plan.contrast}'" if plan.contrast else "every ratio"
    command = f"mediastance labels next --precision {plan.precision}"
    if plan.contrast:
        command += f" --contrast {shlex.quote(plan.contrast)}"
    if not plan.target_count:
        yield f"  No estimate is possible for {subject}, since one of its cells has no keyword sentence"
        return
    if plan.unreachable_count:
        scope = f"{plan.unreachable_count} of {plan.target_count} {'estimates' if plan.contrast else 'cells'}"
        if plan.contrast:
            scope = subject if plan.target_count == 1 else f"{scope} of {subject}"
        yield f"  There are too few transcripts for ±{plan.precision}, with any audit, in {scope}"
        subject = "the others"
    if plan.allocation.total and plan.unreachable_count < plan.target_count:
        count = plan.allocation.total
        yield f"  About {count:,} more audit labels bring {subject} within ±{plan.precision}: `{command}`"


def _format_counts(column: pl.Series) -> str:
    counts = ", ".join(f"{count:,} {value}" for value, count in sorted(column.value_counts().rows()))
    return f"{len(column):,} ({counts})" if counts else "0"
