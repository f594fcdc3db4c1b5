"""An encoder in int8, with its outlier channels smoothed into the weights (SmoothQuant; Xiao et al., 2023)."""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from mediastance.models.checkpoint import Checkpoint
from mediastance.models.device import Device, has_cpu_feature
from mediastance.models.fast.linear import TYPICAL_ROW_COUNT
from mediastance.models.fast.packed import PackedEncoder

# The share of a channel's range that moves from the activations to the weights.
SMOOTHING = 0.5
# Outliers are in the same channels for any input, so a fixed sample finds them, and keeps scores repeatable.
CALIBRATION_PREMISES = (
    "Thank you.",
    "And I think the council got this one exactly right, and we should say so.",
    "The mayor says that 14 people were taken to hospital on Tuesday night, two of them children.",
    "well, you know, nobody trusts the council any more, and why would they?",
    'She called the plan "a disgrace" -- her words -- but would not say whether she will vote against it.',
    "Is the new law making anybody safer, or is it just costing us $3 billion a year?",
    "They showed up, they did their jobs, and a lot of families are alive today because of it.",
    "Officials have not confirmed that report, and we will bring you more as soon as we have it, after this break.",
)
CALIBRATION_HYPOTHESES = "The council helps us", "The law does not make us safe", "Somebody was hurt."


class ChannelStatistics(NamedTuple):
    """The distribution of a linear layer's input."""

    centre: Tensor
    max_deviation: Tensor
    zero_point: int
    """The byte that represents `centre`."""

    @classmethod
    def from_activations(cls, x: Tensor) -> Self:
        # GELU's output is almost never negative, so its positive side gets most of the byte range.
        if x.min() > -0.2:
            max_deviation = x.abs().amax(0)
            return cls(torch.zeros_like(max_deviation), max_deviation.clamp(min=max_deviation.median()), 24)
        return cls(x.mean(0), (x - x.mean(0)).abs().amax(0), 128)


class QuantisedLinear(nn.Module):
    """A frozen linear layer. Each token has its own scale, so nothing is clipped and pairs do not interact."""

    def __init__(self, weight: Tensor, bias: Tensor, channels: ChannelStatistics) -> None:
        super().__init__()
        max_weight = weight.abs().amax(0).clamp(min=1e-4)
        smoothing = channels.max_deviation.clamp(min=1e-3) ** SMOOTHING / max_weight ** (1 - SMOOTHING)
        self.gain, self.offset, self.zero_point = 1 / smoothing, -channels.centre / smoothing, channels.zero_point
        # The cast to uint8 truncates, so adding 0.5 rounds.
        self.rounding = torch.full_like(self.gain, self.zero_point + 0.5)
        self.bias = bias + weight @ channels.centre
        weight = weight * smoothing
        # Without VNNI, products are summed two at a time in 16 bits, which only 7-bit weights cannot overflow.
        max_level = 127 if has_cpu_feature("avx512_vnni", "avx_vnni", "amx_int8") else 63
        self.scales = weight.abs().amax(1).clamp(min=1e-9) / max_level
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = weight.div_(self.scales[:, None]).round_().to(torch.int8)
        self.weight = torch.ops.onednn.qlinear_prepack(rounded, [TYPICAL_ROW_COUNT, weight.shape[1]])

    def forward(self, x: Tensor, residual: Tensor | None = None, gelu: bool = False) -> Tensor:
        x, zero_point = torch.addcmul(self.offset, x, self.gain), self.zero_point
        scale = torch.maximum(x.amax(1, True) / (255 - zero_point), x.amin(1, True) / -zero_point).clamp_(min=1e-9)
        codes = torch.addcmul(self.rounding, x, 1 / scale, out=x).to(torch.uint8)
        output: Tensor = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, zero_point, self.weight, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        torch.addcmul(self.bias, output, scale, out=output)
        if gelu:
            torch.ops.aten.gelu_(output)
        return output if residual is None else output.add_(residual)


@torch.no_grad()
def quantise_encoder(checkpoint: Checkpoint, reference: PackedEncoder) -> tuple[PackedEncoder, float]:
    """Return the network in int8, and the root mean square error of its margins, which depends on the model."""
    pairs = [(premise, hypothesis) for premise in CALIBRATION_PREMISES for hypothesis in CALIBRATION_HYPOTHESES]
    sample = checkpoint.encode_pairs(pairs)
    statistics: list[ChannelStatistics] = []

    def record_input(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        statistics.append(ChannelStatistics.from_activations(inputs[0].float()))

    def create_linear(weight: Tensor, bias: Tensor) -> nn.Module:
        # Linear layers are created in the order in which they run.
        return QuantisedLinear(weight, bias, statistics.pop(0))

    hooks = [linear.register_forward_pre_hook(record_input) for linear in reference.linears]
    expected = reference(sample)
    for hook in hooks:
        hook.remove()
    network = PackedEncoder(checkpoint.model, Device("cpu", torch.float32), create_linear).eval()
    errors = network(sample) - expected
    return network, float((errors - errors.roll(1, 1)).square().mean().sqrt())
