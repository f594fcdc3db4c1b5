"""Fetch a feed's transcripts for a range of days, and record the state of each day in the ledger."""

import datetime as dt
import threading
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from mediastance.core import records
from mediastance.core.errors import UserError
from mediastance.core.runtime.progress import track_progress
from mediastance.core.storage.corpus import Corpus
from mediastance.core.storage.ledger import DayState, Feed, Ledger
from mediastance.core.study import CrawlSettings
from mediastance.spiders.messages import CrawlBatch, CrawlJob
from mediastance.spiders.process import run_spider
from mediastance.tasks.ingestion.feeds import SITES_BY_FEED

# A commit rewrites whole partitions, so batches are buffered until either limit is reached.
COMMIT_INTERVAL_SECONDS = 10.0
MAX_BUFFERED_CHARS = 30_000_000
# A rush transcript may be revised for this many days. The first nightly run starts this many days back.
RECENT_DAYS = 3
MAX_REPORTED_ERRORS = 20
# The ledger stores this prefix in the reason of a day that the spider never attempted.
NOT_REACHED = "not reached"


class DateRange(NamedTuple):
    """Both ends are included."""

    start: dt.date
    end: dt.date

    def list_days(self) -> list[dt.date]:
        return [self.start + dt.timedelta(days=offset) for offset in range((self.end - self.start).days + 1)]


@dataclass(frozen=True)
class CrawlResult:
    feed: Feed
    counts: dict[str, int]
    """The number of `new`, `revised` and `known` transcripts, and of skipped pages by reason."""
    errors: list[str]


def resolve_date_range(start: dt.date, end: dt.date) -> DateRange:
    """Return the range without its future days. Raise `UserError` if no day remains."""
    today = records.get_today()
    if end < start:
        raise UserError(f"The crawl ends ({end}) before it starts ({start}); swap the dates")
    if start > today:
        raise UserError(f"The crawl starts in the future ({start}); today is {today} in US Eastern time")
    return DateRange(start, min(end, today))


def crawl_feed(
    corpus: Corpus,
    settings: CrawlSettings,
    feed: Feed,
    start: dt.date,
    end: dt.date,
    cancel_event: threading.Event | None = None,
) -> CrawlResult:
    """Fetch the transcripts from `start` to `end`, inclusive, that the corpus lacks.

    A site's errors are returned, not raised. Setting `cancel_event` kills the spider and raises `CancelledError`.
    """
    job = _build_job(corpus, settings, feed, resolve_date_range(start, end))
    counts: Counter[str] = Counter()
    errors: list[str] = []
    if job.days:
        unreported_days = set(job.days)
        buffer, buffered_chars, committed_at = CrawlBatch(), 0, time.monotonic()
        with track_progress(f"Crawling {feed}") as on_progress, closing(run_spider(job, cancel_event)) as batches:
            for batch in batches:
                buffer.merge_batch(batch)
                errors += batch.errors
                unreported_days -= {*batch.finished_days, *batch.failed_days}
                buffered_chars += sum(len(transcript.text) for transcript in batch.transcripts)
                if buffered_chars > MAX_BUFFERED_CHARS or time.monotonic() - committed_at > COMMIT_INTERVAL_SECONDS:
                    counts += _commit_batch(corpus, feed, job, buffer)
                    buffer, buffered_chars, committed_at = CrawlBatch(), 0, time.monotonic()
                if batch.progress:
                    on_progress(*batch.progress)
        if unreported_days:
            errors = errors or [f"the spider exited without reporting {len(unreported_days):,} days"]
            buffer.failed_days |= dict.fromkeys(unreported_days, f"{NOT_REACHED}: {errors[-1]}")
        counts += _commit_batch(corpus, feed, job, buffer)
    return CrawlResult(feed, {"new": 0, "revised": 0, "known": 0, **counts}, _truncate_errors(errors))


def read_feed_catalog(corpus: Corpus, feed: Feed) -> pl.DataFrame:
    return corpus.read_catalog(
        partition for partition in corpus.list_partitions() if (partition.source, partition.network) == feed
    )


def _build_job(corpus: Corpus, settings: CrawlSettings, feed: Feed, date_range: DateRange) -> CrawlJob:
    today, ledger = records.get_today(), Ledger(corpus)
    history = ledger.read_history(feed)
    days = [day for day in date_range.list_days() if day not in history or history[day].state != "complete"]
    failed_days = {
        record.date
        for record in history.values()
        if record.state == "failed" and not record.reason.startswith(NOT_REACHED)
    }
    last_tried = {day: history[day].last_tried if day in history else today for day in days}
    return CrawlJob(
        site=SITES_BY_FEED[feed],
        network=feed.network,
        settings=settings,
        today=today,
        # Days that failed before go last, so that consecutive failures cannot abort every crawl at the same day.
        days=sorted(days, key=lambda day: day in failed_days),
        refetch_days={day for day in days if (last_tried[day] - day).days <= RECENT_DAYS},
        stored_ids=set(read_feed_catalog(corpus, feed)["transcript"]),
        pages=ledger.read_pages(feed),
    )


def _commit_batch(corpus: Corpus, feed: Feed, job: CrawlJob, batch: CrawlBatch) -> Counter[str]:
    # Transcripts are written first, so that a kill cannot leave a finished day without its transcripts.
    counts = corpus.add(batch.transcripts) + batch.counts
    ledger = Ledger(corpus)
    if batch.pages:
        ledger.record_pages(feed, batch.pages)
    states: list[tuple[dt.date, DayState, str]] = [(day, "failed", error) for day, error in batch.failed_days.items()]
    for day, skip_summary in batch.finished_days.items():
        is_complete = (job.today - day).days > job.site.provisional_days
        states.append((day, "complete" if is_complete else "provisional", skip_summary))
    if states:
        ledger.record_days(feed, states, job.today)
    return counts


def _truncate_errors(errors: list[str]) -> list[str]:
    if len(errors) <= MAX_REPORTED_ERRORS:
        return errors
    # Keep the last error, which states why a crawl was aborted.
    head = errors[: MAX_REPORTED_ERRORS - 2]
    return [*head, f"... and {len(errors) - len(head) - 1:,} more", errors[-1]]
