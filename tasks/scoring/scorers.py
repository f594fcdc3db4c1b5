"""The kinds of scorer. Each names its weights and its stored scores without loading a model."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, Protocol, Self, override

import numpy as np
from numpy.typing import NDArray

from mediastance.core.errors import UserError
from mediastance.core.storage.damage import read_stored_file
from mediastance.core.storage.digests import compute_versioned_digest
from mediastance.core.storage.imported_scores import ImportedScoreStore
from mediastance.core.storage.models import ModelCard, ModelRegistry
from mediastance.core.storage.report_manifest import ScorerRecord
from mediastance.core.storage.scores import ScoreStore
from mediastance.core.storage.students import StudentCard, StudentRegistry
from mediastance.models import ModelError, Pair
from mediastance.models.general import TRAINING_RECORD_FILE, compute_error_shape
from mediastance.models.hub import resolve_revision
lazy from mediastance.models.cascade import Cascade
lazy from mediastance.models.checkpoint import load_checkpoint
lazy from mediastance.models.routing import RoutingRule
lazy from mediastance.models.scorer import Scorer
lazy from mediastance.models.student import list_output_labels

SCORING_VERSION = 1
"""Raise it to discard stored scores."""
GENERAL_NAME = "general"


class PairScorer(Protocol):
    def score_pairs(self, pairs: Sequence[Pair]) -> NDArray[np.float32]: ...


@dataclass(frozen=True)
class ScorerSpec(ABC):
    kind: ClassVar[str]
    """A serialised name, stored in report manifests."""

    location: str
    weights: str
    _: KW_ONLY
    card: ModelCard | None = None
    student: StudentCard | None = None
    error_scale: float = 0.0
    """Of the error in a ratio on unseen claims. It is 0 where that has not been measured."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def description(self) -> str:
        """A noun phrase for the methods paragraph, with any calibration."""

    @property
    def full_scorer(self) -> ScorerSpec:
        """This scorer without its student."""
        return self

    def select_claims(self, claims: list[str]) -> list[str]:
        """Return the claims that get a ratio from this scorer."""
        return claims

    def estimate_ratio_error(self, ratios: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the standard deviation of the scorer's own error in each of `ratios`."""
        return self.error_scale * compute_error_shape(ratios)

    def open_store(self, directory: Path) -> ScoreStore:
        return ScoreStore(directory / compute_versioned_digest(SCORING_VERSION, self.weights))

    def open_students(self, registry: ModelRegistry) -> StudentRegistry:
        return StudentRegistry(registry.root / (self.card.name if self.card else self.weights) / "students")

    def load_model(self) -> PairScorer:
        return load_full_model(self.location, self.weights)

    def to_record(self) -> ScorerRecord:
        return ScorerRecord(kind=self.kind, name=self.title, description=self.description, error_scale=self.error_scale)


@dataclass(frozen=True)
class PretrainedScorer(ScorerSpec):
    """An NLI checkpoint as it is."""

    kind = "pretrained"

    @classmethod
    def from_location(cls, location: str) -> Self:
        return cls(location, resolve_revision(location))

    @property
    @override
    def title(self) -> str:
        return f"{Path(self.location).name}, not fine-tuned"

    @property
    @override
    def description(self) -> str:
        return f"{Path(self.location).name}, without fine-tuning"


@dataclass(frozen=True)
class GeneralScorer(ScorerSpec):
    """A stance model for any claim, which has seen none of the study's labels."""

    kind = "general"
    training_summary: str = ""

    @classmethod
    def from_location(cls, location: str) -> Self:
        path = Path(location) / TRAINING_RECORD_FILE
        record = read_stored_file(path, json.load, "restore it from a backup, or build the model again")
        biases = " and ".join(f"{bias:+.1f} to {label}" for label, bias in record["biases"].items())
        summary = (
            f"{Path(record['base']).name} with adapters trained on {record['labelled_pairs']:,} "
            f"{record['label_origin']} pairs, calibrated by adding log-odds of {biases}"
        )
        return cls(location, resolve_revision(location), error_scale=record["error_scale"], training_summary=summary)

    @property
    @override
    def title(self) -> str:
        return GENERAL_NAME

    @property
    @override
    def description(self) -> str:
        return f"a general stance model ({self.training_summary})"


@dataclass(frozen=True)
class TunedScorer(ScorerSpec):
    """A model that was fine-tuned in the workspace."""

    kind = "tuned"
    card: ModelCard = field(kw_only=True)

    @classmethod
    def from_card(cls, registry: ModelRegistry, card: ModelCard) -> Self:
        return cls(str(registry.root / card.name), card.weights, card=card, error_scale=card.error_scale)

    @property
    @override
    def title(self) -> str:
        return self.card.name

    @property
    @override
    def description(self) -> str:
        text = f"{self.card.general_description or self.card.base}, fine-tuned on {self.card.training_summary}"
        if bias := self.card.training_config.get("neutral_bias"):
            text += f", and calibrated by adding log-odds of {bias:+.1f} to neutral"
        return text

    @override
    def select_claims(self, claims: list[str]) -> list[str]:
        if self.card.general_weights:
            return claims
        return [claim for claim in claims if claim in self.card.hypotheses]


@dataclass(frozen=True)
class CascadeScorer(ScorerSpec):
    """A student, which defers its uncertain pairs to `teacher`."""

    student: StudentCard = field(kw_only=True)
    teacher: ScorerSpec = field(kw_only=True)
    student_location: str = field(kw_only=True)

    @classmethod
    def from_teacher(cls, teacher: ScorerSpec, student: StudentCard, registry: ModelRegistry) -> Self:
        location = str(teacher.open_students(registry).root / student.name)
        return cls(
            teacher.location,
            teacher.weights,
            card=teacher.card,
            student=student,
            error_scale=teacher.error_scale,
            teacher=teacher,
            student_location=location,
        )

    @property
    @override
    def title(self) -> str:
        return f"{self.teacher.title} with student {self.student.name}"

    @property
    @override
    def description(self) -> str:
        return self.teacher.description

    @property
    @override
    def full_scorer(self) -> ScorerSpec:
        return self.teacher

    @override
    def select_claims(self, claims: list[str]) -> list[str]:
        return self.teacher.select_claims(claims)

    @override
    def open_store(self, directory: Path) -> ScoreStore:
        student = self.student.weights, self.student.threshold, self.student.equivalent_threshold
        return ScoreStore(directory / compute_versioned_digest(SCORING_VERSION, self.weights, *student))

    @override
    def load_model(self) -> Cascade:
        card = self.student
        rule = RoutingRule(card.canonical_indices, card.threshold, card.equivalent_threshold)
        student = _load_student(self.student_location, len(card.hypotheses))
        return Cascade(load_full_model(self.location, self.weights), student, list(card.hypotheses), rule)

    @override
    def to_record(self) -> ScorerRecord:
        return self.teacher.to_record()


@dataclass(frozen=True)
class ImportedScorer(ScorerSpec):
    """Another tool's predictions."""

    kind = "imported"

    @classmethod
    def from_store(cls, store: ImportedScoreStore) -> Self:
        return cls(str(store.directory), store.compute_fingerprint())

    @property
    @override
    def title(self) -> str:
        return Path(self.location).name

    @property
    @override
    def description(self) -> str:
        return f"another tool, whose predictions were imported as '{self.title}'"

    @override
    def select_claims(self, claims: list[str]) -> list[str]:
        return ImportedScoreStore(Path(self.location)).select_claims(claims)

    @override
    def open_store(self, directory: Path) -> ScoreStore:
        return ImportedScoreStore(Path(self.location))

    @override
    def load_model(self) -> PairScorer:
        raise UserError(f"Scorer '{self.title}' has only the predictions that were imported")


@dataclass(frozen=True)
class ArchivedScorer(ScorerSpec):
    """The scorer of a frozen archive, which holds its scores but need not hold its weights."""

    record: ScorerRecord = field(kw_only=True)

    @property
    @override
    def title(self) -> str:
        return self.record.name

    @property
    @override
    def description(self) -> str:
        return self.record.description

    @override
    def to_record(self) -> ScorerRecord:
        return self.record


@lru_cache(maxsize=1)
def load_full_model(location: str, weights: str) -> Scorer:
    # A worker's copy of a hub model may be older or newer than the parent's.
    if not Path(location).is_dir() and resolve_revision(location) != weights:
        raise ModelError(f"Model '{location}' is not at revision {weights[:12]} here, as it was where the run started")
    return Scorer(load_checkpoint(location))


@lru_cache(maxsize=1)
def _load_student(location: str, hypothesis_count: int) -> Scorer:
    return Scorer(load_checkpoint(location, list_output_labels(hypothesis_count)))
