"""Split two networks' sentences into balanced training and test sets that share no day and no sentence."""

import polars as pl

from mediastance.core.near_duplicates import flag_near_duplicates
from mediastance.core.schemas import SENTENCE_KEY
from mediastance.core.shuffling import shuffle_rows
from mediastance.core.storage.digests import compute_digest
from mediastance.tasks.separability.masking import mask_text

TEST_SHARE = 0.25


def split_balanced(
    sentences: pl.DataFrame, names: list[str], max_per_network: int, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return training and test sentences with their `masked_text`, equally many from each network in each period.

    Each day goes to one set, so no transcript is in both, and a day's news cannot be learnt from the other network.
    """
    sentences = shuffle_rows(sentences.with_columns(masked_text=mask_text(names)), SENTENCE_KEY, seed)
    # A sentence that both networks aired identifies neither.
    sentences = sentences.filter(
        pl.col("masked_text") != "",
        pl.col("masked_text").is_first_distinct(),
        pl.col("network").n_unique().over("masked_text") == 1,
    )
    dates = sentences["date"].unique()
    is_test = pl.col("date").is_in(
        [day for day in dates if int(compute_digest(day, seed)[:8], 16) < TEST_SHARE * 16**8]
    )
    max_test_count = round(max_per_network * TEST_SHARE)
    test = _balance_networks(sentences.filter(is_test), max_test_count)
    train = _balance_networks(sentences.filter(~is_test), max_per_network - max_test_count)
    is_leaked = flag_near_duplicates(train["masked_text"].to_list(), test["masked_text"].to_list())
    return _balance_networks(train.filter(~is_leaked), max_per_network), test


def shuffle_networks(sentences: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Permute the networks among the transcripts."""
    transcripts = sentences.unique("transcript", maintain_order=True).select("transcript", "network")
    transcripts = transcripts.with_columns(shuffle_rows(transcripts, ["transcript"], seed)["network"])
    return sentences.drop("network").join(transcripts, on="transcript", maintain_order="left")


def _balance_networks(sentences: pl.DataFrame, max_per_network: int) -> pl.DataFrame:
    indexed = sentences.with_columns(pair_index=pl.int_range(pl.len()).over("period", "network"))
    paired = indexed.filter(pl.len().over("period", "pair_index") == 2)
    # Truncating at the same relative position in every period keeps the periods' proportions.
    relative_position = (pl.col("pair_index") + 0.5) / pl.len().over("period")
    return paired.sort(relative_position, "period", "network").head(2 * max_per_network)
