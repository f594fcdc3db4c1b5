"""The workspace's fine-tuned models. Each is a directory that never changes; one of them is current."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import polars as pl
from pydantic import Field

from mediastance.core.errors import UserError
from mediastance.core.storage.damage import read_stored_file
from mediastance.core.storage.files import lock_path, write_text
from mediastance.core.storage.serialisation import StoredRecord, store_as

CARD_FILE = "card.json"
TRAINING_LABELS_FILE = "labels.parquet"


class ModelCard(StoredRecord):
    name: Annotated[str, store_as("name")]
    """A hash of everything that went into the training."""
    setup: Annotated[str, store_as("setup")]
    """A hash of the base, hypotheses and recipe. Only models that share it compete."""
    weights: Annotated[str, store_as("weights")]
    created_at: Annotated[dt.datetime, store_as("created")]
    base: Annotated[str, store_as("base")]
    base_revision: Annotated[str, store_as("base_revision")]
    hypotheses: Annotated[list[str], store_as("hypotheses")]
    training_config: Annotated[dict[str, int | float], store_as("recipe")]
    device: Annotated[str, store_as("device")]
    seconds: Annotated[float, store_as("seconds")]
    own_label_count: Annotated[int, store_as("own_labels")]
    starter_label_count: Annotated[int, store_as("starter_labels")]
    class_counts: Annotated[dict[str, int], store_as("classes")]
    validation_label_count: Annotated[int, store_as("validation_labels")]
    validation_f1: Annotated[float | None, store_as("validation_f1")]
    general_weights: Annotated[str, store_as("general_weights")] = ""
    """The general model that training continued from. It is empty if training started from the base."""
    general_description: Annotated[str, store_as("general_description")] = ""
    error_scale: Annotated[float, store_as("error_scale")] = 0.0
    is_degenerate: Annotated[bool, store_as("degenerate")] = False

    @property
    def training_summary(self) -> str:
        own = f"{self.own_label_count:,} of the study's own labels"
        starter = f"{self.starter_label_count:,} starter labels, which are invented sentences, model-labelled"
        parts = (own, self.own_label_count), (starter, self.starter_label_count)
        return " and ".join(text for text, count in parts if count)


class RegistryState(StoredRecord):
    current: Annotated[str | None, store_as("current")] = None
    evaluated: Annotated[list[str], store_as("judged")] = Field(default_factory=list)
    """Models that have been compared with the current one."""


@dataclass(frozen=True)
class ModelRegistry:
    root: Path

    def list_cards(self) -> list[ModelCard]:
        paths = self.root.glob(f"[!.]*/{CARD_FILE}")
        cards = (read_stored_file(path, ModelCard.load, _describe_remedy(path)) for path in paths)
        return sorted(cards, key=lambda card: card.created_at)

    def find_card(self, name: str | None) -> ModelCard | None:
        return next((card for card in self.list_cards() if card.name == name), None)

    def read_training_labels(self, card: ModelCard) -> pl.DataFrame:
        """The labels that trained the model or validated it, with `text,hypothesis,label,role,starter`."""
        path = self.root / card.name / TRAINING_LABELS_FILE
        return read_stored_file(path, pl.read_parquet, _describe_remedy(path))

    def read_state(self) -> RegistryState:
        path = self.root / "state.json"
        remedy = "delete it, then choose the current model with `mediastance models --use NAME`"
        return read_stored_file(path, RegistryState.load, remedy) if path.exists() else RegistryState()

    def find_current(self) -> ModelCard | None:
        return self.find_card(self.read_state().current)

    def record_promotion(self, name: str, promoted: bool) -> None:
        if not self.find_card(name):
            raise UserError(f"There is no model '{name}'; `mediastance models` lists them")
        with lock_path(self.root / "state.json"):
            old = self.read_state()
            new = RegistryState(current=name if promoted else old.current, evaluated=sorted({*old.evaluated, name}))
            write_text(self.root / "state.json", new.model_dump_json())

    def clear_current(self) -> None:
        with lock_path(self.root / "state.json"):
            write_text(self.root / "state.json", RegistryState(evaluated=self.read_state().evaluated).model_dump_json())


def _describe_remedy(path: Path) -> str:
    return f"restore it from a backup, or delete {path.parent} and run `mediastance train`"
