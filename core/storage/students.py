"""The students of one fine-tuned model. Each is a directory that never changes; the last one distilled is current."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict

from mediastance.core.storage.damage import read_stored_file
from mediastance.core.storage.files import write_text
from mediastance.core.storage.models import CARD_FILE
from mediastance.core.storage.serialisation import StoredRecord, store_as


class StudentCard(StoredRecord):
    model_config = ConfigDict(frozen=True)

    name: Annotated[str, store_as("name")]
    """A hash of everything that went into the distilling."""
    weights: Annotated[str, store_as("weights")]
    base: Annotated[str, store_as("base")]
    hypotheses: Annotated[tuple[str, ...], store_as("hypotheses")]
    canonical_indices: Annotated[tuple[int, ...], store_as("leads")]
    threshold: Annotated[float, store_as("threshold")]
    equivalent_threshold: Annotated[float, store_as("following")]
    training_sentence_count: Annotated[int, store_as("sentences")]
    held_out_count: Annotated[int, store_as("held_out")]
    deferral_rate: Annotated[float, store_as("passed_on")]
    """This and `disagreement_rate` are shares of the held-out pairs."""
    disagreement_rate: Annotated[float, store_as("changed")]
    seconds: Annotated[float, store_as("seconds")]

    @property
    def summary(self) -> str:
        return (
            f"Student {self.name}, from {self.base}, was trained on {self.training_sentence_count:,} sentences. "
            f"On {self.held_out_count:,} others it defers {self.deferral_rate:.0%} of pairs, "
            f"and {1 - self.disagreement_rate:.1%} of labels are the full model's."
        )


@dataclass(frozen=True)
class StudentRegistry:
    root: Path

    def find_card(self, name: str) -> StudentCard | None:
        path = self.root / name / CARD_FILE
        remedy = f"delete {path.parent} and run `mediastance distil`"
        return read_stored_file(path, StudentCard.load, remedy) if path.exists() else None

    def find_current(self) -> StudentCard | None:
        path = self.root / "current"
        return self.find_card(path.read_text().strip()) if path.exists() else None

    def set_current(self, student: StudentCard) -> None:
        write_text(self.root / "current", student.name)
