"""RoBERTa and BERT without padding: a batch is one token sequence, and only attention sees where each pair ends."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mediastance.models.checkpoint import Checkpoint, EncodedPair
from mediastance.models.device import Device
from mediastance.models.fast.attention import Attention
from mediastance.models.fast.linear import FrozenLinear, LoraLinear

MODEL_TYPES = {"roberta", "xlm-roberta", "camembert", "bert"}

type LinearFactory = Callable[[Tensor, Tensor], nn.Module]
"""Creates a linear layer from a weight and a bias."""


class PackedBatch(NamedTuple):
    tokens: Tensor
    """Three rows: token ids, type ids and positions."""
    offsets: Tensor
    """The index of each pair's first token, and then the token count."""
    lengths: list[int]


def can_pack(model: Any) -> bool:
    config = model.config
    position_type = getattr(config, "position_embedding_type", "absolute")
    return config.model_type in MODEL_TYPES and config.hidden_act == "gelu" and position_type == "absolute"


class FrozenLayerNorm(nn.Module):
    def __init__(self, source: nn.LayerNorm, device: Device) -> None:
        super().__init__()
        # The CPU kernel takes fp32 parameters with bf16 input, which avoids a rounding; CUDA's does not.
        dtype = torch.float32 if device.kind == "cpu" else device.dtype
        self.weight, self.bias = (tensor.detach().to(device.kind, dtype) for tensor in (source.weight, source.bias))
        self.eps = source.eps

    def forward(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, self.weight.shape, self.weight, self.bias, self.eps)


class PackedLayer(nn.Module):
    def __init__(self, source: Any, device: Device, create_linear: LinearFactory, dropout: float) -> None:
        super().__init__()
        attention = source.attention
        self.dropout = dropout
        self.source_groups = [
            [attention.self.query, attention.self.key, attention.self.value],
            [attention.output.dense],
            [source.intermediate.dense],
            [source.output.dense],
        ]
        self.linears = nn.ModuleList()
        for group in self.source_groups:
            weight = torch.cat([linear.weight.to(device.kind) for linear in group])
            self.linears.append(create_linear(weight, torch.cat([linear.bias for linear in group])))
        self.attention_norm = FrozenLayerNorm(attention.output.LayerNorm, device)
        self.output_norm = FrozenLayerNorm(source.output.LayerNorm, device)

    def forward(self, x: Tensor, attention: Attention, first_tokens_only: bool) -> Tensor:
        query_key_value, attention_output, intermediate, output = self.linears
        attended = attention(query_key_value(x), first_tokens_only)
        residual = x.index_select(0, attention.first_indices) if first_tokens_only else x
        x = self.attention_norm(self._add_residual(attention_output, attended, residual))
        result: Tensor = self.output_norm(self._add_residual(output, intermediate(x, gelu=True), x))
        return result

    def _add_residual(self, linear: nn.Module, x: Tensor, residual: Tensor) -> Tensor:
        if not self.dropout:
            fused: Tensor = linear(x, residual)
            return fused
        if x.is_cuda:
            return residual + functional.dropout(linear(x), self.dropout)
        # On a CPU, torch's own dropout is slower than this mask.
        mask = (torch.rand(residual.shape) >= self.dropout).to(x.dtype)
        return residual.addcmul(linear(x), mask, value=1 / (1 - self.dropout))


class PackedEncoder(nn.Module):
    """Computes `model`'s logits. With `LoraLinear` layers, those and the head are trainable."""

    def __init__(
        self, model: Any, device: Device, create_linear: LinearFactory | None = None, dropout: float = 0.0
    ) -> None:
        super().__init__()
        config = model.config
        self.device, self.head_count = device, config.num_attention_heads
        self.use_flash = device.has_flash_attention and config.hidden_size // self.head_count % 8 == 0
        create_linear = create_linear or partial(FrozenLinear, device=device)
        is_bert = config.model_type == "bert"
        self.first_position = 0 if is_bert else config.pad_token_id + 1
        self.embeddings = model.base_model.embeddings.requires_grad_(False).to(device.kind)
        head_layers = [model.base_model.pooler, model.classifier] if is_bert else [model.classifier]
        self.head = nn.Sequential(*head_layers).to(device.kind)
        with torch.no_grad():
            self.layers = [
                PackedLayer(layer, device, create_linear, dropout) for layer in model.base_model.encoder.layer
            ]
        self.linears = nn.ModuleList(linear for layer in self.layers for linear in layer.linears)

    def pack_batch(self, batch: Sequence[EncodedPair]) -> PackedBatch:
        lengths = [len(pair.token_ids) for pair in batch]
        offsets = np.cumsum([0, *lengths])
        tokens = np.zeros((3, offsets[-1]), dtype=np.int64)
        tokens[0] = np.fromiter(chain.from_iterable(pair.token_ids for pair in batch), np.int64)
        if batch[0].type_ids:
            tokens[1] = np.fromiter(chain.from_iterable(pair.type_ids or [] for pair in batch), np.int64)
        tokens[2] = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths) + self.first_position
        upload = self.device.upload
        return PackedBatch(upload(torch.from_numpy(tokens)), upload(torch.from_numpy(offsets)), lengths)

    def forward(self, batch: Sequence[EncodedPair]) -> Tensor:
        """Fastest when pairs of equal length are adjacent."""
        tokens, offsets, lengths = self.pack_batch(batch)
        attention = Attention(lengths, offsets, self.head_count, self.use_flash)
        x = self.embeddings(*tokens[:, None])[0].to(self.device.dtype)
        for layer in self.layers:
            # The head reads only each pair's first token, so the last layer computes no other.
            x = layer(x, attention, first_tokens_only=layer is self.layers[-1])
        logits: Tensor = self.head(x.float()[:, None])
        return logits

    def merge_into(self, checkpoint: Checkpoint) -> None:
        """Add the trained updates to the source model, and record them in the checkpoint's adapter."""
        names = {parameter: name for name, parameter in checkpoint.model.named_parameters()}
        groups = (group for layer in self.layers for group in layer.source_groups)
        for linear, group in zip(self.linears, groups, strict=True):
            assert isinstance(linear, LoraLinear)
            for source, up in zip(group, linear.up.chunk(len(group)), strict=True):
                checkpoint.adapter.add_update(checkpoint.model, names[source.weight], up, linear.down)
        checkpoint.adapter.replaced.update(names[parameter] for parameter in self.head.parameters())
