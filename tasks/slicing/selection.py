"""The study's selection from the corpus: its transcripts, its keyword sentences and their periods."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from mediastance.core.records import get_today
from mediastance.core.schemas import SELECTED_SENTENCE_COLUMNS, SENTENCE_COUNT_SCHEMA, SENTENCE_KEY, SENTENCE_SCHEMA
from mediastance.core.storage.corpus import Corpus, Partition
from mediastance.core.storage.digests import compute_digest, compute_versioned_digest
from mediastance.core.study import Study
from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.cache import PartitionCache
from mediastance.tasks.cleaning.characters import normalise_characters
from mediastance.tasks.cleaning.clean import count_dropped
from mediastance.tasks.cleaning.repeats import RepeatIndex
from mediastance.tasks.slicing.coverage import find_gaps
from mediastance.tasks.slicing.glued_keywords import separate_glued_keywords
from mediastance.tasks.slicing.shows import find_unmatched_shows, select_transcripts

KEYWORD_CACHE_VERSION = 2
"""Raise it to search every partition for keyword sentences again."""


@dataclass(frozen=True)
class CorpusSelection:
    transcripts: pl.DataFrame
    """Every selected transcript with speech of its own, and its number of `sentences`."""
    keyword_sentences: pl.DataFrame
    """The keyword sentences. Those outside every period have a null `period`."""
    gaps: pl.DataFrame
    dropped: dict[str, int]
    inputs: str
    """A digest of the cleaned partitions that were read."""
    as_of: dt.date
    unmatched_shows: dict[str, list[str]] = field(default_factory=dict)
    """The entries of `shows` and of `exclude_shows` that match no transcript, by the setting's name."""

    @property
    def in_periods(self) -> pl.DataFrame:
        return self.keyword_sentences.filter(pl.col("period").is_not_null())


class SentenceReader:
    """Reads each spoken sentence once, at its first airing among the selected transcripts."""

    def __init__(self, corpus: Corpus, study: Study, select_all: bool = False) -> None:
        self._corpus, self._keywords = corpus, list(map(normalise_characters, study.keywords))
        self._includes_packages = select_all or study.selection.packages
        self._repeats = RepeatIndex(corpus)
        self.catalog = _assign_periods(corpus.read_catalog(), study)
        self.selected = self.catalog if select_all else select_transcripts(self.catalog, study.selection)
        self._excluded = set(self.catalog["transcript"]) - set(self.selected["transcript"])

    def compute_fingerprint(self, partition: Partition) -> str:
        repeats = self._repeats.compute_fingerprint(partition, self._excluded)
        return compute_versioned_digest(KEYWORD_CACHE_VERSION, repeats, self._keywords, self._includes_packages)

    def read_sentences(self, partition: Partition) -> pl.DataFrame:
        """Return the sentences of `partition`, with `is_match` for keyword sentences. Unselected shows remain."""
        marks = self._repeats.read_marks(partition, self._excluded)
        sentences = self._corpus.read("sentences", partition).join(marks, on=SENTENCE_KEY, how="anti")
        if not self._includes_packages:
            sentences = sentences.filter(pl.col("kind") != "package")
        texts, pattern = sentences["text"], build_keyword_pattern(self._keywords)
        is_match = texts.str.contains(f"(?i){'|'.join(map(pl.escape_regex, self._keywords))}")
        candidates = is_match.arg_true()
        # A sentence that already has a whole keyword keeps its text, because stored labels refer to it.
        glued = candidates.filter(~texts.gather(candidates).str.contains(pattern))
        if len(glued):
            separated = separate_glued_keywords(texts.gather(glued), self._keywords)
            texts, is_match = texts.scatter(glued, separated), is_match.scatter(glued, separated.str.contains(pattern))
        return sentences.with_columns(text=texts, is_match=is_match)


def has_keyword(keywords: list[str]) -> pl.Expr:
    return pl.col("text").str.contains(build_keyword_pattern(keywords))


def build_keyword_pattern(keywords: list[str]) -> str:
    words = "|".join(pl.escape_regex(normalise_characters(keyword)) for keyword in keywords)
    return rf"(?i)\b{{start-half}}(?:{words})\b{{end-half}}"


def slice_corpus(workspace: Workspace) -> CorpusSelection:
    corpus, study, today = workspace.corpus, workspace.study, get_today()
    reader = SentenceReader(corpus, study)
    # Each partition's search is cached, so that a nightly run reads one month.
    cache = PartitionCache(workspace.root / "mentions" / "sentences")
    fingerprints, summaries = [], [_summarise_transcripts(SENTENCE_SCHEMA.to_frame().with_columns(is_match=False))]
    for partition, rows in _group_by_partition(reader.selected).items():
        fingerprints.append(reader.compute_fingerprint(partition))
        summary = cache.read_or_build(partition, fingerprints[-1], partial(_search_partition, reader, partition))
        summaries.append(summary.join(rows, on="transcript", how="semi"))
    summary = pl.concat(summaries)
    sentence_counts = summary.select(SENTENCE_COUNT_SCHEMA.names())
    transcripts = reader.selected.join(sentence_counts, on="transcript", maintain_order="left")
    matches = summary.filter(pl.col("matches").list.len() > 0).select("transcript", "matches")
    return CorpusSelection(
        transcripts=transcripts,
        keyword_sentences=_attach_metadata(matches.explode("matches").unnest("matches"), reader.selected),
        gaps=find_gaps(corpus, study, reader.selected, today),
        dropped=dict(count_dropped(corpus).most_common()),
        inputs=compute_digest(fingerprints),
        as_of=today,
        unmatched_shows=find_unmatched_shows(reader.catalog, study.selection),
    )


def iter_selected_sentences(workspace: Workspace) -> Iterator[pl.DataFrame]:
    """Yield every sentence that the study selects in its periods, with or without a keyword, by partition."""
    reader = SentenceReader(workspace.corpus, workspace.study)
    for partition, rows in _group_by_partition(reader.selected.drop_nulls("period")).items():
        if len(sentences := _attach_metadata(reader.read_sentences(partition), rows)):
            yield sentences


def iter_all_sentences(corpus: Corpus, study: Study) -> Iterator[pl.DataFrame]:
    """Yield every sentence, whatever the study selects, by partition. The first frame is empty, for its schema."""
    reader = SentenceReader(corpus, study, select_all=True)
    yield _attach_metadata(SENTENCE_SCHEMA.to_frame(), reader.catalog)
    for partition, rows in _group_by_partition(reader.catalog).items():
        yield _attach_metadata(reader.read_sentences(partition), rows)


def _search_partition(reader: SentenceReader, partition: Partition) -> pl.DataFrame:
    return _summarise_transcripts(reader.read_sentences(partition))


def _summarise_transcripts(sentences: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each transcript, with its number of `sentences` and its keyword sentences as `matches`."""
    fields = pl.struct(pl.exclude("transcript", "is_match"))
    matches = sentences.filter("is_match").group_by("transcript").agg(matches=fields)
    return sentences.group_by("transcript").len("sentences").join(matches, on="transcript", how="left")


def _assign_periods(catalog: pl.DataFrame, study: Study) -> pl.DataFrame:
    names = [
        pl.when(pl.col("date").is_between(period.start, period.end)).then(pl.lit(period.name))
        for period in study.periods
    ]
    return catalog.with_columns(period=pl.coalesce(names))


def _group_by_partition(catalog: pl.DataFrame) -> dict[Partition, pl.DataFrame]:
    months = catalog.with_columns(month=pl.col("date").dt.strftime("%Y-%m"))
    return {Partition(*key): rows for key, rows in months.partition_by(Partition._fields, as_dict=True).items()}


def _attach_metadata(sentences: pl.DataFrame, catalog: pl.DataFrame) -> pl.DataFrame:
    return (
        sentences.join(catalog, on="transcript")
        .select(SELECTED_SENTENCE_COLUMNS)
        .sort("source", "network", "date", *SENTENCE_KEY)
    )
