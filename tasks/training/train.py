"""Fine-tune a model for the study, and decide whether it replaces the current one."""

import math
from typing import Literal, NamedTuple

from mediastance.core.errors import UserError
from mediastance.core.near_duplicates import flag_near_duplicates
from mediastance.core.storage.files import lock_path
from mediastance.core.workspace import Workspace
from mediastance.tasks.scoring.resolve import ScorerRequest, require_scorer, resolve_scorer
from mediastance.tasks.scoring.scorers import ImportedScorer, ScorerSpec, TunedScorer
from mediastance.tasks.training.fine_tuning import fine_tune_model
from mediastance.tasks.training.training_set import MIN_CLASS_COUNT, MIN_LABEL_COUNT, TrainingSet, build_training_set
from mediastance.tasks.training.validation import ValidationScores, validate_scorer

MIN_VALIDATION_LABELS = 20
LABELLING_ADVICE = (
    f"Training needs {MIN_LABEL_COUNT} labels, with {MIN_CLASS_COUNT} or more entailments and as many others. "
    "Draw them with `mediastance labels next --strategy random`, or use `mediastance labels import FILE`."
)


class TrainingResult(NamedTuple):
    outcome: Literal["unchanged", "promoted", "rejected", "degenerate"]
    """A degenerate model gives almost every sentence the same label, and is never promoted."""
    scorer: ScorerSpec | None
    """The current scorer afterwards, without a student. It need not be the new model."""
    candidate: str = ""
    incumbent: str = ""
    candidate_scores: ValidationScores | None = None
    incumbent_scores: ValidationScores | None = None


def update_model(workspace: Workspace) -> TrainingResult | None:
    """Train if the labels have changed. Return None if they are too few."""
    labels = build_training_set(workspace)
    return train_model(labels) if labels.hypotheses else None


def is_model_up_to_date(labels: TrainingSet) -> bool:
    """Whether a model has already been trained on these labels, and compared with the current one."""
    workspace = labels.workspace
    scorer, evaluated = resolve_scorer(workspace), workspace.models.read_state().evaluated
    card = workspace.models.find_card(labels.name)
    # A model that started from the base stays current until its own labels change.
    predates_general = labels.general and scorer and scorer.card and not scorer.card.general_weights
    if predates_general and build_training_set(workspace, use_general=False).name in evaluated:
        return True
    if not (card and card.name in evaluated):
        return False
    # If the current model has become unusable, a model that once lost to it gets another comparison.
    is_current_unusable = workspace.models.find_current() and not (scorer and scorer.card)
    return card.is_degenerate or bool(scorer and not is_current_unusable)


def train_model(labels: TrainingSet) -> TrainingResult:
    if not labels.hypotheses:
        raise UserError(f"There are too few labels. {LABELLING_ADVICE}")
    workspace, registry = labels.workspace, labels.workspace.models
    # A second run that needs the same model waits for it instead of training it again.
    with lock_path(registry.root / labels.name):
        current = resolve_scorer(workspace, ScorerRequest(exact=True))
        if is_model_up_to_date(labels):
            return TrainingResult("unchanged" if current else "degenerate", current, labels.name)
        candidate = TunedScorer.from_card(registry, registry.find_card(labels.name) or fine_tune_model(labels))
        result = _compare_models(labels, candidate, current)
        registry.record_promotion(labels.name, promoted=result.outcome == "promoted")
    return result


def use_model(workspace: Workspace, name: str) -> None:
    """Make an earlier model current. It stays so until the labels change and a better one is trained."""
    scorer = require_scorer(workspace, ScorerRequest(name=name))
    if isinstance(scorer, ImportedScorer):
        raise UserError(f"'{name}' holds imported scores; use them with `mediastance analyse --scorer {name}`")
    if scorer.card:
        workspace.models.record_promotion(name, promoted=True)
    else:
        workspace.models.clear_current()


def _compare_models(labels: TrainingSet, candidate: TunedScorer, current: ScorerSpec | None) -> TrainingResult:
    if candidate.card.is_degenerate:
        return TrainingResult("degenerate", current, candidate.title)
    incumbents: list[ScorerSpec] = [labels.general] if labels.general else []
    if current and current.card and current.card.setup == labels.setup:
        incumbents.append(current)
    result = TrainingResult("promoted", candidate, candidate.title)
    for incumbent in incumbents:
        trained_texts = []
        if incumbent.card:
            trained_texts = (
                labels.workspace.models.read_training_labels(incumbent.card).filter(role="train")["text"].to_list()
            )
        unseen = labels.validation.filter(~flag_near_duplicates(labels.validation["text"].to_list(), trained_texts))
        new, old = (validate_scorer(unseen, scorer, labels.workspace) for scorer in (candidate, incumbent))
        result = result._replace(incumbent=incumbent.title, candidate_scores=new, incumbent_scores=old)
        if incumbent.card:
            # With a few validation labels one sentence decides, so more training labels earn a tolerance.
            has_tolerance = new.label_count < MIN_VALIDATION_LABELS and len(labels.train) > len(trained_texts)
            tolerance = 1 / math.sqrt(max(1, new.label_count)) if has_tolerance else 0.0
            is_better = new.macro_f1 + tolerance >= old.macro_f1
        else:
            # Log loss uses every probability, so it can tell two models apart on few labels.
            is_better = new.macro_f1 >= old.macro_f1 and new.log_loss < old.log_loss
        if not is_better:
            return result._replace(outcome="rejected", scorer=current)
    return result
