"""The sample on which a cascade is verified against its full model."""

import polars as pl

from mediastance.tasks.slicing.random_keys import assign_random_keys

VERIFIED_SHARE = 0.03
# With fewer, the correction would be noisier than the shift that it removes.
MIN_VERIFIED_COUNT = 400


def select_verification_sample(keyword_sentences: pl.DataFrame) -> pl.DataFrame:
    """The sentences that the full model scores too."""
    size = pl.max_horizontal(MIN_VERIFIED_COUNT, VERIFIED_SHARE * pl.col("population"))
    return assign_random_keys(keyword_sentences).filter(pl.col("sample_rank") <= size)
