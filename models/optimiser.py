"""The training loop: seeded, in mixed precision, and resumable."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mediastance.models import ModelError, ProgressCallback
from mediastance.models.checkpoint import Checkpoint, EncodedPair
from mediastance.models.config import TrainingConfig
from mediastance.models.device import select_training_device
from mediastance.models.fast.linear import LoraLinear
from mediastance.models.fast.packed import PackedEncoder, can_pack
from mediastance.models.padded import PaddedEncoder

WARMUP_SHARE = 0.1
SAVE_INTERVAL_SECONDS = 30.0
# A large state is saved less often: the interval is at least this multiple of the time that a save takes.
SAVE_INTERVAL_FACTOR = 20
# Reading a value back stalls a GPU, so divergence is checked only every so many steps.
CHECK_INTERVAL_STEPS = 25

type LossFunction = Callable[[Tensor, Tensor], Tensor]
"""Computes a scalar from logits and targets."""


class TrainingRow(NamedTuple):
    premise: str
    hypothesis: str
    target: Sequence[float]
    """The loss function's target for each of the checkpoint's labels."""


def uses_adapters(checkpoint: Checkpoint, config: TrainingConfig) -> bool:
    return bool(config.rank) and can_pack(checkpoint.model)


def run_optimiser(
    checkpoint: Checkpoint,
    batches: Sequence[Sequence[TrainingRow]],
    compute_loss: LossFunction,
    config: TrainingConfig,
    state_path: Path | None = None,
    on_progress: ProgressCallback | None = None,
) -> None:
    """Take a gradient step for each batch. A rerun with the same arguments resumes from `state_path`."""
    device = select_training_device()
    torch.manual_seed(config.seed)
    network: PackedEncoder | PaddedEncoder
    if uses_adapters(checkpoint, config):
        create_linear = partial(LoraLinear, device=device, rank=config.rank)
        network = PackedEncoder(checkpoint.model, device, create_linear, config.dropout)
        learning_rate = config.adapter_learning_rate * math.sqrt(24 / checkpoint.model.config.num_hidden_layers)
    else:
        network, learning_rate = PaddedEncoder(checkpoint, device), config.full_learning_rate
    network.train()
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, lr=learning_rate, weight_decay=0.01, fused=True)
    first_averaged_step = len(batches) - int(config.averaged_share * len(batches))
    start = _restore_state(state_path, optimiser, parameters) if state_path and state_path.exists() else 0

    next_save = time.monotonic() + SAVE_INTERVAL_SECONDS
    for step in range(start, len(batches)):
        if on_progress:
            on_progress(step, len(batches))
        # Seeding each step gives a resumed run the dropout masks of an uninterrupted one.
        torch.manual_seed(config.seed * len(batches) + step)
        encoded, targets = _encode_batch(checkpoint, batches[step])
        compute_loss(network(encoded), device.upload(targets)).backward()
        gradient_norm = nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
        if (len(batches) - 1 - step) % CHECK_INTERVAL_STEPS == 0 and not gradient_norm.isfinite():
            raise ModelError(f"Training diverged: the gradient is not finite at step {step}")
        progress = (step + 0.5) / len(batches)
        optimiser.param_groups[0]["lr"] = learning_rate * min(
            progress / WARMUP_SHARE, (1 - progress) / (1 - WARMUP_SHARE)
        )
        optimiser.step()
        optimiser.zero_grad()
        if step >= first_averaged_step:
            _update_means(optimiser, parameters, step - first_averaged_step + 1)
        if state_path and (now := time.monotonic()) > next_save:
            _save_state(state_path, optimiser, parameters, step + 1)
            next_save = time.monotonic() + max(SAVE_INTERVAL_SECONDS, SAVE_INTERVAL_FACTOR * (time.monotonic() - now))

    for parameter in parameters:
        parameter.data = optimiser.state[parameter].get("mean", parameter.data)
    if isinstance(network, PackedEncoder):
        network.merge_into(checkpoint)
    checkpoint.model.eval().cpu()
    if on_progress:
        on_progress(len(batches), len(batches))


def _encode_batch(checkpoint: Checkpoint, rows: Sequence[TrainingRow]) -> tuple[list[EncodedPair], Tensor]:
    """Return the pairs sorted by length, and their targets in the order of the model's output columns."""
    encoded = checkpoint.encode_pairs([(row.premise, row.hypothesis) for row in rows])
    order = sorted(range(len(rows)), key=lambda index: len(encoded[index].token_ids))
    targets = np.array([rows[index].target for index in order], dtype=np.float32)[:, np.argsort(checkpoint.columns)]
    return [encoded[index] for index in order], torch.from_numpy(targets).contiguous()


@torch.no_grad()
def _update_means(optimiser: torch.optim.Optimizer, parameters: list[nn.Parameter], count: int) -> None:
    if count == 1:
        for parameter in parameters:
            optimiser.state[parameter]["mean"] = parameter.detach().clone()
    torch._foreach_lerp_([optimiser.state[parameter]["mean"] for parameter in parameters], [*parameters], 1 / count)


def _save_state(path: Path, optimiser: torch.optim.Optimizer, parameters: list[nn.Parameter], step: int) -> None:
    tensors = {"step": torch.tensor(step)}
    for index, parameter in enumerate(parameters):
        for name, value in ({"weight": parameter} | optimiser.state[parameter]).items():
            tensors[f"{index}.{name}"] = value.detach().contiguous()
    temporary_path = path.with_suffix(".tmp")
    save_file(tensors, temporary_path)
    temporary_path.replace(path)


def _restore_state(path: Path, optimiser: torch.optim.Optimizer, parameters: list[nn.Parameter]) -> int:
    tensors: dict[str, Tensor] = load_file(path)
    step = int(tensors.pop("step"))
    for key, saved in tensors.items():
        index, name = key.split(".")
        parameter = parameters[int(index)]
        if name == "weight":
            parameter.data.copy_(saved)
        else:
            optimiser.state[parameter][name] = saved.to(parameter.device, copy=True)
    return step
