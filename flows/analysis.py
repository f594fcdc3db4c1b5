"""From stored transcripts to published ratios."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from prefect import allow_failure, get_run_logger

from mediastance.core.errors import UserError
from mediastance.core.runtime.executors import Executor
from mediastance.core.workspace import Workspace
from mediastance.flows.outcome import Analysis as Analysis
from mediastance.flows.outcome import record_publication
from mediastance.flows.runtime.artifacts import publish_result
from mediastance.flows.runtime.cluster import open_executor
from mediastance.flows.runtime.steps import Handle, define_flow, define_task
from mediastance.flows.steps import (
    ModelHandle,
    SentencesHandle,
    StudentHandle,
    choose_scorer,
    clean_transcripts,
    estimate_ratios,
    fine_tune_model,
    score_sentences,
    select_keyword_sentences,
)
from mediastance.tasks.estimation.estimate import EstimateHandle, read_result
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import Section
from mediastance.tasks.report.sections.outline import build_sections
from mediastance.tasks.report.write import write_report
from mediastance.tasks.scoring.resolve import ScorerRequest
from mediastance.tasks.separability.measure import load_separability
from mediastance.tasks.training.distil import update_student


class Report(NamedTuple):
    result: Result
    sections: list[Section]
    path: Path


@define_flow
def analyse(
    workspace: str = ".", zero_shot: bool = False, keep_model: bool = False, exact: bool = False, scorer: str = ""
) -> Analysis:
    """Clean, score and publish whatever is new, after training if the labels have changed.

    Args:
        workspace: The study's directory.
        zero_shot: Use the base model as it is. Its ratios are not fit to publish.
        keep_model: Keep the scorer of the last report, even if the labels have changed.
        exact: Use the full model alone, and no student.
        scorer: Use this scorer and train none: general, a model's name, or the name of imported scores.
    """
    request = ScorerRequest(zero_shot=zero_shot, name=scorer, reported=keep_model, exact=exact)
    return run_analysis(Workspace.open(workspace), request)


def run_analysis(workspace: Workspace, request: ScorerRequest, crawls: Sequence[object] = ()) -> Analysis:
    """Run the analysis as tasks of the calling flow, after the finished `crawls`, even if some of them failed."""
    if not workspace.corpus.list_partitions():
        raise UserError("There are no transcripts yet; add some with `mediastance import` or `mediastance backfill`")
    with open_executor(workspace.study) as executor:
        corpus = clean_transcripts(workspace, executor, wait_for=list(map(allow_failure, crawls)))
        sentences = select_keyword_sentences(workspace, corpus)
        model = fine_tune_model(workspace) if request.allows_training(workspace) else None
        student = distil_if_worthwhile(workspace, model, sentences, executor) if model and not request.exact else None
        scorer = choose_scorer(workspace, request, model, student)
        scores = score_sentences(workspace, sentences, scorer, executor)
    estimate = estimate_ratios(workspace, sentences, scorer, scores)
    report = render_report(workspace, estimate)
    publish_artifacts(workspace, report)
    return Analysis(report.value.result, model.value if model else None, report.value.path)


@define_task
def distil_if_worthwhile(
    workspace: Workspace, model: ModelHandle, sentences: SentencesHandle, executor: Executor | None
) -> StudentHandle:
    """Train a student of the current model, if that takes less time than it saves."""
    if student := update_student(workspace, sentences.value, executor):
        get_run_logger().info("%s", student.summary)
    return Handle(student)


@define_task
def render_report(workspace: Workspace, estimate: EstimateHandle) -> Handle[Report]:
    """Write reports/report.html."""
    result = read_result(workspace, estimate)
    sections = build_sections(result, load_separability(workspace, result.selection))
    path = write_report(workspace, result, sections)
    get_run_logger().info("Report: %s", path)
    return Handle(Report(result, sections, path))


@define_task
def publish_artifacts(workspace: Workspace, report: Handle[Report]) -> None:
    """Publish the ratios and each section of the report as artifacts."""
    publish_result(report.value.result, report.value.sections)
    record_publication(workspace)
