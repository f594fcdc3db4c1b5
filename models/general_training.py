"""Building the general stance model and its student from a table of pairs.

A teacher learns the labels, and labels many more pairs. The general model's adapters learn from both, and the student's
adapters learn the general model's logits. Each stage stores its result, so a rerun resumes.
"""

import json
import random
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from mediastance.models import LABELS, Pair, ProgressCallback
from mediastance.models.calibration import LabelledPair, choose_biases, measure_error_scale
from mediastance.models.checkpoint import Checkpoint, load_checkpoint
from mediastance.models.config import RECIPES, Example, TrainingConfig
from mediastance.models.general import TRAINING_HASHES_FILE, TRAINING_RECORD_FILE, hash_sentences, is_general_model
from mediastance.models.hub import is_adapter
from mediastance.models.optimiser import TrainingRow, run_optimiser
from mediastance.models.routing import Logits
from mediastance.models.scorer import Scorer
from mediastance.models.training import compute_cross_entropy, fine_tune, shuffle_into_batches

TEACHER_CONFIG = replace(RECIPES["plain"], epochs=2, batch_size=128, averaged_share=0.3, label_smoothing=0.02)
GENERAL_CONFIG = TrainingConfig(epochs=2, batch_size=128, adapter_learning_rate=8e-4, averaged_share=0.2, dropout=0.05)
STUDENT_CONFIG = TrainingConfig(
    epochs=3, batch_size=512, rank=80, adapter_learning_rate=6e-4, averaged_share=0, dropout=0
)
MAX_TEACHER_PAIRS = 600_000
# Most pairs are plainly neutral and teach little, so only a share of those is kept.
EASY_NEUTRAL_PROBABILITY = 0.975
EASY_NEUTRAL_SHARE = 0.25
# The teacher's share in the target of a labelled pair; the label has the rest.
TEACHER_WEIGHT = 0.5
STUDENT_TEMPERATURE = 2.0


@dataclass(frozen=True)
class GeneralTraining:
    train: Sequence[LabelledPair]
    validation: Sequence[LabelledPair]
    """Pairs on other topics than `train`. They set the biases."""
    test: Sequence[LabelledPair]
    """Pairs on further topics. With `validation` they measure the error in a ratio."""
    unlabelled: Sequence[Pair]
    is_model_labelled: bool
    base: str
    teacher: str
    """If empty, the general model learns from the labels alone."""
    student: str
    """If empty, no student is trained."""
    directory: Path
    track_progress: Callable[[str], AbstractContextManager[ProgressCallback]]

    def run_stages(self) -> None:
        (self.directory / "state").mkdir(parents=True, exist_ok=True)
        if not is_adapter(str(self.directory / "state" / "uncalibrated")):
            self.train_general(
                self._load_or_compute("teacher-logits", self.compute_teacher_logits) if self.teacher else None
            )
        if not is_general_model(str(self.directory / "general")):
            self.calibrate_general()
        if self.student and not is_adapter(str(self.directory / "student")):
            self.train_student(self._load_or_compute("general-logits", self.compute_general_logits))

    @cached_property
    def labelled(self) -> list[LabelledPair]:
        """The training pairs, and each one that takes a side again under its negation."""
        return [*self.train, *(pair.negate() for pair in self.train if pair.negation and pair.label != "neutral")]

    @cached_property
    def pairs(self) -> list[Pair]:
        """The labelled pairs, and then the unlabelled ones in a seeded order."""
        shuffled = random.Random(0).sample(self.unlabelled, len(self.unlabelled))
        return [*((pair.premise, pair.hypothesis) for pair in self.labelled), *shuffled]

    def train_teacher(self) -> Checkpoint:
        checkpoint, examples = load_checkpoint(self.teacher), []
        for pair in self.train:
            # The hypothesis as labelled is drawn twice as often as its negation.
            variants = [pair, pair, pair.negate()] if pair.negation else [pair]
            labels = tuple((variant.hypothesis, variant.label) for variant in variants)
            examples.append(Example(pair.premise, labels, is_background=pair.label == "neutral"))
        with self.track_progress("Training the teacher") as on_progress:
            fine_tune(checkpoint, examples, TEACHER_CONFIG, self._get_state_path("teacher"), on_progress)
        return checkpoint

    def compute_teacher_logits(self, teacher: Checkpoint | None = None) -> Tensor:
        scorer, pairs = Scorer(teacher or self.train_teacher()), self.pairs[: len(self.labelled) + MAX_TEACHER_PAIRS]
        with self.track_progress("Scoring with the teacher") as on_progress:
            return scorer.compute_logits(pairs, on_progress, rescore=False)

    def train_general(self, teacher_logits: Tensor | None) -> None:
        labels = torch.eye(len(LABELS))[[LABELS.index(pair.label) for pair in self.labelled]]
        if teacher_logits is None:
            # Without a teacher every neutral pair counts as easy, so those that are drawn get more weight.
            targets = labels * torch.tensor([1, EASY_NEUTRAL_SHARE**-0.5, 1])
        else:
            targets = teacher_logits.softmax(1)
            targets[: len(labels)] = labels.lerp(targets[: len(labels)], TEACHER_WEIGHT)
        checkpoint = load_checkpoint(self.base)
        batches = self._draw_batches(targets, targets[:, 1], GENERAL_CONFIG)
        with self.track_progress("Training the general model") as on_progress:
            state_path = self._get_state_path("general")
            run_optimiser(checkpoint, batches, compute_cross_entropy, GENERAL_CONFIG, state_path, on_progress)
        checkpoint.save_adapter(self.directory / "state" / "uncalibrated")

    def calibrate_general(self) -> None:
        checkpoint = load_checkpoint(str(self.directory / "state" / "uncalibrated"))
        pairs = [*self.validation, *self.test]
        with self.track_progress("Calibrating") as on_progress:
            logits = (
                Scorer(checkpoint)
                .compute_logits([(pair.premise, pair.hypothesis) for pair in pairs], on_progress)
                .numpy()
            )
        self.save_general(checkpoint, logits)

    def save_general(self, checkpoint: Checkpoint, held_out_logits: Logits) -> None:
        biases = choose_biases(held_out_logits[: len(self.validation)], self.validation)
        for label, bias in biases.items():
            checkpoint.add_bias(label, bias)
        calibrated = held_out_logits + np.array([biases.get(label, 0) for label in LABELS], dtype=np.float32)
        record = {
            "base": self.base,
            "teacher": self.teacher,
            "labelled_pairs": len(self.train),
            "label_origin": "model-labelled" if self.is_model_labelled else "labelled",
            "unlabelled_pairs": min(len(self.unlabelled), MAX_TEACHER_PAIRS) if self.teacher else 0,
            "biases": biases,
            "error_scale": measure_error_scale(calibrated, [*self.validation, *self.test]),
        }
        directory = self.directory / "general"
        checkpoint.save_adapter(directory)
        np.save(directory / TRAINING_HASHES_FILE, np.unique(hash_sentences({pair.premise for pair in self.train})))
        (directory / TRAINING_RECORD_FILE).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")

    def compute_general_logits(self) -> Tensor:
        scorer = Scorer(load_checkpoint(str(self.directory / "general")))
        with self.track_progress("Scoring with the general model") as on_progress:
            return scorer.compute_logits(self.pairs, on_progress, rescore=False)

    def train_student(self, general_logits: Tensor) -> None:
        checkpoint = load_checkpoint(self.student)
        targets = (general_logits / STUDENT_TEMPERATURE).softmax(1)
        batches = self._draw_batches(targets, general_logits.softmax(1)[:, 1], STUDENT_CONFIG)
        with self.track_progress("Training the student") as on_progress:
            state_path = self._get_state_path("student")
            run_optimiser(checkpoint, batches, _compute_student_loss, STUDENT_CONFIG, state_path, on_progress)
        checkpoint.save_adapter(self.directory / "student")

    def _draw_batches(self, targets: Tensor, neutral: Tensor, config: TrainingConfig) -> list[Sequence[TrainingRow]]:
        rng, batches = random.Random(config.seed), []
        rows = [TrainingRow(*pair, target) for pair, target in zip(self.pairs, targets.tolist(), strict=False)]
        # A comparison with NaN is false, so pairs that overflowed in fp16 are in neither list.
        hard = [rows[index] for index in (neutral < EASY_NEUTRAL_PROBABILITY).nonzero()[:, 0].tolist()]
        easy = [rows[index] for index in (neutral >= EASY_NEUTRAL_PROBABILITY).nonzero()[:, 0].tolist()]
        for _ in range(config.epochs):
            epoch = hard + rng.sample(easy, int(EASY_NEUTRAL_SHARE * len(easy)))
            batches += shuffle_into_batches(epoch, config.batch_size, rng)
        return batches

    def _load_or_compute(self, name: str, compute: Callable[[], Tensor]) -> Tensor:
        path = self._get_state_path(name)
        if not path.exists():
            save_file({"logits": compute().contiguous()}, temporary_path := path.with_suffix(".tmp"))
            temporary_path.replace(path)
        return load_file(path)["logits"]

    def _get_state_path(self, name: str) -> Path:
        return self.directory / "state" / f"{name}.safetensors"


def _compute_student_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return compute_cross_entropy(logits / STUDENT_TEMPERATURE, targets)
