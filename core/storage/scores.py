"""One scorer's probabilities, keyed by hypothesis and text, in Parquet shards that are never rewritten."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mediastance.core.records import STANCES
from mediastance.core.schemas import PAIR_KEY, SCORE_SCHEMA
from mediastance.core.storage.damage import read_derived_file
from mediastance.core.storage.files import write_atomically


@dataclass(frozen=True)
class ScoreStore:
    directory: Path

    def add(self, scores: pl.DataFrame) -> None:
        with write_atomically(self.directory / f"{time.time_ns()}-{os.getpid()}.parquet") as temporary_path:
            scores.select(SCORE_SCHEMA.names()).cast(SCORE_SCHEMA).write_parquet(temporary_path)

    def attach_scores(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Return `pairs` in order, with a label and probabilities that are null for unscored pairs."""
        # A damaged shard is skipped, so its pairs are scored again.
        shards = (read_derived_file(path, pl.read_parquet) for path in sorted(self.directory.glob("*.parquet")))
        return join_scores(pairs, pl.concat([SCORE_SCHEMA.to_frame(), *(rows for rows in shards if rows is not None)]))


def join_scores(pairs: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    max_probability = pl.max_horizontal(STANCES)
    label = pl.coalesce(pl.when(pl.col(stance) == max_probability).then(pl.lit(stance)) for stance in STANCES)
    # Concurrent runs may both score a pair; the earlier score is kept.
    scores = scores.unique(PAIR_KEY, keep="first").select(*PAIR_KEY, label.alias("label"), *STANCES)
    return pairs.join(scores, on=PAIR_KEY, how="left", maintain_order="left")
