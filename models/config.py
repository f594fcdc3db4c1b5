"""Training examples and hyperparameters. Imports no torch."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

# Adapters start at zero, and learn little in the few steps that a small training set gives.
SMALL_SET_SIZE = 1600
MIN_STEPS = 200
MAX_EPOCHS = 8


class Example(NamedTuple):
    premise: str
    variants: tuple[tuple[str, str], ...]
    """Hypotheses, each with the premise's label under it. Every epoch draws one."""
    is_background: bool = False
    """Used in the first epoch; after that, only while the other examples are few."""


def count_background_examples(own_count: int, background_count: int) -> int:
    """Return how many background examples join each epoch after the first."""
    return max(0, background_count // 2 - own_count)


@dataclass(frozen=True)
class TrainingConfig:
    epochs: int = 3
    batch_size: int = 16
    seed: int = 0
    rank: int = 16
    """Of the adapters. With 0, or an architecture that cannot be packed, all weights are trained."""
    adapter_learning_rate: float = 4e-4
    """For 24 layers. Shallower models have fewer adapters, and get a higher rate."""
    full_learning_rate: float = 2e-5
    averaged_share: float = 0.5
    """The final share of the steps, over which the weights are averaged."""
    class_weight_exponent: float = 0.5
    """A class's weight is its inverse frequency to this power."""
    label_smoothing: float = 0.1
    neutral_bias: float = 0.0
    """Added to the log-odds of neutral after training."""
    dropout: float = 0.1
    """In the layers that have adapters."""

    def scale_to(self, example_count: int) -> Self:
        """With few examples, use smaller batches and then more epochs."""
        if not self.rank or example_count >= SMALL_SET_SIZE:
            return self
        batch_size = self.batch_size // 2
        epochs = min(MAX_EPOCHS, math.ceil(MIN_STEPS * batch_size / max(1, example_count)))
        return replace(self, batch_size=batch_size, epochs=max(self.epochs, epochs))


RECIPES = {
    "default": TrainingConfig(),
    "plain": TrainingConfig(rank=0, averaged_share=0, class_weight_exponent=0, label_smoothing=0),
}
ONWARD_CONFIG = TrainingConfig(adapter_learning_rate=2e-4, class_weight_exponent=0, label_smoothing=0)
"""For fine-tuning onward from the general model."""
STUDENT_CONFIG = TrainingConfig(epochs=4, rank=32, adapter_learning_rate=5e-4, averaged_share=0.3)


def build_snli_config(pair_count: int, epochs: int) -> TrainingConfig:
    """The batch size grows with the data, since small batches leave a GPU idle."""
    return replace(RECIPES["plain"], epochs=epochs, batch_size=min(128, max(16, pair_count // 4000)))
