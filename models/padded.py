"""Any architecture, through its stock transformers implementation."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from mediastance.models.checkpoint import Checkpoint, EncodedPair
from mediastance.models.device import Device


class PaddedEncoder(nn.Module):
    def __init__(self, checkpoint: Checkpoint, device: Device) -> None:
        super().__init__()
        self.model = checkpoint.model.to(device.kind)
        self.tokenizer = checkpoint.tokenizer
        self.device = device

    def forward(self, batch: Sequence[EncodedPair]) -> Tensor:
        # `tokenizer.pad` takes longer than a GPU's forward pass.
        lengths = np.array([len(pair.token_ids) for pair in batch])
        positions = np.arange(lengths.max())
        mask = (positions[::-1] if self.tokenizer.padding_side == "left" else positions) < lengths[:, None]
        arrays = {"attention_mask": mask, "input_ids": np.full(mask.shape, self.tokenizer.pad_token_id)}
        arrays["input_ids"][mask] = list(chain.from_iterable(pair.token_ids for pair in batch))
        if batch[0].type_ids:
            arrays["token_type_ids"] = np.full(mask.shape, self.tokenizer.pad_token_type_id)
            arrays["token_type_ids"][mask] = list(chain.from_iterable(pair.type_ids or [] for pair in batch))
        inputs = {name: self.device.upload(torch.from_numpy(array).long()) for name, array in arrays.items()}
        with self.device.autocast():
            logits: Tensor = self.model(**inputs).logits
        return logits.float()
