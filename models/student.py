"""A small model that learns a larger one's logits for all hypotheses from one pass over a sentence."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mediastance.models import LABELS, ModelError, ProgressCallback
from mediastance.models.checkpoint import Checkpoint, count_encoder_weights, load_checkpoint
from mediastance.models.config import STUDENT_CONFIG
from mediastance.models.fast.packed import can_pack
from mediastance.models.optimiser import TrainingRow, run_optimiser
from mediastance.models.training import shuffle_into_batches

# A student keeps only as many layers as cost this share of one pass of its teacher.
MAX_RELATIVE_COST = 1 / 3


def list_output_labels(hypothesis_count: int) -> tuple[str, ...]:
    return tuple(f"{label} {index}" for index in range(hypothesis_count) for label in LABELS)


@torch.no_grad()
def create_student(location: str, hypothesis_count: int, teacher_location: str) -> Checkpoint:
    """Return the NLI model at `location`, with a copy of its output layer for each hypothesis."""
    base = load_checkpoint(location)
    model, config, labels = base.model, base.model.config, list_output_labels(hypothesis_count)
    if not can_pack(model):
        raise ModelError(f"Model '{location}' cannot be a student; choose one of RoBERTa's or BERT's architecture")
    layer_share = MAX_RELATIVE_COST * count_encoder_weights(teacher_location) / count_encoder_weights(location)
    config.num_hidden_layers = max(1, int(min(1, layer_share) * config.num_hidden_layers))
    del model.base_model.encoder.layer[config.num_hidden_layers :]
    output, rows = base.output_layer, base.columns * hypothesis_count
    output.weight, output.bias = nn.Parameter(output.weight[rows]), nn.Parameter(output.bias[rows])
    output.out_features = len(labels)
    config.id2label = dict(enumerate(labels))
    config.label2id = {label: column for column, label in enumerate(labels)}
    return replace(base, labels=labels, columns=list(range(len(labels))))


def train_student(
    student: Checkpoint,
    texts: Sequence[str],
    prompt: str,
    teacher_logits: NDArray[np.float32],
    state_path: Path | None = None,
    on_progress: ProgressCallback | None = None,
) -> None:
    """`teacher_logits` are by text and hypothesis. Pairing each text with `prompt` makes use of NLI pretraining."""
    rows = [TrainingRow(text, prompt, logits.ravel()) for text, logits in zip(texts, teacher_logits, strict=True)]
    config, rng = STUDENT_CONFIG, random.Random(STUDENT_CONFIG.seed)
    batches = [batch for _ in range(config.epochs) for batch in shuffle_into_batches(rows, config.batch_size, rng)]
    run_optimiser(student, batches, _compute_logit_loss, config, state_path, on_progress)


def _compute_logit_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Matching logits, not labels, teaches the margins, which decide what is deferred."""
    errors = (logits - targets).view(len(logits), -1, len(LABELS))
    return (errors - errors.mean(2, keepdim=True)).square().mean()
