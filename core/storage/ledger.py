"""The state of each crawled day and page, which distinguishes a gap from a day without coverage."""

import datetime as dt
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

# A spider process imports only the records, so it need not load Polars.
lazy import polars as pl

lazy from mediastance.core.schemas import CRAWL_DAY_SCHEMA, CRAWL_PAGE_SCHEMA, FEED_DAY_SCHEMA
lazy from mediastance.core.storage.corpus import Corpus
lazy from mediastance.core.storage.damage import read_stored_file
lazy from mediastance.core.storage.files import lock_path, write_atomically

DayState = Literal["complete", "provisional", "failed"]


class Feed(NamedTuple):
    source: str
    network: str

    def __str__(self) -> str:
        return f"{self.network} {self.source}"


class DayRecord(NamedTuple):
    """`reason` is the first error of a failed day. For other states it counts the skipped pages."""

    date: dt.date
    state: DayState
    reason: str
    first_tried: dt.date
    last_tried: dt.date


class PageRecord(NamedTuple):
    """The outcome of a fetch, for a site whose listing has no air dates. Only a transcript has a `date`."""

    url: str
    modified: dt.date | None
    date: dt.date | None
    outcome: str


class Ledger:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus

    def read_days(self) -> pl.DataFrame:
        """Return a row for each day that a crawl has reported. A day without one has not been crawled."""
        feeds = [Feed(file.parent.name, file.stem) for file in sorted(self._get_directory("days").glob("*/*.parquet"))]
        rows = [(*feed, day.date, day.state, day.reason) for feed in feeds for day in self.read_history(feed).values()]
        return pl.DataFrame(rows, schema=FEED_DAY_SCHEMA, orient="row")

    def read_history(self, feed: Feed) -> dict[dt.date, DayRecord]:
        return {row[0]: DayRecord(*row) for row in _read_rows(self._get_path("days", feed))}

    def read_pages(self, feed: Feed) -> dict[str, PageRecord]:
        return {row[0]: PageRecord(*row) for row in _read_rows(self._get_path("pages", feed))}

    def record_days(self, feed: Feed, day_states: Iterable[tuple[dt.date, DayState, str]], today: dt.date) -> None:
        """Record each date's state and reason. Call it only once the days' transcripts are in the corpus."""
        path = self._get_path("days", feed)
        with lock_path(path):
            days = self.read_history(feed)
            for date, state, reason in day_states:
                previous = days.get(date)
                # Another process may have completed the day while this one failed.
                if previous is None or previous.state != "complete":
                    days[date] = DayRecord(date, state, reason, previous.first_tried if previous else today, today)
            _write_rows(path, sorted(days.values()), CRAWL_DAY_SCHEMA)

    def record_pages(self, feed: Feed, pages: Iterable[PageRecord]) -> None:
        path = self._get_path("pages", feed)
        with lock_path(path):
            records = self.read_pages(feed) | {page.url: page for page in pages}
            _write_rows(path, sorted(records.values()), CRAWL_PAGE_SCHEMA)

    def _get_directory(self, table: str) -> Path:
        return self.corpus.root / "ledger" / table

    def _get_path(self, table: str, feed: Feed) -> Path:
        return self._get_directory(table) / feed.source / f"{feed.network}.parquet"


def _read_rows(path: Path) -> list[tuple[Any, ...]]:
    remedy = "restore it from a backup, or delete it and repeat the backfill; stored transcripts are kept"
    return read_stored_file(path, pl.read_parquet, remedy).rows() if path.exists() else []


def _write_rows(path: Path, rows: list[DayRecord] | list[PageRecord], schema: pl.Schema) -> None:
    with write_atomically(path) as temporary_path:
        pl.DataFrame(rows, schema=schema, orient="row").write_parquet(temporary_path)
