"""Frames that are derived from one partition of the corpus, and rebuilt when they are stale, missing or damaged."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import polars as pl

from mediastance.core.storage.corpus import FINGERPRINT_KEY, Partition
from mediastance.core.storage.damage import read_derived_file
from mediastance.core.storage.files import write_atomically


@dataclass(frozen=True)
class PartitionCache:
    directory: Path

    def read(self, partition: Partition, fingerprint: str | None = None) -> pl.DataFrame | None:
        """Return the stored frame, or None if it needs rebuilding. Without `fingerprint`, a stale frame is accepted."""

        def parse(file: IO[bytes]) -> pl.DataFrame | None:
            is_current = fingerprint in {None, pl.read_parquet_metadata(file).get(FINGERPRINT_KEY, "")}
            file.seek(0)
            return pl.read_parquet(file) if is_current else None

        return read_derived_file(self._get_path(partition), parse)

    def read_or_build(self, partition: Partition, fingerprint: str, build: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        # The fingerprint and the rows come from one handle, so runs with different settings need no lock.
        if (rows := self.read(partition, fingerprint)) is None:
            rows = build()
            with write_atomically(self._get_path(partition)) as temporary_path:
                rows.write_parquet(temporary_path, compression_level=1, metadata={FINGERPRINT_KEY: fingerprint})
        return rows

    def _get_path(self, partition: Partition) -> Path:
        return self.directory / partition.source / partition.network / f"{partition.month}.parquet"
