"""The messages that a crawl and its spider process exchange as JSON lines."""

import datetime as dt
from collections import Counter

from pydantic import BaseModel

from mediastance.core.records import Transcript
from mediastance.core.storage.ledger import PageRecord
from mediastance.core.study import CrawlSettings
from mediastance.spiders.sites import Site, get_request_base_url


class CrawlJob(BaseModel):
    site: Site
    network: str
    settings: CrawlSettings
    today: dt.date
    is_probe: bool = False
    """Fetch one sample transcript instead of `days`."""
    days: list[dt.date] = []
    refetch_days: set[dt.date] = set()
    """Days whose stored transcripts may have been revised since they were fetched."""
    stored_ids: set[str] = set()
    pages: dict[str, PageRecord] = {}

    @property
    def request_base_url(self) -> str:
        return get_request_base_url(self.site, self.settings)


class CrawlBatch(BaseModel):
    """An increment of a crawl's output. A day is reported in the batch with its last transcript, or in a later one."""

    transcripts: list[Transcript] = []
    counts: Counter[str] = Counter()
    pages: list[PageRecord] = []
    finished_days: dict[dt.date, str] = {}
    """Each day's summary of skipped pages."""
    failed_days: dict[dt.date, str] = {}
    """Each day's first error."""
    errors: list[str] = []
    progress: tuple[int, int] | None = None

    def merge_batch(self, other: CrawlBatch) -> None:
        self.transcripts += other.transcripts
        self.counts += other.counts
        self.pages += other.pages
        self.finished_days |= other.finished_days
        self.failed_days |= other.failed_days
        self.errors += other.errors
