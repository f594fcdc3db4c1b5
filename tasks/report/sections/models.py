"""Sections about the models themselves."""

import polars as pl

from mediastance.core.storage.imported_scores import ImportedScoreStore
from mediastance.core.workspace import Workspace
from mediastance.tasks.report.blocks import Block, Section, Table, format_interval
from mediastance.tasks.scoring.resolve import ScorerRequest, find_general_scorer, resolve_scorer
from mediastance.tasks.training.evaluate import Evaluation
from mediastance.tasks.training.train import TrainingResult


def describe_training(result: TrainingResult) -> str:
    current = f"Model {result.scorer.title} stays current." if result.scorer else "There is no current model."
    if result.outcome == "unchanged":
        return f"Nothing new to train on. {current}"
    if result.outcome == "degenerate":
        return (
            f"Model {result.candidate} gives almost every sentence the same label, even in its training set, so it is "
            f"not used; add labels of the rarer class. {current}"
        )
    new, old = result.candidate_scores, result.incumbent_scores
    if not (new and old):
        return f"Model {result.candidate} is now current."
    scores = (
        f"macro-F1 {new.macro_f1:.3f} against {old.macro_f1:.3f} and log loss {new.log_loss:.3f} against "
        f"{old.log_loss:.3f}, on {new.label_count:,} validation labels"
    )
    if result.outcome == "rejected":
        return f"Model {result.candidate} does not beat {result.incumbent}: {scores}. {current}"
    if new.macro_f1 < old.macro_f1:
        scores += ", too few to outweigh its further training labels"
    return f"Model {result.candidate} replaces {result.incumbent}: {scores}."


def build_evaluation_section(evaluation: Evaluation) -> Section:
    rows = evaluation.scores.select("metric", "model", text=format_interval("value")).pivot("model", index="metric")
    return Section(
        "model-evaluation",
        "The base model beside the current one",
        [
            f"Model {evaluation.scorer.title} is {evaluation.scorer.description}.",
            f"Measured on {evaluation.row_count:,} rows. {evaluation.excluded_count:,} more were left out, because the "
            "model was trained or validated on them or on a near-duplicate.",
            Table("Scores, with 95% intervals", rows),
        ],
    )


def build_models_section(workspace: Workspace, training: TrainingResult | None = None) -> Section:
    current = resolve_scorer(workspace, ScorerRequest(exact=True))

    def format_name(name: str) -> str:
        return f"{name} (current)" if current and name == current.title else name

    blocks: list[Block] = [describe_training(training)] if training else []
    if general := find_general_scorer(workspace):
        blocks.append(f"{format_name(general.title)}: {general.description}.")
    rows = [
        {
            "model": format_name(card.name),
            "made": f"{card.created_at:%Y-%m-%d %H:%M}",
            "base": "general" if card.general_weights else card.base,
            "own labels": card.own_label_count,
            "starter labels": card.starter_label_count,
            "validation labels": card.validation_label_count,
            "validation macro-F1": card.validation_f1,
        }
        for card in workspace.models.list_cards()
    ]
    blocks.append(Table("Every tuned model", pl.DataFrame(rows)) if rows else "No model has been tuned yet.")
    if names := ImportedScoreStore.list_names(workspace.root):
        blocks.append(f"Imported scores, for `mediastance analyse --scorer NAME`: {', '.join(names)}.")
    return Section("models", "Models", blocks)
