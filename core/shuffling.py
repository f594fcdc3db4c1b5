"""Random orders that depend only on content and a seed, and on no library's random number generator."""

import hashlib
from collections.abc import Sequence

import polars as pl


def hash_rows(rows: pl.DataFrame, key_columns: Sequence[str], seed: int = 0) -> pl.Series:
    """Return a uniform number in [0, 1) for each row, determined by its `key_columns` and `seed`."""
    keys = rows.select(pl.concat_str(pl.col(key_columns).cast(pl.String).fill_null(""), separator="\x1f")).to_series()
    digests = (hashlib.sha256(f"{seed}\x1f{key}".encode()).digest() for key in keys)
    return pl.Series([int.from_bytes(digest[:6]) / 2**48 for digest in digests], dtype=pl.Float64)


def shuffle_rows(rows: pl.DataFrame, key_columns: Sequence[str], seed: int = 0) -> pl.DataFrame:
    """Sort `rows` by `hash_rows`. Rows with equal keys keep their relative order."""
    return rows.sort(hash_rows(rows, key_columns, seed), maintain_order=True)
