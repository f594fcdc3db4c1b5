"""Transcripts and what is derived from them, as Parquet files partitioned by source, network and month."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.records import Transcript
from mediastance.core.runtime.progress import ProgressCallback
from mediastance.core.schemas import SENTENCE_SCHEMA, TRANSCRIPT_SCHEMA
from mediastance.core.storage.damage import read_derived_file, read_stored_file
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.files import lock_path, write_atomically
from mediastance.core.storage.history import Change, History
from mediastance.core.storage.spool import CatalogRow, open_spool
from mediastance.core.storage.spool import Partition as Partition

TableName = Literal["transcripts", "sentences"]

SCHEMAS: dict[TableName, pl.Schema] = {
    "transcripts": TRANSCRIPT_SCHEMA,
    "sentences": SENTENCE_SCHEMA,
}
FINGERPRINT_KEY = "stamp"
# A backfill skips the days that the ledger lists as complete.
TRANSCRIPTS_REMEDY = (
    "restore it from a backup, or delete it and import that month again; "
    "to backfill the month instead, delete the corpus's ledger directory too"
)


class DamagedDerivedFileError(UserError):
    """A derived file had an intact footer but damaged rows. It has been deleted, so its step will rebuild it."""


@dataclass(frozen=True)
class CorpusEdit:
    """The transcripts to put into a corpus, and those to take out."""

    incoming: list[CatalogRow] = field(default_factory=list)
    outgoing: dict[CatalogRow, list[str]] = field(default_factory=dict)
    """Each with the digests of the incoming rows that replace it."""


@dataclass(frozen=True)
class Corpus:
    root: Path

    @property
    def history(self) -> History:
        return History(self.root / "history")

    def get_path(self, table: TableName, partition: Partition) -> Path:
        return self.root / table / partition.source / partition.network / f"{partition.month}.parquet"

    def list_partitions(self) -> list[Partition]:
        files = sorted((self.root / "transcripts").glob("*/*/*.parquet"))
        return [Partition(file.parent.parent.name, file.parent.name, file.stem) for file in files]

    def read(self, table: TableName, partition: Partition, columns: list[str] | None = None) -> pl.DataFrame:
        """Return no rows for a missing file, or for a derived file that `read_fingerprint` reports as missing."""
        path = self.get_path(table, partition)
        if table == "transcripts" and path.exists():
            return read_stored_file(path, lambda file: pl.read_parquet(file, columns=columns), TRANSCRIPTS_REMEDY)
        rows = read_derived_file(path, lambda file: pl.read_parquet(file, columns=columns))
        if rows is None and self.read_fingerprint(table, partition):
            path.unlink(missing_ok=True)
            raise DamagedDerivedFileError(
                f"{path} was damaged and has been deleted; run the command again to rebuild it"
            )
        return SCHEMAS[table].to_frame().select(columns or pl.all()) if rows is None else rows

    def read_metadata(self, table: TableName, partition: Partition) -> dict[str, str]:
        """Return the metadata that `write` stored. A missing file has none, and nor has a damaged derived file."""
        path = self.get_path(table, partition)
        if table == "transcripts" and path.exists():
            return read_stored_file(path, pl.read_parquet_metadata, TRANSCRIPTS_REMEDY)
        return read_derived_file(path, pl.read_parquet_metadata) or {}

    def read_fingerprint(self, table: TableName, partition: Partition) -> str:
        """Return a value that changes whenever the rows do. It is empty if the file needs to be built."""
        return self.read_metadata(table, partition).get(FINGERPRINT_KEY, "")

    def write(
        self,
        table: TableName,
        partition: Partition,
        rows: pl.DataFrame,
        fingerprint: str,
        metadata: dict[str, str] | None = None,
    ) -> None:
        with write_atomically(self.get_path(table, partition)) as temporary_path:
            rows.write_parquet(
                temporary_path, compression_level=1, metadata={FINGERPRINT_KEY: fingerprint} | (metadata or {})
            )

    def read_catalog(self, partitions: Iterable[Partition] | None = None) -> pl.DataFrame:
        """Return one row per transcript, without its text."""
        # A crash while a corrected date moves a transcript can leave it in two partitions.
        return self.read_versions(partitions).unique("transcript", keep="first", maintain_order=True)

    def read_versions(self, partitions: Iterable[Partition] | None = None) -> pl.DataFrame:
        """Return every stored row, with the columns of `CatalogRow`."""
        empty = TRANSCRIPT_SCHEMA.to_frame().drop("text")
        partitions = self.list_partitions() if partitions is None else partitions
        return pl.concat([empty, *(self.read("transcripts", partition, empty.columns) for partition in partitions)])

    def add(self, transcripts: Iterable[Transcript]) -> Counter[str]:
        """Store transcripts whose ids identify their broadcasts, as a crawl's do. The last version of an id wins.

        Return the counts of `new`, `revised` and `known` transcripts.
        """
        with open_spool(self.root) as spool:
            rows = [spool.add(transcript) for transcript in transcripts]
            if not rows:
                return Counter()
            latest = {row.transcript: row for row in rows}
            versions = self.read_versions().filter(pl.col("transcript").is_in(list(latest)))
            stored = set(map(CatalogRow._make, versions.iter_rows()))
            edit = CorpusEdit(
                [row for row in latest.values() if row not in stored],
                {row: [latest[row.transcript].digest] for row in stored if row != latest[row.transcript]},
            )
            self.apply_edit(edit, spool.read_frame, lambda: self.history.record_change("crawl", "revised pages"))
        stored_ids = {row.transcript for row in stored}
        counts = Counter("revised" if row.transcript in stored_ids else "new" for row in edit.incoming)
        return counts + Counter(known=len(rows) - len(edit.incoming))

    def apply_edit(
        self,
        edit: CorpusEdit,
        read_incoming: Callable[[list[CatalogRow]], pl.DataFrame],
        get_change: Callable[[], Change],
        on_progress: ProgressCallback = lambda completed, total: None,
    ) -> None:
        """Rewrite each affected partition once. `get_change` is called at most once, when a row is first displaced."""
        incoming: dict[Partition, list[CatalogRow]] = defaultdict(list)
        outgoing: dict[Partition, dict[str, list[str]]] = defaultdict(dict)
        for row in edit.incoming:
            incoming[row.partition].append(row)
        for row, successors in edit.outgoing.items():
            outgoing[row.partition][row.digest] = successors
        get_change_once = cache(get_change)
        completed = 0
        for partition in [*(incoming | outgoing)]:
            self._rewrite(partition, read_incoming(incoming[partition]), outgoing[partition], get_change_once)
            completed += len(incoming[partition])
            on_progress(completed, len(edit.incoming))

    def _rewrite(
        self,
        partition: Partition,
        incoming: pl.DataFrame,
        outgoing: Mapping[str, list[str]],
        get_change: Callable[[], Change],
    ) -> None:
        with lock_path(self.get_path("transcripts", partition)):
            stored = self.read("transcripts", partition).join(incoming.select("digest"), on="digest", how="anti")
            # The test on the id covers a version that another process stored after the edit was planned.
            is_displaced = pl.col("digest").is_in(list(outgoing)) | pl.col("transcript").is_in(
                incoming["transcript"].to_list()
            )
            if len(displaced := stored.filter(is_displaced)):
                successors = pl.Series([outgoing.get(digest, []) for digest in displaced["digest"]], dtype=pl.List(str))
                displaced = displaced.with_columns(successors=successors)
                self.history.save_displaced(get_change().number, "_".join(partition), displaced)
            rows = pl.concat([stored.filter(~is_displaced), incoming]).sort("date", "transcript")
            if len(rows):
                self.write("transcripts", partition, rows, fingerprint=compute_digest(rows["digest"].to_list()))
            else:
                for table in reversed(SCHEMAS):
                    self.get_path(table, partition).unlink(missing_ok=True)
