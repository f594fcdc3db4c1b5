"""What the reader of a report must be told first."""

from collections.abc import Iterator

import polars as pl

from mediastance.core.example import load_example_study
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.estimation.stances import IS_CORRECTED
from mediastance.tasks.report.blocks import format_quoted_list
from mediastance.tasks.scoring.scorers import PretrainedScorer
from mediastance.tasks.slicing.selection import has_keyword
from mediastance.tasks.training.train import LABELLING_ADVICE


def iter_selection_cautions(result: Result) -> Iterator[str]:
    study, sentences = result.study, result.selection.in_periods
    if absent := [word for word in study.keywords if sentences.filter(has_keyword([word])).is_empty()]:
        yield f"No sentence in the study's periods mentions {format_quoted_list(absent)}."
    unmatched, networks = result.selection.unmatched_shows, set(result.selection.transcripts["network"].unique())
    if absent := [*(name for name in study.selection.networks if name not in networks), *unmatched.get("shows", [])]:
        yield f"The study selects {format_quoted_list(absent)}, of which it has no transcript."
    # A new study inherits the example's exclusions, which most corpora do not contain.
    inherited = load_example_study().selection.exclude_shows
    if absent := [name for name in unmatched.get("exclude_shows", []) if name not in inherited]:
        yield f"The study excludes {format_quoted_list(absent)}, but no transcript has such a show; check the spelling."
    estimated = set(result.contrasts.drop_nulls("estimate")["contrast"])
    if result.hypotheses and (absent := [item.name for item in study.contrasts if item.name not in estimated]):
        yield f"There is no estimate for {format_quoted_list(absent)}, which needs a cell that has no keyword sentence."


def iter_scorer_cautions(result: Result) -> Iterator[str]:
    if not result.model:
        yield f"No model is trained for this study, so there are counts but no ratios. {LABELLING_ADVICE}"
    elif result.model.to_record().kind == PretrainedScorer.kind:
        subject = "its plain ratios" if result.corrected else "its ratios"
        yield f"The model was not fine-tuned. Such a model misses most entailments; do not publish {subject}."
    elif result.hypotheses and (unscored := [text for text in result.study.claims if text not in result.hypotheses]):
        advice = (
            LABELLING_ADVICE if result.model.card else "Import predictions for it with `mediastance scores import`."
        )
        yield f"The scorer does not cover {format_quoted_list(unscored)}, so no ratio is given. {advice}"


def iter_audit_cautions(result: Result) -> Iterator[str]:
    cells = result.ratios.drop_nulls("entailment_ratio")
    if len(plain := cells.filter(~IS_CORRECTED)):
        if len(plain) == len(cells) and plain["audit_problem"].n_unique() == 1:
            summary = f"These ratios are unvalidated, since {plain['audit_problem'][0]}."
        else:
            summary = f"Ratios are unvalidated in {len(plain)} of {len(cells)} cells: {describe_audit_problems(plain)}."
        yield f"{summary} {describe_plain_intervals(result)}"
    if partial_count := cells["audited_through"].count():
        yield (
            f"In {partial_count} of {len(cells)} cells, the ratios describe the period only up to the audited date in "
            "the table. Later sentences are left out until `mediastance labels next` tops up the audit."
        )


def describe_audit_problems(cells: pl.DataFrame) -> str:
    counts = cells.filter(pl.col("audit_problem") != "").group_by("audit_problem").len().sort("audit_problem")
    return "; ".join(f"{problem} ({count} {'cell' if count == 1 else 'cells'})" for problem, count in counts.rows())


def describe_plain_intervals(result: Result) -> str:
    if result.model and result.model.error_scale:
        return (
            "Uncorrected intervals are widened by the error that the model showed on other claims; "
            "on this one it may err more."
        )
    return "Uncorrected intervals leave out the model's error, so the true ratios may lie outside them."
