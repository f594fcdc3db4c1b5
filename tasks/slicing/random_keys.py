"""The permanent random order of sentences, from which audits and verification samples are taken."""

import hashlib

import polars as pl

from mediastance.core.schemas import CELL_KEY


def assign_random_keys(keyword_sentences: pl.DataFrame) -> pl.DataFrame:
    """Give each sentence a permanent `random_key`, and by that its `sample_rank` among its cell's `population`."""
    keys = keyword_sentences.select("transcript", "text", pl.int_range(pl.len()).over("transcript", "text")).rows()
    random_keys = pl.Series([hashlib.sha256(repr(key).encode()).hexdigest() for key in keys], dtype=pl.String)
    return keyword_sentences.with_columns(random_key=random_keys).with_columns(
        sample_rank=pl.col("random_key").rank("ordinal").over(CELL_KEY), population=pl.len().over(CELL_KEY)
    )
