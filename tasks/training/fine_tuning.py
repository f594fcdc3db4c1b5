"""Fine-tune one model, and store it with its card."""

import datetime as dt
import shutil
import time
from pathlib import Path

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.runtime.progress import track_progress
from mediastance.core.schemas import PAIR_KEY
from mediastance.core.shuffling import shuffle_rows
from mediastance.core.storage.files import PartialDirectory, lock_path
from mediastance.core.storage.models import CARD_FILE, TRAINING_LABELS_FILE, ModelCard
from mediastance.models.general import TRAINING_HASHES_FILE
from mediastance.models.hub import resolve_revision
from mediastance.tasks.scoring.score import score_pairs
from mediastance.tasks.scoring.scorers import ImportedScorer, PretrainedScorer, ScorerSpec
from mediastance.tasks.training.identity import serialise_training_config
from mediastance.tasks.training.model_card import render_model_card
from mediastance.tasks.training.training_set import TrainingSet
from mediastance.tasks.training.validation import validate_scorer
lazy from mediastance.models.checkpoint import load_checkpoint
lazy from mediastance.models.device import select_training_device
lazy from mediastance.models.training import fine_tune

# A model is degenerate if it finds less than this share of the entailments that it was trained on, or of the rest.
MIN_TRAINING_RECALL = 0.05
RECALL_SAMPLE_SIZE = 40


def fine_tune_model(labels: TrainingSet) -> ModelCard:
    workspace, general, started = labels.workspace, labels.general, time.monotonic()
    base = PretrainedScorer.from_location(workspace.locate_model(workspace.study.model))
    start = general or base
    partial = PartialDirectory.create(workspace.models.root / labels.name)
    directory, state_path = partial.path, partial.state_directory / f"{start.weights}.safetensors"
    checkpoint = load_checkpoint(start.location)
    with track_progress("Fine-tuning") as on_progress:
        fine_tune(checkpoint, labels.examples, labels.config, state_path, on_progress)
    if general:
        # The adapter includes the general model's updates, so a release with other general weights still opens it.
        checkpoint.save_adapter(directory)
        shutil.copyfile(Path(general.location, TRAINING_HASHES_FILE), directory / TRAINING_HASHES_FILE)
    else:
        checkpoint.save(directory)
    del checkpoint

    (directory / CARD_FILE).unlink(missing_ok=True)
    scorer = PretrainedScorer(str(directory), resolve_revision(str(directory)))
    starter_count = len(labels.train.filter("starter"))
    card = ModelCard(
        name=labels.name,
        setup=labels.setup,
        weights=scorer.weights,
        created_at=dt.datetime.now(dt.UTC),
        base=workspace.study.model,
        base_revision=base.weights,
        hypotheses=labels.hypotheses,
        training_config=serialise_training_config(labels.config),
        device=str(select_training_device()),
        seconds=round(time.monotonic() - started),
        own_label_count=len(labels.train) - starter_count,
        starter_label_count=starter_count,
        class_counts=dict(labels.train["label"].value_counts().sort("label").iter_rows()),
        validation_label_count=len(labels.validation),
        validation_f1=validate_scorer(labels.validation, scorer, workspace).macro_f1
        if len(labels.validation)
        else None,
        general_weights=general.weights if general else "",
        general_description=general.description if general else "",
        error_scale=general.error_scale if general else 0.0,
        is_degenerate=_is_degenerate(labels, scorer),
    )
    pl.concat([labels.train, labels.validation]).write_parquet(directory / TRAINING_LABELS_FILE)
    (directory / "README.md").write_text(render_model_card(card, labels.validation), encoding="utf-8")
    (directory / CARD_FILE).write_text(card.model_dump_json(indent=2), encoding="utf-8")
    partial.publish()
    return card


def export_checkpoint(scorer: ScorerSpec, output_directory: Path) -> None:
    """Write the scorer's full model as an ordinary transformers checkpoint, with any adapters merged."""
    if isinstance(scorer, ImportedScorer):
        raise UserError(f"'{scorer.title}' holds imported scores, and has no weights to write")
    with lock_path(output_directory):
        if output_directory.exists():
            raise UserError(f"{output_directory} already exists; choose a new directory")
        partial = PartialDirectory.create(output_directory)
        load_checkpoint(scorer.location).save(partial.path)
        if (readme := Path(scorer.location, "README.md")).exists():
            shutil.copyfile(readme, partial.path / readme.name)
        partial.publish()


def _is_degenerate(labels: TrainingSet, scorer: ScorerSpec) -> bool:
    rows = shuffle_rows(labels.train, PAIR_KEY).select(*PAIR_KEY, is_entailment=pl.col("label") == "entailment")
    sample = rows.group_by("is_entailment", maintain_order=True).head(RECALL_SAMPLE_SIZE)
    scored = score_pairs(sample, scorer, labels.workspace.scores)
    is_found = (pl.col("label") == "entailment") == pl.col("is_entailment")
    return bool((scored.group_by("is_entailment").agg(recall=is_found.mean())["recall"] < MIN_TRAINING_RECALL).any())
