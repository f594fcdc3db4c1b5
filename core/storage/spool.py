"""Transcripts that wait on disk until they are stored, so that memory stays bounded for any size of input."""

import datetime as dt
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import polars as pl

from mediastance.core.records import Transcript
from mediastance.core.schemas import FEED_KEY, TRANSCRIPT_SCHEMA
from mediastance.core.storage.digests import compute_digest

ID_PREFIX_CHARS = 12
"""The ids of transcripts with the same URL, or with the same text and no URL, share a prefix of this length."""


class Partition(NamedTuple):
    source: str
    network: str
    month: str


class CatalogRow(NamedTuple):
    """A transcript without its text. The fields are the columns of `TRANSCRIPT_SCHEMA`, in order."""

    transcript: str
    source: str
    network: str
    show: str
    show_code: str
    date: dt.date
    url: str
    digest: str

    @property
    def partition(self) -> Partition:
        return Partition(self.source, self.network, self.date.isoformat()[:7])

    def with_variant_id(self) -> CatalogRow:
        """Return the row with an id of its own, for when another broadcast has its URL or its text."""
        return self._replace(transcript=self.transcript[:ID_PREFIX_CHARS] + self.digest[ID_PREFIX_CHARS:])


@dataclass(frozen=True)
class Spool:
    file: IO[bytes]
    spans: dict[str, tuple[int, int]]
    """The offset and size in `file` of each transcript's text, by digest."""

    def add(self, transcript: Transcript) -> CatalogRow:
        digest = compute_digest(transcript.serialise())
        self.add_text(digest, transcript.text)
        names = map(sys.intern, (transcript.source, transcript.network, transcript.show, transcript.show_code))
        source, network, show, show_code = names
        return CatalogRow(transcript.id, source, network, show, show_code, transcript.date, transcript.url, digest)

    def add_text(self, digest: str, text: str) -> None:
        if digest not in self.spans:
            self.spans[digest] = self.file.seek(0, os.SEEK_END), self.file.write(text.encode())

    def read_text(self, digest: str) -> str:
        offset, size = self.spans[digest]
        self.file.seek(offset)
        return self.file.read(size).decode()

    def read_frame(self, rows: Iterable[CatalogRow]) -> pl.DataFrame:
        return pl.DataFrame([(*row, self.read_text(row.digest)) for row in rows], TRANSCRIPT_SCHEMA, orient="row")


@contextmanager
def open_spool(directory: Path) -> Iterator[Spool]:
    # The system's temporary directory is often in memory.
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=directory) as file:
        yield Spool(file, {})


def summarise_rows(rows: Sequence[CatalogRow]) -> pl.DataFrame:
    """Return the number of `transcripts` and `shows`, and the `first` and `last` date, for each source and network."""
    schema = {name: TRANSCRIPT_SCHEMA[name] for name in ("source", "network", "show", "date")}
    frame = pl.DataFrame({name: [getattr(row, name) for row in rows] for name in schema}, schema)
    date, show = pl.col("date"), pl.col("show")
    summary = frame.group_by(FEED_KEY).agg(
        transcripts=pl.len(), shows=show.filter(show != "").n_unique(), first=date.min(), last=date.max()
    )
    return summary.sort(FEED_KEY)
