"""Probabilities of entailment, neutrality and contradiction for pairs of sentences."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import batched

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mediastance.models import ModelError, Pair, ProgressCallback
from mediastance.models.checkpoint import Checkpoint, EncodedPair
from mediastance.models.device import Device, select_scoring_device
from mediastance.models.fast.packed import PackedEncoder, can_pack
from mediastance.models.fast.quantised import quantise_encoder
from mediastance.models.padded import PaddedEncoder

# On a CPU the activations should stay in cache; a GPU needs enough work to fill it.
BATCH_TOKENS = {"cpu": 1024, "cuda": 32768}
INT8_BATCH_TOKENS = 512
# The next chunk is tokenised while this one is computed.
CHUNK_PAIRS = 2048
# Rounding seldom moves the margin between two logits by more than this. Pairs below it are rescored more precisely.
MIN_MARGINS = {torch.bfloat16: 0.04, torch.float16: 0.01}
INT8_MARGIN_FACTOR = 4
"""The same for int8, in multiples of the model's root mean square error."""


@dataclass
class Stage:
    """The model at one precision."""

    network: nn.Module
    device: Device
    min_margin: float
    batch_tokens: int

    @torch.no_grad()
    def compute_logits(self, encoded: list[EncodedPair]) -> Tensor:
        """Return the logits on the device, without waiting for a GPU to finish."""
        # Ordering ties by content makes the batches, and so the last bits, independent of the order of the input.
        order = sorted(range(len(encoded)), key=lambda row: (len(encoded[row].token_ids), encoded[row].token_ids))
        pending = list(_split_batches([encoded[row] for row in order], self.batch_tokens))[::-1]
        parts = []
        while pending:
            batch = pending.pop()
            try:
                parts.append(self.network(batch))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.batch_tokens = min(self.batch_tokens, sum(len(pair.token_ids) for pair in batch) // 2)
                pending += list(_split_batches(batch, self.batch_tokens))[::-1]
        return torch.cat(parts)[self.device.upload(torch.from_numpy(np.argsort(order)))]


class Scorer:
    def __init__(self, checkpoint: Checkpoint, device: Device | None = None) -> None:
        self.checkpoint = checkpoint
        self.device = device or select_scoring_device()
        self.fastest_device = device or select_scoring_device(prefer_int8=True)
        self._stages: dict[Device, Stage] = {}

    def score_pairs(self, pairs: Sequence[Pair], on_progress: ProgressCallback | None = None) -> NDArray[np.float32]:
        """Return one row of probabilities for each pair, in the order of the checkpoint's labels."""
        return self.compute_logits(pairs, on_progress).softmax(1).numpy()

    def compute_logits(
        self,
        pairs: Sequence[Pair],
        on_progress: ProgressCallback | None = None,
        prefer_int8: bool = False,
        rescore: bool = True,
    ) -> Tensor:
        if not pairs:
            return torch.empty(0, len(self.checkpoint.labels))
        distinct = sorted(set(pairs), key=lambda pair: (len(pair[0]), pair))
        parts = []
        try:
            stage = self.get_stage(self.fastest_device if prefer_int8 else self.device)
            for index, chunk in enumerate(self._encode_chunks(distinct)):
                parts.append(stage.compute_logits(chunk))
                if on_progress:
                    on_progress(index * CHUNK_PAIRS + len(chunk), len(distinct))
            logits = torch.cat(parts).cpu()
            if rescore:
                logits = self._rescore_low_margins(logits, distinct, stage)
        except torch.OutOfMemoryError as error:
            raise ModelError(
                "CUDA out of memory at batch_size=1; free GPU memory or set CUDA_VISIBLE_DEVICES=''"
            ) from error
        if rescore and not logits.isfinite().all():
            raise ModelError("The model's logits are not finite; its weights may be damaged")
        rows = {pair: row for row, pair in enumerate(distinct)}
        return logits[torch.from_numpy(np.fromiter(map(rows.__getitem__, pairs), np.int64))][:, self.checkpoint.columns]

    def get_stage(self, device: Device) -> Stage:
        """Build a stage on first use, since a short run may have nothing to rescore."""
        if device not in self._stages:
            self._stages[device] = self._build_stage(device)
        return self._stages[device]

    def _encode_chunks(self, pairs: Sequence[Pair]) -> Iterator[list[EncodedPair]]:
        # One chunk is prefetched, so memory does not grow with the input.
        with ThreadPoolExecutor(1) as executor:
            previous = None
            for chunk in batched(pairs, CHUNK_PAIRS):
                future = executor.submit(self.checkpoint.encode_pairs, chunk)
                if previous:
                    yield previous.result()
                previous = future
            if previous:
                yield previous.result()

    def _build_stage(self, device: Device) -> Stage:
        model = self.checkpoint.model
        if device.dtype != torch.int8:
            network = PackedEncoder(model, device) if can_pack(model) else PaddedEncoder(self.checkpoint, device)
            return Stage(network.eval(), device, MIN_MARGINS.get(device.dtype, 0), BATCH_TOKENS[device.kind])
        reference = self.get_stage(device.with_higher_precision())
        if not isinstance(reference.network, PackedEncoder):
            return reference
        network, margin_error = quantise_encoder(self.checkpoint, reference.network)
        return Stage(network, device, INT8_MARGIN_FACTOR * margin_error, INT8_BATCH_TOKENS)

    def _rescore_low_margins(self, logits: Tensor, pairs: Sequence[Pair], stage: Stage) -> Tensor:
        best, second = logits.topk(2).values.unbind(1)
        # fp16 can overflow, which gives non-finite logits.
        rows = ((best - second < stage.min_margin) | ~logits.isfinite().all(1)).nonzero()[:, 0].tolist()
        if rows and stage.device.dtype != torch.float32:
            precise, uncertain = self.get_stage(stage.device.with_higher_precision()), [pairs[row] for row in rows]
            rescored = precise.compute_logits(self.checkpoint.encode_pairs(uncertain)).cpu()
            logits[rows] = self._rescore_low_margins(rescored, uncertain, precise)
        return logits


def _split_batches(encoded: list[EncodedPair], max_tokens: int) -> Iterator[list[EncodedPair]]:
    start = token_count = 0
    for index, pair in enumerate(encoded):
        if token_count and token_count + len(pair.token_ids) > max_tokens:
            yield encoded[start:index]
            start, token_count = index, 0
        token_count += len(pair.token_ids)
    yield encoded[start:]
