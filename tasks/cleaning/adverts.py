"""Find the adverts in captions, which have no marks for commercial breaks."""

import polars as pl

from mediastance.core.schemas import SENTENCE_KEY

ADVERT = "an advert or replay"
MIN_ADVERT_DAYS = 3
MAX_ADVERT_GAP = 4
"""Recurring sentences this close together are one advert, with whatever was captioned differently between them."""


def find_adverts(occurrences: pl.DataFrame) -> pl.DataFrame:
    """Take the `transcript`, `position`, `date` and `hash` of distinctive sentences. Return the adverts' sentences."""
    recurring_hashes = occurrences.group_by("hash").agg(day_count=pl.col("date").n_unique())
    recurring = occurrences.join(recurring_hashes.filter(pl.col("day_count") >= MIN_ADVERT_DAYS), on="hash", how="semi")
    starts_block = (pl.col("position").diff() > MAX_ADVERT_GAP).fill_null(True)
    return (
        recurring.sort(SENTENCE_KEY)
        .group_by("transcript", block=starts_block.cum_sum())
        .agg(first=pl.col("position").min(), last=pl.col("position").max())
        # One recurring sentence alone is a catchphrase or a quotation, which is spoken anew each time.
        .filter(pl.col("last") > pl.col("first"))
        .select("transcript", position=pl.int_ranges("first", pl.col("last") + 1, dtype=pl.Int32))
        .explode("position")
    )
