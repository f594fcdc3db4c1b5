"""One round of the audit or of active learning. Labelling itself happens between flows, since it takes days."""

from mediastance.core.runtime.executors import Executor
from mediastance.core.storage.files import lock_path
from mediastance.core.workspace import Workspace
from mediastance.flows.runtime.artifacts import publish_section
from mediastance.flows.runtime.cluster import open_executor
from mediastance.flows.runtime.steps import Handle, define_flow, define_task
from mediastance.flows.steps import (
    ModelHandle,
    ScorerHandle,
    SentencesHandle,
    clean_transcripts,
    estimate_ratios,
    fine_tune_model,
    score_sentences,
    select_keyword_sentences,
)
from mediastance.tasks.estimation.estimate import EstimateHandle
from mediastance.tasks.estimation.planning import draw_audit_round
from mediastance.tasks.report.blocks import Section
from mediastance.tasks.report.sections.labelling import build_rounds_section
from mediastance.tasks.report.sections.models import describe_training
from mediastance.tasks.sampling.history import compute_learning_curve, count_labels_by_round
from mediastance.tasks.sampling.rounds import RoundPlan, draw_round, list_open_items, plan_round, resolve_audit_scorer
from mediastance.tasks.scoring.resolve import ScorerRequest, resolve_scorer
from mediastance.tasks.training.training_set import build_training_set


@define_flow
def labels_next(
    workspace: str = ".",
    strategy: str | None = None,
    size: int | None = None,
    precision: float | None = None,
    contrast: str | None = None,
) -> Section:
    """Draw the next batch to label: for the audit, or for training, after retraining on the labels so far.

    Args:
        workspace: The study's directory.
        strategy: audit, random, certainty, inconsistency, margin or minority. By default, the schedule's next.
        size: How many sentences.
        precision: Draw the audit labels that this half-width takes.
        contrast: Plan the audit for this contrast of study.toml.
    """
    opened = Workspace.open(workspace)
    # A concurrent run would plan the same round, and spend the budget twice.
    with lock_path(opened.root / "round"), open_executor(opened.study) as executor:
        if not (plan := plan_round(opened, strategy, size, precision, contrast)):
            return publish_rounds(opened, Handle(["The last batch is not finished, so no new one was drawn."]))
        sentences = select_keyword_sentences(opened, clean_transcripts(opened, executor))
        if plan.strategy == "audit":
            # An audit may take sentences out of the training set, so no model is trained before it is drawn.
            scorer = choose_audited_scorer(opened)
            estimate = estimate_ratios(opened, sentences, scorer, score_sentences(opened, sentences, scorer, executor))
            return publish_rounds(opened, draw_audit_sample(opened, plan, estimate))
        model = fine_tune_model(opened) if plan.needs_scores or build_training_set(opened).has_own_labels else None
        return publish_rounds(opened, draw_training_batch(opened, plan, sentences, model, executor))


@define_task
def choose_audited_scorer(workspace: Workspace) -> ScorerHandle:
    """Choose the scorer whose ratios the audit will correct."""
    return Handle(resolve_audit_scorer(workspace))


@define_task
def draw_audit_sample(workspace: Workspace, plan: RoundPlan, estimate: EstimateHandle) -> Handle[list[str]]:
    """Draw a probability sample of each cell."""
    return Handle([_describe_round(draw_audit_round(workspace, estimate, plan), plan)])


@define_task
def draw_training_batch(
    workspace: Workspace,
    plan: RoundPlan,
    sentences: SentencesHandle,
    model: ModelHandle | None,
    executor: Executor | None,
) -> Handle[list[str]]:
    """Draw the sentences that the plan's strategy ranks first."""
    notes = [describe_training(model.value)] if model and model.value else []
    scorer = resolve_scorer(workspace, ScorerRequest(exact=True)) if plan.needs_scores or notes else None
    if plan.needs_scores and not scorer:
        scorer = resolve_scorer(workspace, ScorerRequest(zero_shot=True))
        notes.append("There are too few labels of some class to train on, so the base model chose this batch.")
    round_number = draw_round(workspace, sentences.value.in_periods, plan, scorer, executor=executor)
    return Handle([*notes, _describe_round(round_number, plan)])


@define_task
def publish_rounds(workspace: Workspace, notes: Handle[list[str]]) -> Section:
    """Publish the label counts of each round, and the learning curve."""
    curve = compute_learning_curve(build_training_set(workspace))
    section = build_rounds_section(count_labels_by_round(workspace), curve)
    section.blocks.extend([*notes.value, f"{len(list_open_items(workspace)):,} sentences await a label."])
    publish_section(section)
    return section


def _describe_round(round_number: int, plan: RoundPlan) -> str:
    return f"Drew round {round_number}, by {plan.strategy} sampling."
