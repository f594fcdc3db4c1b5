"""A transformers checkpoint, with its label order and its encoding of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from mediastance.models import LABELS, ModelError, Pair
from mediastance.models.adapters import Adapter
from mediastance.models.hub import PINNED_REVISIONS, is_adapter, resolve_revision

MAX_TOKENS = 256
MAX_HYPOTHESIS_TOKENS = 128


class EncodedPair(NamedTuple):
    token_ids: list[int]
    type_ids: list[int] | None


@dataclass(frozen=True)
class Checkpoint:
    model: Any
    tokenizer: Any
    labels: tuple[str, ...]
    columns: list[int]
    """The model's output column for each of `labels`."""
    adapter: Adapter
    """The low-rank updates that have been merged into `model`."""

    def encode_pairs(self, pairs: Sequence[Pair]) -> list[EncodedPair]:
        if not pairs:
            return []
        premises, hypotheses = map(list, zip(*pairs, strict=True))
        for hypothesis in set(hypotheses):
            # A text has at most about one token for each byte, so short ones need no tokenising.
            is_long = len(hypothesis.encode()) >= MAX_HYPOTHESIS_TOKENS
            if is_long and len(self.tokenizer.tokenize(hypothesis)) > MAX_HYPOTHESIS_TOKENS:
                raise ModelError(f"The hypothesis '{hypothesis[:40]}...' is over {MAX_HYPOTHESIS_TOKENS} tokens")
        # A classifier of single sentences has empty hypotheses.
        texts = (premises, hypotheses) if any(hypotheses) else (premises,)
        batch = self.tokenizer(*texts, truncation="only_first", max_length=MAX_TOKENS, return_attention_mask=False)
        return list(map(EncodedPair, batch["input_ids"], batch.get("token_type_ids", [None] * len(pairs))))

    @property
    def output_layer(self) -> torch.nn.Linear:
        layers = [module for module in self.model.modules() if isinstance(module, torch.nn.Linear)]
        return [layer for layer in layers if layer.out_features == len(self.labels)][-1]

    @torch.no_grad()
    def add_bias(self, label: str, log_odds: float) -> None:
        """Shift the output layer, so that the saved checkpoint gives the same answers in any program."""
        self.output_layer.bias[self.columns[self.labels.index(label)]] += log_odds

    def save(self, directory: Path) -> None:
        self.model.save_pretrained(directory)
        self.tokenizer.save_pretrained(directory)

    def save_adapter(self, directory: Path) -> None:
        self.adapter.save(self.model, directory)


def load_checkpoint(location: str, new_head: tuple[str, ...] = (), revision: str | None = None) -> Checkpoint:
    """Load a three-way NLI model or an adapter on one, or any encoder that is to learn the labels in `new_head`."""
    if is_adapter(location):
        adapter, tensors = Adapter.read(Path(location))
        checkpoint = load_checkpoint(adapter.base, revision=adapter.revision)
        if checkpoint.adapter.revision != adapter.revision:
            raise ModelError(f"Model '{location}' is an adapter on '{adapter.base}', whose files have changed")
        checkpoint.adapter.apply(checkpoint.model, tensors)
        return checkpoint
    if Path(location).is_dir() or not revision:
        revision = resolve_revision(location)
    try:
        return _load_pretrained(location, revision, new_head)
    except (OSError, ValueError, SafetensorError) as error:
        raise ModelError(f"Cannot load model '{location}': {str(error).splitlines()[0]}") from error


def count_encoder_weights(location: str) -> int:
    """Return the approximate number of weights outside the embeddings, to which the cost of a pair is proportional."""
    revision = PINNED_REVISIONS.get(location)
    if is_adapter(location):
        adapter, _ = Adapter.read(Path(location))
        location, revision = adapter.base, adapter.revision
    config = AutoConfig.from_pretrained(location, revision=revision, trust_remote_code=False)
    return int(12 * config.num_hidden_layers * config.hidden_size**2)


def _load_pretrained(location: str, revision: str, new_head: tuple[str, ...]) -> Checkpoint:
    labels = new_head or LABELS
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    config = AutoConfig.from_pretrained(location, **options)
    if new_head and _find_columns(config, labels) is None:
        config.id2label = dict(enumerate(labels))
        config.label2id = {label: column for column, label in enumerate(labels)}
    columns = _find_columns(config, labels)
    if columns is None:
        found = ", ".join(map(str, config.id2label.values()))
        raise ModelError(
            f"Model '{location}' is not three-way NLI: its labels are {found}, not {', '.join(LABELS)}. "
            f"Set `model` in study.toml, or --model, to one that is, such as {next(iter(PINNED_REVISIONS))}"
        )
    # A new head's random weights are part of the result.
    torch.manual_seed(0)
    # Safetensors only: a pickle can run code, and a config can name one as its weights.
    vars(config).pop("transformers_weights", None)
    model, loading_info = AutoModelForSequenceClassification.from_pretrained(
        location,
        config=config,
        dtype=torch.float32,
        use_safetensors=True,
        ignore_mismatched_sizes=bool(new_head),
        output_loading_info=True,
        **options,
    )
    # A "</s>" in a transcript is text, not a separator token.
    tokenizer = AutoTokenizer.from_pretrained(location, split_special_tokens=True, **options)
    if loading_info["missing_keys"] and not new_head:
        raise ModelError(f"Model '{location}' lacks weights, such as {min(loading_info['missing_keys'])}")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ModelError(f"Model '{location}' lacks its tokenizer files")
    return Checkpoint(model.eval(), tokenizer, labels, columns, Adapter(location, revision))


def _find_columns(config: Any, labels: tuple[str, ...]) -> list[int] | None:
    columns = {str(label).lower(): int(column) for column, label in config.id2label.items()}
    return [columns[label] for label in labels] if columns.keys() == set(labels) else None
