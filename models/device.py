"""The choice of device and precision."""

import logging
import os
import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import torch
from torch import Tensor

from mediastance.models import ModelError

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16, "int8": torch.int8}


@dataclass(frozen=True)
class Device:
    kind: str
    dtype: torch.dtype

    @property
    def is_half(self) -> bool:
        return self.dtype in {torch.bfloat16, torch.float16}

    @property
    def has_onednn(self) -> bool:
        has_avx2 = torch.backends.cpu.get_cpu_capability() in {"AVX2", "AVX512"}
        return self.kind == "cpu" and has_avx2 and torch.backends.mkldnn.is_available()

    @property
    def has_flash_attention(self) -> bool:
        """FlashAttention needs half precision, and Ampere or later."""
        return (
            self.kind == "cuda"
            and self.is_half
            and torch.backends.cuda.is_flash_attention_available()
            and torch.cuda.get_device_capability() >= (8, 0)
        )

    def with_higher_precision(self) -> Self:
        """Return the device that rescores this one's low-margin pairs."""
        use_bf16 = self.dtype == torch.int8 and _has_bf16(self.kind)
        return replace(self, dtype=torch.bfloat16 if use_bf16 else torch.float32)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.kind, self.dtype if self.is_half else None, enabled=self.is_half)

    def upload(self, values: Tensor) -> Tensor:
        # A blocking copy would wait for the previous batch, and leave the GPU idle while the next is prepared.
        return values.pin_memory().to("cuda", non_blocking=True) if self.kind == "cuda" else values

    def __str__(self) -> str:
        return f"{self.kind}, {str(self.dtype).removeprefix('torch.')}"


def select_training_device() -> Device:
    """Gradients underflow in fp16 and have no int8 form, so training uses bf16 or fp32."""
    kind = select_device_kind()
    requested = _read_requested_dtype(kind)
    use_bf16 = requested == torch.bfloat16 or (requested != torch.float32 and _has_bf16(kind))
    return Device(kind, torch.bfloat16 if use_bf16 else torch.float32)


def select_scoring_device(prefer_int8: bool = False) -> Device:
    """int8 keeps the labels but perturbs the probabilities, so by default it is for CPUs without bf16."""
    kind = select_device_kind()
    if requested := _read_requested_dtype(kind):
        return Device(kind, requested)
    if kind == "cuda":
        # As fast as bf16, with three more mantissa bits. Cards before Volta gain nothing by it.
        return Device(kind, torch.float16 if torch.cuda.get_device_capability() >= (7, 0) else torch.float32)
    int8_device = Device(kind, torch.int8)
    return int8_device if int8_device.has_onednn and (prefer_int8 or not _has_bf16(kind)) else select_training_device()


def has_cpu_feature(*features: str) -> bool:
    return any(torch.cpu.get_capabilities().get(feature) for feature in features)


@cache
def select_device_kind() -> str:
    if not torch.cuda.is_available():
        return "cpu"
    # is_available() is also true for a card that this build of torch has no kernels for.
    major, minor = torch.cuda.get_device_capability()
    oldest = min(map(int, re.findall(r"(?:sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))), default=0)
    if 10 * major + minor >= oldest:
        return "cuda"
    logging.getLogger(__name__).warning(
        "Using the CPU: %s is sm_%d%d, and torch %s has no kernels before sm_%d",
        *(torch.cuda.get_device_name(), major, minor, torch.__version__, oldest),
    )
    return "cpu"


def _read_requested_dtype(kind: str) -> torch.dtype | None:
    if not (name := os.environ.get("MEDIASTANCE_PRECISION")):
        return None
    if name not in PRECISIONS:
        raise ModelError(f"MEDIASTANCE_PRECISION is '{name}'; use one of {', '.join(PRECISIONS)}")
    device = Device(kind, PRECISIONS[name])
    if name == "int8" and kind == "cuda":
        raise ModelError("MEDIASTANCE_PRECISION is int8, which runs only on a CPU; unset it, or use fp16")
    if name == "int8" and not device.has_onednn:
        raise ModelError("MEDIASTANCE_PRECISION is int8, which needs AVX2 and this CPU lacks it; unset it, or use fp32")
    if name == "bf16" and device.has_onednn and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        raise ModelError("MEDIASTANCE_PRECISION is bf16, which this CPU does not support; unset it, or use fp32")
    return device.dtype


def _has_bf16(kind: str) -> bool:
    # Torch also emulates bf16, several times slower than fp32, so test for the instructions themselves.
    if kind == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return has_cpu_feature("avx512_bf16", "amx_bf16")
