"""The names of fine-tuned models and of students: digests of everything that went into training them."""

from collections.abc import Sequence

from mediastance.core.storage.digests import compute_versioned_digest
from mediastance.models.config import Example, TrainingConfig

TRAINING_VERSION = 1
"""Raise it to make every study fine-tune again."""
DISTILLATION_VERSION = 1
"""Raise it to give students new names, so that `distil` trains them again."""
NAME_LENGTH = 10


def serialise_training_config(config: TrainingConfig) -> dict[str, int | float]:
    """Return the settings under their stored names. Add a new setting only where it differs from its default."""
    return {
        "epochs": config.epochs,
        "batch_size": config.batch_size,
        "seed": config.seed,
        "rank": config.rank,
        "adapter_rate": config.adapter_learning_rate,
        "weight_rate": config.full_learning_rate,
        "average": config.averaged_share,
        "balance": config.class_weight_exponent,
        "smoothing": config.label_smoothing,
        "neutral_bias": config.neutral_bias,
    }


def compute_model_name(setup: str, config: TrainingConfig, examples: Sequence[Example]) -> str:
    rows = [(example.premise, example.variants, example.is_background) for example in examples]
    return compute_versioned_digest(TRAINING_VERSION, setup, serialise_training_config(config), rows)[:NAME_LENGTH]


def compute_student_name(
    teacher_weights: str,
    base_weights: str,
    config: TrainingConfig,
    training_texts: list[str],
    held_out_texts: list[str],
) -> str:
    parts = teacher_weights, base_weights, serialise_training_config(config), training_texts, held_out_texts
    return compute_versioned_digest(DISTILLATION_VERSION, *parts)[:NAME_LENGTH]
