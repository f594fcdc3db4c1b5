"""The base spider for a site that lists its pages by day."""

import datetime as dt
from collections import Counter
from collections.abc import AsyncIterator
from typing import ClassVar

from mediastance.core.records import make_url_id
from mediastance.spiders.base import SiteSpider
from mediastance.spiders.errors import CrawlAborted, format_error
from mediastance.spiders.messages import CrawlBatch

PROBE_DAY_COUNT = 5

type Links = dict[str, str | None]
"""Maps each listed URL to the reason for skipping it, or to None if it must be fetched."""


class DailySpider(SiteSpider):
    publication_lag_days: ClassVar[int]
    """A day that is older than this fails if it has no transcript."""

    def get_listing_url(self, day: dt.date) -> str:
        raise NotImplementedError

    async def fetch_links(self, day: dt.date) -> Links:
        raise NotImplementedError

    async def crawl_days(self) -> AsyncIterator[CrawlBatch]:
        for completed_count, day in enumerate(self.job.days, start=1):
            batch = CrawlBatch(progress=(completed_count, len(self.job.days)))
            try:
                skip_summary = await self._crawl_day(day, batch)
            except CrawlAborted as error:
                batch.failed_days[day] = (batch.errors or [format_error(error)])[0]
                yield batch
                raise
            if batch.errors:
                batch.failed_days[day] = batch.errors[0]
            else:
                batch.finished_days[day] = skip_summary
            yield batch

    async def probe_site(self) -> CrawlBatch:
        batch = CrawlBatch()
        for offset in range(1, PROBE_DAY_COUNT + 1):
            links = await self._list_day(self.job.today - dt.timedelta(days=self.publication_lag_days + offset), batch)
            if urls := [url for url, reason in links.items() if not reason]:
                return await self.fetch_sample(urls)
            if batch.errors:
                break
        return batch

    async def _crawl_day(self, day: dt.date, batch: CrawlBatch) -> str:
        """Add the day's pages to `batch`, and return a summary of those that were fetched but had no transcript."""
        links = await self._list_day(day, batch)
        unrequested_counts = Counter(reason for reason in links.values() if reason)
        batch.counts += unrequested_counts
        urls = [url for url, reason in links.items() if not reason]
        stored_urls = {url for url in urls if make_url_id(url) in self.job.stored_ids}
        known_urls = set() if day in self.job.refetch_days else stored_urls
        for url in urls:
            if url not in known_urls:
                with self.capture_errors(batch, url):
                    batch.transcripts.append(await self.fetch_transcript(url))
        summary = ", ".join(
            f"{count} {reason}" for reason, count in sorted((batch.counts - unrequested_counts).items())
        )
        batch.counts["known"] += len(known_urls)
        if urls and self._is_overdue(day) and not (batch.transcripts or known_urls or batch.errors):
            batch.errors.append(f"{day}: none of the {len(urls)} listed pages has a transcript ({summary})")
        return summary

    async def _list_day(self, day: dt.date, batch: CrawlBatch) -> Links:
        links: Links = {}
        with self.capture_errors(batch, self.get_listing_url(day), required=True):
            links = await self.fetch_links(day)
        if not links and not batch.errors and self._is_overdue(day):
            batch.errors.append(f"{day}: the listing is empty; the layout may have changed, or the site has a gap")
        return links

    def _is_overdue(self, day: dt.date) -> bool:
        return (self.job.today - day).days > self.publication_lag_days
