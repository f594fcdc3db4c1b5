"""The linear layers, which take nearly all of an encoder's time."""

import math
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from mediastance.models.device import Device

# oneDNN packs a weight for a typical number of rows; other numbers work too.
TYPICAL_ROW_COUNT = 1024


class FrozenLinear(nn.Module):
    """A linear layer without gradients, with GELU or a residual fused in.

    On x86 it calls oneDNN with a prepacked weight: twice torch's default speed in fp32, and no repacking in bf16.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, device: Device) -> None:
        super().__init__()
        self.use_onednn = device.has_onednn and device.dtype != torch.float16
        self.weight = weight.detach().to(device.kind).to(device.dtype).contiguous()
        self.bias = None if bias is None else bias.detach().to(device.kind, device.dtype)
        if self.use_onednn:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, TYPICAL_ROW_COUNT)

    def forward(self, x: Tensor, residual: Tensor | None = None, gelu: bool = False) -> Tensor:
        if not self.use_onednn:
            return _apply_epilogue(functional.linear(x, self.weight, self.bias), residual, gelu)
        fused_linear = torch.ops.mkldnn._linear_pointwise
        if residual is not None:
            return cast(Tensor, fused_linear.binary(x, residual, self.weight, self.bias, "add"))
        activation, approximation = ("gelu", "none") if gelu else ("none", "")
        return cast(Tensor, fused_linear(x, self.weight, self.bias, activation, [], approximation))


class LoraLinear(nn.Module):
    """A frozen linear layer plus a trainable low-rank update (LoRA; Hu et al., 2021).

    The full weight needs no gradient and no optimiser state, and stays prepacked for both passes.
    """

    def __init__(self, weight: Tensor, bias: Tensor, device: Device, rank: int) -> None:
        super().__init__()
        output_size, input_size = weight.shape
        self.frozen = FrozenLinear(weight, bias, device)
        self.transposed = FrozenLinear(weight.T, None, device)
        # Drawn on the CPU, so that a seed gives the same values on every device.
        self.down = nn.Parameter((torch.randn(rank, input_size) / math.sqrt(input_size)).to(device.kind))
        self.up = nn.Parameter(torch.zeros(output_size, rank, device=device.kind))

    def forward(self, x: Tensor, residual: Tensor | None = None, gelu: bool = False) -> Tensor:
        down, up = self.down.to(x.dtype), self.up.to(x.dtype)
        output = _LoraFunction.apply(x, residual, down, up, self)
        return _apply_epilogue(output, None, gelu)


class _LoraFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, residual: Tensor | None, down: Tensor, up: Tensor, layer: LoraLinear) -> Tensor:
        low_rank = x @ down.T
        ctx.save_for_backward(x, low_rank, down, up)
        ctx.layer = layer
        output: Tensor = layer.frozen(x, residual)
        return output.addmm_(low_rank, up.T)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        grad = grads[0].contiguous()
        x, low_rank, down, up = ctx.saved_tensors
        low_rank_grad = grad @ up
        x_grad = ctx.layer.transposed(grad).addmm_(low_rank_grad, down) if ctx.needs_input_grad[0] else None
        return x_grad, grad if ctx.needs_input_grad[1] else None, low_rank_grad.T @ x, (low_rank.T @ grad).T, None


def _apply_epilogue(output: Tensor, residual: Tensor | None, gelu: bool) -> Tensor:
    if residual is not None:
        return output + residual
    return functional.gelu(output) if gelu else output
