"""The days that a nightly run must crawl, and the feeds that have stopped yielding transcripts."""

import datetime as dt
from collections.abc import Iterable
from typing import NamedTuple

from mediastance.core.storage.corpus import Corpus
from mediastance.core.storage.ledger import DayRecord, Feed, Ledger
from mediastance.tasks.ingestion.crawl import RECENT_DAYS, DateRange, read_feed_catalog
from mediastance.tasks.ingestion.feeds import SITES_BY_FEED

# After this many days only a backfill retries a failed day, so that one broken page cannot fail every nightly run.
RETRY_DAYS = 14


class StaleFeed(NamedTuple):
    feed: Feed
    start: dt.date
    end: dt.date
    """The feed has no transcript from `start` to `end`, inclusive."""
    reason: str

    def __str__(self) -> str:
        return f"{self.feed}: {self.reason}"


def find_missing_range(corpus: Corpus, feed: Feed, today: dt.date) -> DateRange | None:
    """Return the days that a nightly run must crawl, or None if the feed's site no longer publishes."""
    if not SITES_BY_FEED[feed].is_publishing:
        return None
    history = Ledger(corpus).read_history(feed)
    first_recent_day = today - dt.timedelta(days=RECENT_DAYS)
    tracked_days = DateRange(_find_first_tracked_day(history) or first_recent_day, today).list_days()
    return DateRange(min([first_recent_day, *(day for day in tracked_days if _needs_crawl(history.get(day)))]), today)


def find_stale_feeds(corpus: Corpus, today: dt.date, feeds: Iterable[Feed] = SITES_BY_FEED) -> list[StaleFeed]:
    """Return those `feeds` that were being kept up to date, and have no transcript within `Site.provisional_days`."""
    stale_feeds = []
    for feed in feeds:
        site = SITES_BY_FEED[feed]
        if not site.is_publishing or not (first_day := _find_first_tracked_day(Ledger(corpus).read_history(feed))):
            continue
        newest_date = max(read_feed_catalog(corpus, feed)["date"], default=None)
        if newest_date is None:
            stale_feeds.append(StaleFeed(feed, first_day, today, "crawls have found no transcript"))
        elif (age_days := (today - newest_date).days) > site.provisional_days:
            reason = f"the newest transcript is from {newest_date}, {age_days} days ago"
            stale_feeds.append(StaleFeed(feed, max(first_day, newest_date + dt.timedelta(days=1)), today, reason))
    return stale_feeds


def _find_first_tracked_day(history: dict[dt.date, DayRecord]) -> dt.date | None:
    """Return the first day that was crawled within `RECENT_DAYS` of airing. A historical backfill has none."""
    return min((day.date for day in history.values() if (day.first_tried - day.date).days <= RECENT_DAYS), default=None)


def _needs_crawl(day: DayRecord | None) -> bool:
    if day is None or day.state == "provisional":
        return True
    return day.state == "failed" and (day.last_tried - day.first_tried).days < RETRY_DAYS
