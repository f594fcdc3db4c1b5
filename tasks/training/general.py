"""Build a general stance model from a user's table."""

import shutil
from pathlib import Path

from mediastance.core.errors import UserError
from mediastance.core.runtime.progress import track_progress
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.files import PartialDirectory, lock_path
from mediastance.core.tables.reading import read_table
from mediastance.core.text import make_text_key, normalise_whitespace
from mediastance.models import LABELS, Pair
from mediastance.models.calibration import LabelledPair
lazy from mediastance.models.general_training import GeneralTraining

SPLITS = "train", "validation", "test"


def train_general_model(
    path: Path, output_directory: Path, base: str, teacher: str, student: str, is_model_labelled: bool
) -> None:
    """Write the adapters `general/` and `student/` under `output_directory`. A rerun resumes."""
    with lock_path(output_directory):
        if output_directory.exists():
            raise UserError(f"{output_directory} already exists; choose a new directory")
        labelled, unlabelled = _read_pairs(path)
        partial = PartialDirectory.create(output_directory)
        # An interrupted run on other inputs must not be resumed.
        directory = partial.state_directory / compute_digest(labelled, unlabelled, base, teacher, student)
        GeneralTraining(
            train=labelled["train"],
            validation=labelled["validation"],
            test=labelled["test"],
            unlabelled=unlabelled,
            is_model_labelled=is_model_labelled,
            base=base,
            teacher=teacher,
            student=student,
            directory=directory,
            track_progress=track_progress,
        ).run_stages()
        for name in ["general", "student"] if student else ["general"]:
            shutil.copytree(directory / name, partial.path / name, dirs_exist_ok=True)
        partial.publish()


def _read_pairs(path: Path) -> tuple[dict[str, list[LabelledPair]], list[Pair]]:
    table = read_table(path, ["text", "hypothesis", "label", "split"], {"premise": "text"})
    labelled: dict[str, list[LabelledPair]] = {split: [] for split in SPLITS}
    unlabelled = []
    for row in table.rows:
        text, hypothesis, negation = (normalise_whitespace(row[name]) for name in ("text", "hypothesis", "negation"))
        label, split = row["label"].lower(), row["split"].lower() or "train"
        if not (text and hypothesis):
            table.reject(row, "the text or the hypothesis is empty")
        elif split not in SPLITS:
            table.reject(row, f"the split '{split}' is not one of {', '.join(SPLITS)}")
        elif label in LABELS:
            labelled[split].append(LabelledPair(text, hypothesis, label, negation))
        elif label or split != "train":
            table.reject(row, f"the label '{label}' is not one of {', '.join(LABELS)}")
        else:
            unlabelled.append((text, hypothesis))
    table.require_all()
    if not (labelled["train"] and labelled["validation"]):
        raise UserError(f"{path} needs labelled rows with the split 'train', and others with 'validation'")
    trained_claims = {pair.hypothesis for pair in labelled["train"]} | {hypothesis for _, hypothesis in unlabelled}
    trained_keys = set(map(make_text_key, trained_claims))
    for pair in labelled["validation"] + labelled["test"]:
        if make_text_key(pair.hypothesis) in trained_keys:
            raise UserError(f"{path}: '{pair.hypothesis}' is both trained on and held out; split by topic")
    return labelled, unlabelled
