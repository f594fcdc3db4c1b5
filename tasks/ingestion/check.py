"""Fetch one sample transcript for each feed, and store nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from mediastance.core import records
from mediastance.core.records import Transcript
from mediastance.core.storage.ledger import Feed
from mediastance.core.study import CrawlSettings
from mediastance.spiders.messages import CrawlBatch, CrawlJob
from mediastance.spiders.process import run_spider
from mediastance.tasks.ingestion.feeds import SITES_BY_FEED, list_feeds


@dataclass(frozen=True)
class FeedCheck:
    """Has either a `sample` or an `error`."""

    feed: Feed
    sample: Transcript | None = None
    error: str = ""


def check_feeds(settings: CrawlSettings) -> Iterator[FeedCheck]:
    for feed in list_feeds(settings):
        yield _check_feed(settings, feed)


def _check_feed(settings: CrawlSettings, feed: Feed) -> FeedCheck:
    site, today = SITES_BY_FEED[feed], records.get_today()
    merged = CrawlBatch()
    for batch in run_spider(CrawlJob(site=site, network=feed.network, settings=settings, today=today, is_probe=True)):
        merged.merge_batch(batch)
    if merged.errors:
        return FeedCheck(feed, error=merged.errors[0])
    if not merged.transcripts:
        return FeedCheck(feed, error=f"no transcript was found ({', '.join(merged.counts) or 'none is listed'})")
    return FeedCheck(feed, merged.transcripts[0])
