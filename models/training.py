"""Fine-tuning on labelled examples."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import batched
from pathlib import Path

from torch import Tensor

from mediastance.models import ProgressCallback
from mediastance.models.checkpoint import Checkpoint
from mediastance.models.config import Example, TrainingConfig, count_background_examples
from mediastance.models.optimiser import TrainingRow, run_optimiser, uses_adapters

# Padding is wasted work, so padded batches are cut from windows of this many batches, sorted by length.
SORTING_WINDOW = 50


def fine_tune(
    checkpoint: Checkpoint,
    examples: Sequence[Example],
    config: TrainingConfig,
    state_path: Path | None = None,
    on_progress: ProgressCallback | None = None,
) -> None:
    """Fine-tune `checkpoint` in place. A rerun with the same arguments resumes from `state_path`."""
    rng = random.Random(config.seed)
    targets = _compute_targets(examples, checkpoint.labels, config)
    own = [example for example in examples if not example.is_background]
    background = [example for example in examples if example.is_background]
    background_count = count_background_examples(len(own), len(background))
    batches: list[Sequence[TrainingRow]] = []
    for epoch in range(config.epochs):
        rows = []
        for example in own + rng.sample(background, background_count) if epoch else examples:
            hypothesis, label = rng.choice(example.variants)
            rows.append(TrainingRow(example.premise, hypothesis, targets[example.variants[0][1], label]))
        batches += shuffle_into_batches(rows, config.batch_size, rng, not uses_adapters(checkpoint, config))
    run_optimiser(checkpoint, batches, compute_cross_entropy, config, state_path, on_progress)
    if config.neutral_bias:
        checkpoint.add_bias("neutral", config.neutral_bias)


def compute_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """`targets` are probabilities, multiplied by each row's weight."""
    return -(targets * logits.log_softmax(1)).sum(1).mean()


def shuffle_into_batches(
    rows: Sequence[TrainingRow], batch_size: int, rng: random.Random, group_by_length: bool = False
) -> list[Sequence[TrainingRow]]:
    rows = list(rows)
    rng.shuffle(rows)
    if group_by_length:
        windows = batched(rows, batch_size * SORTING_WINDOW)
        rows = [row for window in windows for row in sorted(window, key=lambda row: len(row.premise))]
    batches: list[Sequence[TrainingRow]] = list(batched(rows, batch_size))
    return rng.sample(batches, len(batches))


def _compute_targets(
    examples: Sequence[Example], labels: tuple[str, ...], config: TrainingConfig
) -> dict[tuple[str, str], list[float]]:
    """Return the smoothed and weighted target for each pair of a label as given and a variant's label."""
    # Frequencies are counted as the labels were given, because a rare label is still rare under a negation.
    counts = Counter(example.variants[0][1] for example in examples)
    smoothing, targets = config.label_smoothing, {}
    for given_label, count in counts.items():
        weight = (len(examples) / len(counts) / count) ** config.class_weight_exponent
        for label in labels:
            targets[given_label, label] = [
                weight * (smoothing / len(labels) + (1 - smoothing if other == label else 0)) for other in labels
            ]
    return targets
