"""The corpus's change log: what each import or removal did, with a copy of every transcript that it displaced."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

import polars as pl
from filelock import FileLock

from mediastance.core.storage.damage import read_stored_file
from mediastance.core.storage.files import lock_path, write_atomically, write_text
from mediastance.core.storage.serialisation import StoredRecord, store_as

type ChangeKind = Literal["import", "removal", "restore", "crawl"]

ENTRY_SCHEMA = pl.Schema({"digest": pl.String, "path": pl.String, "written": pl.Boolean})
"""A transcript of an import, and the file that held it. `written` is false if the corpus already had it."""
RECORD_FILE = "change.json"
ENTRIES_FILE = "entries.parquet"
DISPLACED_DIRECTORY = "displaced"


class Change(StoredRecord):
    number: Annotated[int, store_as("number")]
    kind: Annotated[ChangeKind, store_as("kind")]
    created_at: Annotated[dt.datetime, store_as("created_at")]
    description: Annotated[str, store_as("description")]
    reverts: Annotated[list[int], store_as("reverts")]
    """The numbers of the changes that this one undoes."""


@dataclass(frozen=True)
class History:
    """One directory per change. It is written before the corpus is, so an interrupted change can be undone too."""

    root: Path

    def lock(self) -> FileLock:
        """Return the lock that serialises imports and removals. Crawls do not wait for it."""
        return lock_path(self.root)

    def record_change(
        self, kind: ChangeKind, description: str, entries: pl.DataFrame | None = None, reverts: list[int] | None = None
    ) -> Change:
        self.root.mkdir(parents=True, exist_ok=True)
        with lock_path(self.root / "numbers"):
            number = next(number for number in count(1) if not self._get_directory(number).exists())
            (directory := self._get_directory(number)).mkdir()
        if entries is not None:
            with write_atomically(directory / ENTRIES_FILE) as temporary_path:
                entries.write_parquet(temporary_path)
        now = dt.datetime.now(dt.UTC)
        change = Change(number=number, kind=kind, created_at=now, description=description, reverts=reverts or [])
        write_text(directory / RECORD_FILE, change.model_dump_json(indent=2))
        return change

    def list_changes(self) -> list[Change]:
        paths = self.root.glob(f"*/{RECORD_FILE}")
        changes = (read_stored_file(path, Change.load, _describe_remedy(path.parent)) for path in paths)
        return sorted(changes, key=lambda change: change.number)

    def find_reverted(self) -> set[int]:
        """Return the numbers of the changes that are undone by a change that is itself still in effect."""
        reverted: set[int] = set()
        for change in reversed(self.list_changes()):
            if change.number not in reverted:
                reverted.update(change.reverts)
        return reverted

    def read_entries(self) -> pl.DataFrame:
        """Return the entries of every import, oldest first, with the number of each one's `change`."""
        frames = [ENTRY_SCHEMA.to_frame().with_columns(change=pl.lit(0))]
        for change in self.list_changes():
            if change.kind == "import":
                path = self._get_directory(change.number) / ENTRIES_FILE
                entries = read_stored_file(path, pl.read_parquet, _describe_remedy(path.parent))
                frames.append(entries.with_columns(change=pl.lit(change.number)))
        return pl.concat(frames)

    def save_displaced(self, number: int, name: str, rows: pl.DataFrame) -> None:
        """Keep transcripts that leave the corpus. Their `successors` are the digests of those that replace them."""
        with write_atomically(self._get_directory(number) / DISPLACED_DIRECTORY / f"{name}.parquet") as temporary_path:
            rows.write_parquet(temporary_path)

    def iter_displaced(self, number: int, columns: list[str] | None = None) -> Iterator[pl.DataFrame]:
        for path in sorted((self._get_directory(number) / DISPLACED_DIRECTORY).glob("*.parquet")):
            remedy = "restore it from a backup, or delete it to give up the replaced transcripts in it"
            yield read_stored_file(path, lambda file: pl.read_parquet(file, columns=columns), remedy)

    def _get_directory(self, number: int) -> Path:
        return self.root / f"{number:06}"


def _describe_remedy(directory: Path) -> str:
    return f"restore it from a backup, or delete {directory / RECORD_FILE}, after which that change cannot be undone"
