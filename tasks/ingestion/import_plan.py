"""Decides, for each transcript of an import, whether it is new, already stored, or a correction of a stored one.

A different broadcast never replaces another. If it has the other's URL or text, it gets an id that shares a prefix
with the other's, so that the rows that may be versions of each other can be found without reading any text.
"""

import datetime as dt
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from operator import attrgetter
from typing import Literal, NamedTuple
from urllib.parse import urldefrag

import polars as pl

from mediastance.core.records import MAX_NETWORK_CHARS, canonicalise_url, make_network_key, make_text_id
from mediastance.core.storage.corpus import Corpus, CorpusEdit, Partition
from mediastance.core.storage.spool import ID_PREFIX_CHARS, CatalogRow, Spool
from mediastance.spiders.shows import make_show_key
from mediastance.tasks.ingestion.import_matching import (
    SimilarityIndex,
    have_similar_length,
    is_excerpt,
    measure_retained_share,
    split_words,
)
from mediastance.tasks.ingestion.readers.metadata import is_placeholder

type Outcome = Literal["new", "revised", "known", "excerpt"]

# Each of these URLs belongs to one broadcast, whereas a user's may be that of a show or of a whole site.
BROADCAST_URL = re.compile(
    r"transcripts\.cnn\.com/show/.+/segment/\d+|archive\.org/details/\w+_\d{8}_\d{6}[^/?]*"
    r"|(?:foxnews\.com/transcript|ms\.now/transcripts?)/.+"
)
MIN_RETAINED_SHARE = 0.98
# For an edited file that gives the same URL and date as before.
MIN_RETAINED_SHARE_IN_SAME_FILE = 0.5
MIN_REVISION_LENGTH_RATIO = 0.5
MAX_RERUN_DAYS = 7
# Where more rows than this share a URL or a text, only those of the same date are compared.
MAX_COMPARED_ROWS = 20


class Arrival(NamedTuple):
    row: CatalogRow
    path: str
    former_ids: tuple[str, ...]


@dataclass
class ImportPlan:
    edit: CorpusEdit = field(default_factory=CorpusEdit)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """By the arrival's digest."""
    rerun_count: int = 0
    """The new transcripts that have the text of a stored one, with another date or show."""


def plan_import(corpus: Corpus, spool: Spool, arrivals: list[Arrival]) -> ImportPlan:
    """`arrivals` have distinct digests."""
    versions = corpus.read_versions()
    is_known = pl.Series([arrival.row.digest for arrival in arrivals], dtype=pl.String).is_in(
        versions["digest"].implode()
    )
    known = {arrival.row.digest for arrival in compress(arrivals, is_known)}
    pending = [arrival for arrival in arrivals if arrival.row.digest not in known]
    planner = Planner(corpus, spool, arrivals, known)
    if pending:
        planner.load_stored_rows(versions, pending)
    # Longest first, so that an excerpt meets the whole text. Partitions stay together, for the cache of their texts.
    pending.sort(key=lambda arrival: spool.spans[arrival.row.digest][1], reverse=True)
    for column in "date", "network", "source":
        pending.sort(key=attrgetter(f"row.{column}"))
    for arrival in pending:
        planner.plan.outcomes[arrival.row.digest] = planner.place(arrival)
    planner.drop_interrupted_moves(versions)
    return planner.plan


class Planner:
    def __init__(self, corpus: Corpus, spool: Spool, arrivals: list[Arrival], known: set[str]) -> None:
        self.corpus, self.spool, self.arrivals, self.known = corpus, spool, arrivals, known
        self.plan = ImportPlan(outcomes=dict.fromkeys(known, "known"))
        self.paths: dict[str, set[str]] = defaultdict(set)
        """The files from which each stored digest has been imported."""
        self.families: dict[str, list[CatalogRow]] = defaultdict(list)
        """The stored and accepted rows, by the prefix of their ids."""
        self.unaddressed: dict[tuple[str, str, dt.date], list[CatalogRow]] = defaultdict(list)
        """The stored rows that have no URL, by source, network and date."""
        self.other_feeds: dict[tuple[str, str], set[str]] = defaultdict(set)
        """For each stored source and network, the files that gave it rows which this import lacks."""
        self.stored_shares: dict[str, float] = {}
        self.unchanged_paths = {arrival.path for arrival in arrivals if arrival.row.digest in known}
        self._read_partition_texts = lru_cache(2)(self._load_partition_texts)
        self._get_words = lru_cache(256)(self._load_words)
        self._get_index = lru_cache(1)(self._build_index)

    def load_stored_rows(self, versions: pl.DataFrame, pending: list[Arrival]) -> None:
        if versions.is_empty():
            return
        paths = list({arrival.path for arrival in pending})
        prefixes = [id[:ID_PREFIX_CHARS] for arrival in pending for id in (arrival.row.transcript, *arrival.former_ids)]
        entries = self.corpus.history.read_entries()
        relevant = versions.filter(
            pl.col("transcript").str.head(ID_PREFIX_CHARS).is_in(prefixes)
            | pl.col("date").is_in(list({arrival.row.date for arrival in pending}))
            | pl.col("digest").is_in(entries.filter(pl.col("path").is_in(paths))["digest"].implode())
        )
        for digest, path in entries.join(relevant, on="digest", how="semi").select("digest", "path").iter_rows():
            self.paths[digest].add(path)
        for row in map(CatalogRow._make, relevant.iter_rows()):
            self.families[row.transcript[:ID_PREFIX_CHARS]].append(row)
            if is_placeholder(row.url) and row.digest not in self.known:
                self.unaddressed[row.source, _make_current_key(row.network), row.date].append(row)
                self.other_feeds[row.source, row.network].update(self.paths[row.digest])
        totals = Counter(arrival.path for arrival in self.arrivals)
        unseen = Counter(
            entry.path for entry in pending if not self.families.get(entry.row.transcript[:ID_PREFIX_CHARS])
        )
        self.stored_shares = {path: 1 - unseen[path] / total for path, total in totals.items()}

    def place(self, arrival: Arrival) -> Outcome:
        """Add the arrival to the edit, unless the corpus has or will have its text."""
        row = arrival.row
        family = self.families[row.transcript[:ID_PREFIX_CHARS]]
        relatives = [
            other
            for other in family
            if other not in self.plan.edit.outgoing and (len(family) <= MAX_COMPARED_ROWS or other.date == row.date)
        ][-MAX_COMPARED_ROWS:]
        predecessors = list(self._find_unparsed_versions(arrival))
        if not predecessors:
            if outcome := next(filter(None, (self._find_redundancy(arrival, other) for other in relatives)), None):
                return outcome
            if predecessor := self._find_predecessor(arrival, relatives):
                predecessors = [predecessor]
        self.plan.edit.outgoing.update({predecessor: [row.digest] for predecessor in predecessors})
        if any(other.transcript == row.transcript and other not in self.plan.edit.outgoing for other in family):
            row = row.with_variant_id()
        if not (predecessors or row.url) and any(map(self._is_replaceable, relatives)):
            self.plan.rerun_count += 1
        family.append(row)
        self.plan.edit.incoming.append(row)
        return "revised" if predecessors else "new"

    def drop_interrupted_moves(self, versions: pl.DataFrame) -> None:
        """Take out the old version that a crash left in its partition, beside the new one in another."""
        duplicates = versions.filter(pl.col("transcript").is_duplicated())
        for (_,), group in duplicates.group_by("transcript"):
            rows = list(map(CatalogRow._make, group.iter_rows()))
            if current := [row.digest for row in rows if row.digest in self.known]:
                self.plan.edit.outgoing.update({row: current for row in rows if row.digest not in self.known})

    def _is_replaceable(self, row: CatalogRow) -> bool:
        """A row that this import also lists is not replaced by another of its rows."""
        return row.digest not in self.spool.spans and row not in self.plan.edit.outgoing

    def _find_unparsed_versions(self, arrival: Arrival) -> Iterator[CatalogRow]:
        for id in arrival.former_ids:
            for other in self.families.get(id[:ID_PREFIX_CHARS], []):
                is_same_input = other.transcript == id and not self.paths[other.digest] and self._is_replaceable(other)
                # A URL can be shared, or can belong to a crawled transcript, which is at least as good.
                if is_same_input and (not other.url or self._is_unparsed_form(other, arrival.row)):
                    yield other

    def _is_unparsed_form(self, stored: CatalogRow, row: CatalogRow) -> bool:
        if stored.date != row.date or BROADCAST_URL.fullmatch(canonicalise_url(row.url)):
            return False
        stored_text = self._read_text(stored).casefold()
        words = self._get_words(row)[:MAX_COMPARED_ROWS]
        return all(word in stored_text for word in words)

    def _find_redundancy(self, arrival: Arrival, other: CatalogRow) -> Outcome | None:
        row = arrival.row
        if not row.url:
            is_same_airing = row.date == other.date and (not row.show or _is_same_show(row, other))
            adds_nothing = not self._is_replaceable(other) or (other.show and not row.show)
            return "known" if is_same_airing and adds_nothing else None
        words, other_words = self._get_words(row), self._get_words(other)
        is_identified = BROADCAST_URL.fullmatch(canonicalise_url(row.url)) and row.source == other.source
        is_same_airing = (row.source, row.network, row.date) == (other.source, other.network, other.date)
        if (is_identified or is_same_airing) and is_excerpt(words, other_words):
            return "excerpt"
        if self._is_replaceable(other):
            is_too_short = len(words) + 1 < MIN_REVISION_LENGTH_RATIO * len(other_words)
            return "excerpt" if is_identified and is_too_short else None
        is_same_broadcast = is_identified or (is_same_airing and _is_same_show(row, other))
        min_share = MIN_RETAINED_SHARE if is_identified else 1
        return "known" if is_same_broadcast and measure_retained_share(words, other_words) >= min_share else None

    def _find_predecessor(self, arrival: Arrival, relatives: list[CatalogRow]) -> CatalogRow | None:
        is_revision = self._is_revised_page if arrival.row.url else self._is_corrected_metadata
        candidates = sorted(filter(self._is_replaceable, relatives), key=lambda other: other.date != arrival.row.date)
        return (
            next((other for other in candidates if is_revision(arrival, other)), None)
            or self._find_in_other_feed(arrival)
            or self._find_faulty_text(arrival.row)
        )

    def _is_revised_page(self, arrival: Arrival, other: CatalogRow) -> bool:
        """The two rows have the same URL, except perhaps for its fragment."""
        row = arrival.row
        if BROADCAST_URL.fullmatch(canonicalise_url(row.url)) and row.source == other.source:
            return True
        is_same_fragment = urldefrag(row.url).fragment == urldefrag(other.url).fragment
        is_same_airing = row.date == other.date and row.network == _make_current_key(other.network)
        is_edited = is_same_airing and is_same_fragment and arrival.path in self.paths[other.digest]
        share = measure_retained_share(self._get_words(other), self._get_words(row))
        return share >= (MIN_RETAINED_SHARE_IN_SAME_FILE if is_edited else MIN_RETAINED_SHARE) and (
            is_same_airing or is_same_fragment
        )

    def _is_corrected_metadata(self, arrival: Arrival, other: CatalogRow) -> bool:
        """The two rows have the same text. Otherwise the arrival is a rerun, and cleaning counts the first airing."""
        row = arrival.row
        if arrival.path in self.paths[other.digest] or (row.date == other.date and _is_same_show(row, other)):
            return True
        # A file that mostly repeats the corpus is a new version of an earlier file.
        may_be_rerun = 0 <= (row.date - other.date).days <= MAX_RERUN_DAYS and arrival.path not in self.unchanged_paths
        return self.stored_shares[arrival.path] > 0.5 and not may_be_rerun

    def _find_in_other_feed(self, arrival: Arrival) -> CatalogRow | None:
        """Find the same text from the same file, stored with another network or source."""
        for (source, network), paths in self.other_feeds.items():
            if arrival.path in paths and (source, network) != (arrival.row.source, arrival.row.network):
                id = make_text_id(source, network, self._read_text(arrival.row))
                for other in filter(self._is_replaceable, self.families.get(id[:ID_PREFIX_CHARS], [])):
                    if arrival.path in self.paths[other.digest]:
                        return other
        return None

    def _find_faulty_text(self, row: CatalogRow) -> CatalogRow | None:
        """Find a stored row of the same day that has no URL, and the same words but for their spelling."""
        key = row.source, row.network, row.date
        if key not in self.unaddressed:
            return None
        words = self._get_words(row)
        shares = {
            other: measure_retained_share(self._get_words(other), words)
            for other in filter(self._is_replaceable, self._get_index(key).find_candidates(words))
            if _is_same_show(row, other) and have_similar_length(self._get_words(other), words)
        }
        best = max(shares, key=lambda other: (shares[other], self._get_words(other) == words, other), default=None)
        return best if best and shares[best] >= MIN_RETAINED_SHARE else None

    def _build_index(self, key: tuple[str, str, dt.date]) -> SimilarityIndex[CatalogRow]:
        return SimilarityIndex((row, self._get_words(row)) for row in self.unaddressed[key])

    def _load_words(self, row: CatalogRow) -> list[str]:
        return split_words(self._read_text(row))

    def _read_text(self, row: CatalogRow) -> str:
        if row.digest in self.spool.spans:
            return self.spool.read_text(row.digest)
        # A crawl may have replaced the row since the catalog was read.
        return self._read_partition_texts(row.partition).get(row.digest, "")

    def _load_partition_texts(self, partition: Partition) -> dict[str, str]:
        return dict(self.corpus.read("transcripts", partition, ["digest", "text"]).iter_rows())


def _is_same_show(row: CatalogRow, other: CatalogRow) -> bool:
    """A row with no show matches any."""
    keys = {make_show_key(row.network, show) for show in (row.show, other.show) if show}
    return len(keys) <= 1


def _make_current_key(stored_network: str) -> str:
    """A stored key can predate its alias, as `cable-news-network` does, or the limit on a name's length."""
    return make_network_key(stored_network) if len(stored_network) <= MAX_NETWORK_CHARS else stored_network
