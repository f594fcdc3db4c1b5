"""Self-attention over pairs that are concatenated into one token sequence."""

from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.varlen import varlen_attn


class Attention:
    """Created once for a batch, and called by every layer."""

    def __init__(self, lengths: Sequence[int], offsets: Tensor, head_count: int, use_flash: bool) -> None:
        self.head_count, self.max_length, self.use_flash = head_count, max(lengths), use_flash
        self.group_shapes = [(len(list(group)), length) for length, group in groupby(lengths)]
        self.offsets, self.first_indices = offsets.int(), offsets[:-1]

    def __call__(self, projected: Tensor, first_tokens_only: bool) -> Tensor:
        """`projected` holds each token's query, key and value."""
        tokens = projected.view(len(projected), 3, self.head_count, -1)
        attend = self._attend_flash if self.use_flash else self._attend_by_length
        return attend(tokens, first_tokens_only)

    def _attend_flash(self, tokens: Tensor, first_tokens_only: bool) -> Tensor:
        query, key, value = tokens.unbind(1)
        # On H100 and later torch prefers cuDNN, which compiles a graph for each new batch shape.
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            output = varlen_attn(query, key, value, self.offsets, self.offsets, self.max_length, self.max_length)
        assert isinstance(output, Tensor)
        return (output.index_select(0, self.first_indices) if first_tokens_only else output).flatten(1)

    def _attend_by_length(self, tokens: Tensor, first_tokens_only: bool) -> Tensor:
        """Make one call for each group of consecutive pairs of equal length."""
        dtype = tokens.dtype
        if tokens.requires_grad and tokens.is_cpu:
            # The CPU's attention kernel takes three times as long for a backward pass in bf16.
            tokens = tokens.float()
        groups = tokens.split([pair_count * length for pair_count, length in self.group_shapes])
        outputs = []
        for shape, group in zip(self.group_shapes, groups, strict=True):
            query, key, value = group.unflatten(0, shape).permute(2, 0, 3, 1, 4).unbind()
            output = functional.scaled_dot_product_attention(
                query[:, :, :1] if first_tokens_only else query, key, value
            )
            outputs.append(output.transpose(1, 2).flatten(2).flatten(0, 1))
        return torch.cat(outputs).to(dtype)
