"""Train an encoder on SNLI, the way that the paper's base model was made."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import datasets

from mediastance.core.errors import UserError
from mediastance.core.runtime.progress import track_progress
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.files import PartialDirectory, lock_path
from mediastance.core.tables.reading import read_table
from mediastance.models import LABELS
from mediastance.models.config import Example, build_snli_config
from mediastance.models.hub import resolve_revision
lazy from mediastance.models.checkpoint import load_checkpoint
lazy from mediastance.models.scorer import Scorer
lazy from mediastance.models.training import fine_tune

# SNLI's own numbering. Pairs on which its labellers found no majority are marked -1 or "-".
CODES = dict(zip("012", LABELS, strict=True)) | {label: label for label in LABELS}
UNDECIDED = {"-1", "-"}
ALIASES = {"sentence1": "premise", "sentence2": "hypothesis", "gold_label": "label"}
COLUMNS = ["premise", "hypothesis", "label"]
MAX_VALIDATION_PAIRS = 10_000


class SnliPairs(NamedTuple):
    source: str
    train: list[tuple[str, str, str]]
    validation: list[tuple[str, str, str]]


class SnliResult(NamedTuple):
    directory: Path
    base: str
    source: str
    epochs: int
    training_pair_count: int
    validation_pair_count: int
    accuracy: float

    @property
    def summary(self) -> str:
        return (
            f"{self.base}, trained for {self.epochs} epochs on {self.training_pair_count:,} pairs from {self.source}. "
            f"Accuracy is {self.accuracy:.3f} on {self.validation_pair_count:,} other pairs."
        )


def load_pairs(data: str, limit: int | None = None) -> SnliPairs:
    """Without a validation or test split, a tenth of the premises is held out to measure the model."""
    splits = _load_splits(data)
    if "train" not in splits:
        raise UserError(
            f"{data} has no train split, only {', '.join(splits) or 'other files'}; name the file to train on"
        )
    train = _read_labelled_pairs(splits["train"])
    if other := next((name for name in ("validation", "dev", "test") if name in splits), None):
        validation = _read_labelled_pairs(splits[other])
    else:
        validation = [row for row in train if int(compute_digest(row[0]), 16) % 10 == 0]
    held_out = {premise for premise, _, _ in validation}
    train = [row for row in train if row[0] not in held_out]
    if not (train and validation):
        raise UserError(f"{data} has too few labelled pairs")
    return SnliPairs(data, sorted(train, key=compute_digest)[: limit or None], validation[:MAX_VALIDATION_PAIRS])


def train_on_pairs(pairs: SnliPairs, base: str, output_directory: Path, epochs: int) -> SnliResult:
    if epochs < 1:
        raise UserError("Training needs at least one epoch")
    with lock_path(output_directory):
        if output_directory.exists():
            raise UserError(f"{output_directory} already exists; choose a new directory")
        partial = PartialDirectory.create(output_directory)
        state_path = (
            partial.state_directory / f"{compute_digest(resolve_revision(base), epochs, pairs.train)}.safetensors"
        )
        checkpoint = load_checkpoint(base, new_head=LABELS)
        examples = [Example(premise, ((hypothesis, label),)) for premise, hypothesis, label in pairs.train]
        with track_progress("Training on SNLI") as on_progress:
            fine_tune(checkpoint, examples, build_snli_config(len(examples), epochs), state_path, on_progress)
        checkpoint.save(partial.path)
        with track_progress("Validating") as on_progress:
            predicted = Scorer(checkpoint).score_pairs([row[:2] for row in pairs.validation], on_progress).argmax(1)
        accuracy = np.mean(predicted == [LABELS.index(row[2]) for row in pairs.validation])
        counts = len(pairs.train), len(pairs.validation)
        result = SnliResult(output_directory, base, Path(pairs.source).name, epochs, *counts, float(accuracy))
        (partial.path / "README.md").write_text(f"# {output_directory.name}\n\n{result.summary}\n", encoding="utf-8")
        partial.publish()
    return result


def _load_splits(data: str) -> dict[str, Any]:
    path = Path(data)
    if path.is_file():
        return {"train": _read_split(path)}
    datasets.disable_progress_bars()
    if path.is_dir() and not list(path.glob("**/*.parquet")):
        names = "train", "validation", "dev", "test"
        return {
            name: _read_split(file) for name in names for file in sorted(path.iterdir()) if file.stem.endswith(name)
        }
    try:
        return dict(datasets.load_dataset(data))
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load the data set '{data}': {str(error).splitlines()[0]}") from error


def _read_split(path: Path) -> Any:
    table = read_table(path, COLUMNS, ALIASES)
    table.require_all()
    return datasets.Dataset.from_dict({column: [row[column] for row in table.rows] for column in COLUMNS})


def _read_labelled_pairs(split: Any) -> list[tuple[str, str, str]]:
    if missing := set(COLUMNS) - set(split.column_names):
        raise UserError(f"The data set has no column named {', '.join(sorted(missing))}")
    # Where a data set names its classes, the names decide.
    names = getattr(split.features["label"], "names", None)
    codes = {str(code): name.lower() for code, name in enumerate(names)} if names else CODES
    rows = []
    for premise, hypothesis, label in zip(*split.select_columns(COLUMNS).to_dict().values(), strict=True):
        if str(label) not in UNDECIDED:
            if codes.get(str(label).lower()) not in LABELS:
                raise UserError(f"The data set has the label '{label}'; expected 0, 1, 2 or {', '.join(LABELS)}")
            rows.append((premise, hypothesis, codes[str(label).lower()]))
    return rows
