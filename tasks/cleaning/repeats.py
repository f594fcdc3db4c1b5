"""Mark the sentences that are in the corpus more often than they were spoken.

The marks depend only on the corpus's content, so the order of arrival cannot matter.
"""

from collections import Counter
from collections.abc import Collection
from functools import cache, lru_cache, partial

import polars as pl

from mediastance.core.schemas import SENTENCE_KEY
from mediastance.core.storage.corpus import Corpus, Partition
from mediastance.core.storage.digests import compute_digest
from mediastance.core.text import make_text_key_column
from mediastance.tasks.cleaning.adverts import ADVERT, find_adverts
from mediastance.tasks.cleaning.cache import PartitionCache
from mediastance.tasks.cleaning.passages import RERUN, Airing, find_repeated_positions
from mediastance.tasks.cleaning.versions import get_repeats_fingerprint

MIN_DISTINCTIVE_LETTERS = 30
"""Shorter sentences recur by chance, so they are no evidence of a repeat."""
LOOKBACK_MONTHS = 12
MARK_SCHEMA = pl.Schema({"transcript": pl.String, "position": pl.Int32, "reason": pl.String, "original": pl.String})
"""`original` is the earlier transcript. It is null for an advert."""


class RepeatIndex:
    """The corpus stores the marks for all its shows. A study recomputes those whose original it does not select."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._partitions = set(corpus.list_partitions())
        self._read_sentence_fingerprint = cache(partial(corpus.read_fingerprint, "sentences"))
        self._read_hashes = lru_cache(LOOKBACK_MONTHS + 2)(self._load_hashes)
        self._read_occurrences = lru_cache(LOOKBACK_MONTHS + 2)(self._load_occurrences)
        self._read_passages = lru_cache(3)(self._load_passages)

    def compute_fingerprint(self, partition: Partition, excluded: Collection[str] = frozenset()) -> str:
        """Return a value that changes whenever the partition's sentences or the result of `read_marks` do."""
        fingerprint = self._digest_months(partition, -LOOKBACK_MONTHS - 1, int(partition.source == "captions"))
        if not (excluded and self._find_excluded_originals(partition, excluded)):
            return fingerprint
        catalog = self._corpus.read_catalog(self._list_months(partition, -LOOKBACK_MONTHS, 0))
        return compute_digest(
            fingerprint, [transcript for transcript in catalog["transcript"] if transcript in excluded]
        )

    def read_marks(self, partition: Partition, excluded: Collection[str] = frozenset()) -> pl.DataFrame:
        """Return the sentences of `partition` that do not count if the transcripts in `excluded` are ignored."""
        marks = self._read_passages(partition)
        if originals := self._find_excluded_originals(partition, excluded):
            affected = marks.filter(pl.col("original").is_in(originals))["transcript"].unique().to_list()
            recomputed = self._find_passages(partition, affected, list(excluded))
            marks = pl.concat([marks.filter(~pl.col("transcript").is_in(affected)), recomputed])
        if partition.source == "captions":
            adverts = _open_cache(self._corpus, "adverts").read_or_build(
                partition, self.compute_fingerprint(partition), partial(self._find_adverts, partition)
            )
            marks = pl.concat([adverts, marks]).unique(SENTENCE_KEY, keep="first")
        return marks

    def _find_excluded_originals(self, partition: Partition, excluded: Collection[str]) -> list[str]:
        return [original for original in self._read_passages(partition)["original"].unique() if original in excluded]

    def _list_months(self, partition: Partition, first_offset: int, last_offset: int) -> list[Partition]:
        """Return the feed's existing partitions, from `first_offset` to `last_offset` months after `partition`."""
        year, month = map(int, partition.month.split("-"))
        indices = (12 * year + month - 1 + offset for offset in range(first_offset, last_offset + 1))
        months = (partition._replace(month=f"{index // 12}-{index % 12 + 1:02}") for index in indices)
        return [month for month in months if month in self._partitions]

    def _digest_months(self, partition: Partition, first_offset: int, last_offset: int) -> str:
        months = self._list_months(partition, first_offset, last_offset)
        return compute_digest(get_repeats_fingerprint(), list(map(self._read_sentence_fingerprint, months)))

    def _load_hashes(self, partition: Partition) -> pl.DataFrame:
        """Return a row for each transcript, in order of airing, with the `hashes` of its sentences."""

        def build() -> pl.DataFrame:
            is_distinctive = pl.col("key").str.len_bytes() >= MIN_DISTINCTIVE_LETTERS
            return (
                self._corpus.read("sentences", partition, ["transcript", "text"])
                .select("transcript", key=make_text_key_column())
                .select("transcript", hashes=pl.col("key").hash() // 2 * 2 + is_distinctive.cast(pl.UInt64))
                .group_by("transcript")
                .agg("hashes")
                .join(self._corpus.read_catalog([partition]).select("transcript", "date", "url"), on="transcript")
                # Within a day, a transcript with a URL comes first. For captions the URL holds the hour.
                .sort("date", pl.col("url") == "", "url", "transcript")
                .drop("url")
            )

        # Polars may change its hash function between releases.
        fingerprint = compute_digest(self._digest_months(partition, 0, 0), pl.__version__)
        return _open_cache(self._corpus, "hashes").read_or_build(partition, fingerprint, build)

    def _load_occurrences(self, partition: Partition) -> pl.DataFrame:
        """Return the distinctive sentences, each with its transcript's `row` in the frame of hashes."""
        positions = pl.int_ranges(pl.col("hashes").list.len(), dtype=pl.Int32)
        rows = self._read_hashes(partition).with_row_index("row").select("row", position=positions, hash="hashes")
        return rows.explode("position", "hash").filter(pl.col("hash") % 2 == 1)

    def _load_passages(self, partition: Partition) -> pl.DataFrame:
        fingerprint = self._digest_months(partition, -LOOKBACK_MONTHS, 0)
        build = partial(self._find_passages, partition)
        return _open_cache(self._corpus, "repeats").read_or_build(partition, fingerprint, build)

    def _find_passages(
        self, partition: Partition, targets: list[str] | None = None, excluded: list[str] | None = None
    ) -> pl.DataFrame:
        """Mark the repeats in `targets`, by default all of `partition`, of any transcript that is not `excluded`."""
        months = self._list_months(partition, -LOOKBACK_MONTHS, 0)
        transcripts = pl.concat(self._read_hashes(month).with_columns(month=pl.lit(month.month)) for month in months)
        rows = transcripts.with_row_index("row").filter(~pl.col("transcript").is_in(excluded or []))
        target_rows = rows.filter(month=partition.month)
        if targets is not None:
            target_rows = target_rows.filter(pl.col("transcript").is_in(targets))
        occurrences, offset = [], 0
        for month in months:
            occurrences.append(self._read_occurrences(month).with_columns(pl.col("row") + offset))
            offset += len(self._read_hashes(month))

        seeds = _find_seeds(occurrences, rows.select("row", "date"), target_rows["row"])
        seeded = transcripts["transcript"].gather(pl.concat([seeds["row"], seeds["other_row"]]).unique())

        @cache
        def read_month_texts(month: str) -> dict[str, pl.Series]:
            """Each month is read once, and only the transcripts that share sentences stay in memory."""
            sentences = self._corpus.read("sentences", partition._replace(month=month), ["transcript", "text"])
            texts = sentences.filter(pl.col("transcript").is_in(seeded.implode())).group_by("transcript").agg("text")
            return dict(zip(texts["transcript"], texts["text"], strict=True))

        @lru_cache(256)
        def load_airing(row: int) -> tuple[str, Airing]:
            transcript, hashes, date, month = transcripts.row(row)
            return transcript, Airing(date, hashes, lambda: list(read_month_texts(month).get(transcript, [])))

        marks: dict[tuple[str, int], tuple[str, str]] = {}
        for row, other_row, positions, other_positions in seeds.iter_rows():
            (transcript, later), (original, earlier) = load_airing(row), load_airing(other_row)
            # After a crash one transcript can be in two partitions, and it is no rerun of itself.
            if transcript == original and row != other_row:
                continue
            matches = zip(positions, other_positions, strict=True)
            unmarked = [match for match in matches if (transcript, match[0]) not in marks]
            for position, reason in find_repeated_positions(later, earlier, unmarked):
                marks.setdefault((transcript, position), (reason, original))
        return pl.DataFrame([(*key, *value) for key, value in marks.items()], MARK_SCHEMA, orient="row")

    def _find_adverts(self, partition: Partition) -> pl.DataFrame:
        # A show that is rerun on three days is no advert, so reruns are not evidence.
        occurrences = pl.concat(
            self._read_hashes(month)
            .select("transcript", "date")
            .with_row_index("row")
            .join(self._read_occurrences(month), on="row")
            .join(self._read_passages(month).filter(reason=RERUN), on=SENTENCE_KEY, how="anti")
            for month in self._list_months(partition, -1, 1)
        )
        adverts = find_adverts(occurrences).join(self._read_hashes(partition), on="transcript", how="semi")
        return adverts.with_columns(reason=pl.lit(ADVERT), original=None).cast(MARK_SCHEMA)


def mark_repeats(corpus: Corpus) -> None:
    """Bring the stored marks up to date with the corpus's sentences."""
    index = RepeatIndex(corpus)
    for partition in corpus.list_partitions():
        index.read_marks(partition)


def count_repeats(corpus: Corpus, partition: Partition) -> Counter[str]:
    """Count the stored marks by reason, without bringing them up to date."""
    stored = (_open_cache(corpus, name).read(partition) for name in ("adverts", "repeats"))
    marks = pl.concat([MARK_SCHEMA.to_frame(), *(rows for rows in stored if rows is not None)], how="diagonal")
    return Counter(dict(sorted(marks.unique(SENTENCE_KEY, keep="first")["reason"].value_counts().rows())))


def _open_cache(corpus: Corpus, name: str) -> PartitionCache:
    return PartitionCache(corpus.root / name)


def _find_seeds(occurrences: list[pl.DataFrame], rows: pl.DataFrame, target_rows: pl.Series) -> pl.DataFrame:
    """Return the positions that each target row shares with an earlier one among `rows`, the most shared first."""
    is_target = pl.col("row").is_in(target_rows.implode())
    target_hashes = occurrences[-1].filter(is_target)["hash"].implode()
    shared = (
        pl.concat(occurrences)
        .filter(pl.col("hash").is_in(target_hashes))
        .filter(pl.col("hash").is_duplicated())
        .join(rows, on="row")
        .sort("hash", "row", "position")
    )
    is_repeat = pl.col("hash") == pl.col("hash").shift()
    columns = "row", "position", "date"
    # Pairing only with the first and the previous occurrence keeps this linear where an advert airs a thousand times.
    first = {f"other_{name}": pl.when(is_repeat).then(None).otherwise(name).forward_fill() for name in columns}
    previous = {f"other_{name}": pl.col(name).shift() for name in columns}
    pairs = pl.concat(shared.with_columns(**other).filter(is_repeat, is_target) for other in (first, previous))
    return (
        pairs.unique()
        .sort("position", "other_position")
        .group_by("row", "other_row", day_count=(pl.col("date") - pl.col("other_date")).dt.total_days())
        .agg("position", "other_position", match_count=pl.len())
        # A hand-over may have only one distinctive sentence.
        .filter((pl.col("match_count") > 1) | (pl.col("day_count") <= 1))
        .sort("row", "match_count", "other_row", descending=[False, True, False])
        .select("row", "other_row", "position", "other_position")
    )
