"""The spider for Fox News's transcripts."""

import datetime as dt
from collections.abc import AsyncIterator

from mediastance.core.records import make_url_id
from mediastance.core.storage.ledger import PageRecord
from mediastance.spiders import fox_parser
from mediastance.spiders.base import SiteSpider
from mediastance.spiders.errors import LayoutError
from mediastance.spiders.fox_parser import SITE, is_article_sitemap, is_transcript_url
from mediastance.spiders.messages import CrawlBatch
from mediastance.spiders.sitemaps import SitemapParser

SITEMAP_URL = f"{SITE.base_url}/sitemap.xml"
LAST_TRANSCRIPT_URL = f"{SITE.base_url}/transcript/fox-news-sunday-october-20-2024"
# A notice's date may be one day after publication, and a sitemap's dates may be in any time zone.
DATE_TOLERANCE = dt.timedelta(days=2)
# The ledger stores these outcomes.
TRANSCRIPT, FAILED = "transcript", "failed"
OTHER_DAY = "aired on another day"

type Listing = dict[str, dt.date | None]
"""The date of each page's last modification, by URL."""


class FoxSpider(SiteSpider):
    """Sitemaps have no air dates, so each page is fetched once and the ledger keeps its date for later crawls."""

    name = SITE.name
    parse_page = staticmethod(fox_parser.parse_page)

    async def crawl_days(self) -> AsyncIterator[CrawlBatch]:
        days = set(self.job.days)
        listing_batch = CrawlBatch()
        listing = await self._fetch_listing(listing_batch)
        failed_days = dict.fromkeys(days, listing_batch.errors[0]) if listing_batch.errors else {}
        urls = self._select_urls(listing, days, listing_batch)
        yield listing_batch

        # Thousands of URLs return 404. Skipped pages are recorded only once a transcript shows that the parser works.
        unconfirmed_pages: list[PageRecord] = []
        has_parsed = False
        for completed_count, url in enumerate(urls, start=1):
            batch = await self._crawl_page(url, listing[url], days)
            page = batch.pages[0]
            if page.outcome == TRANSCRIPT:
                batch.pages += unconfirmed_pages
                unconfirmed_pages, has_parsed = [], True
            elif page.outcome == FAILED:
                failed_days = {day: batch.errors[0] for day in days if _can_air_on(page, day)} | failed_days
            else:
                unconfirmed_pages.append(batch.pages.pop())
            batch.progress = (completed_count, len(urls))
            yield batch
        if unconfirmed_pages and not has_parsed and not await self._can_parse_known_page(listing):
            raise LayoutError(f"none of the {len(urls)} listed pages has a transcript")
        finished_days = dict.fromkeys(days - failed_days.keys(), "")
        yield CrawlBatch(pages=unconfirmed_pages, failed_days=failed_days, finished_days=finished_days)

    async def probe_site(self) -> CrawlBatch:
        batch = CrawlBatch()
        listing = await self._fetch_listing(batch, max_sitemaps=2)
        return batch if batch.errors else await self.fetch_sample([*listing] or [LAST_TRANSCRIPT_URL])

    async def _fetch_listing(self, batch: CrawlBatch, max_sitemaps: int | None = None) -> Listing:
        parser = SitemapParser.from_crawler(self.crawler, sitemap_rules=[("/transcript/", "parse")])
        sitemap_urls = [SITEMAP_URL]
        listing: Listing = {}
        for fetched_count, sitemap_url in enumerate(sitemap_urls):
            if fetched_count == max_sitemaps:
                return listing
            with self.capture_errors(batch, sitemap_url, required=True):
                sitemap = parser.parse_sitemap(await self.fetch_response(sitemap_url))
                sitemap_urls += [
                    url for url in sitemap.child_urls if is_article_sitemap(url) and url not in sitemap_urls
                ]
                listing |= {url: modified for url, modified in sitemap.pages.items() if is_transcript_url(url)}
        if not listing and not batch.errors:
            raise LayoutError(f"{SITEMAP_URL} lists no transcripts")
        return listing

    def _select_urls(self, listing: Listing, days: set[dt.date], batch: CrawlBatch) -> list[str]:
        """Return the URLs to fetch for `days`, and count the pages that are already stored in `batch`."""
        first_day = min(days)
        pages = []
        for url, modified in listing.items():
            page = self._get_page_record(url, modified)
            if not (page.date or _can_air_on(page, first_day)):
                continue
            if make_url_id(url) in self.job.stored_ids and page.date not in self.job.refetch_days:
                batch.counts["known"] += page.date in days
            elif page.date in days or (page.date is None and page.outcome in ("", FAILED)):
                pages.append(page)
        # Pages that failed before go last, so that consecutive failures cannot abort every crawl at the same URL.
        pages.sort(key=lambda page: (page.outcome == FAILED, page.modified or first_day, page.url))
        return [page.url for page in pages]

    def _get_page_record(self, url: str, modified: dt.date | None) -> PageRecord:
        """Return the ledger's record, or an empty one if there is none or the page has been modified since."""
        page = self.job.pages.get(url)
        return page if page and page.modified == modified else PageRecord(url, modified, None, "")

    async def _crawl_page(self, url: str, modified: dt.date | None, days: set[dt.date]) -> CrawlBatch:
        batch = CrawlBatch()
        with self.capture_errors(batch, url):
            transcript = await self.fetch_transcript(url)
            batch.pages.append(PageRecord(url, modified, transcript.date, TRANSCRIPT))
            if transcript.date in days:
                batch.transcripts.append(transcript)
            else:
                # Storing it would make a day that has not been crawled appear to be covered.
                batch.counts[OTHER_DAY] += 1
        if batch.errors:
            batch.pages.append(self._get_page_record(url, modified)._replace(outcome=FAILED))
        elif not batch.pages:
            batch.pages.append(PageRecord(url, modified, None, next(iter(batch.counts))))
        return batch

    async def _can_parse_known_page(self, listing: Listing) -> bool:
        known_urls = [
            url
            for url, modified in listing.items()
            if make_url_id(url) in self.job.stored_ids or self._get_page_record(url, modified).date
        ]
        return bool((await self.fetch_sample(known_urls or [LAST_TRANSCRIPT_URL])).transcripts)


def _can_air_on(page: PageRecord, day: dt.date) -> bool:
    """A page can be modified years after its broadcast, but not before it."""
    if page.date:
        return page.date == day
    return page.modified is None or day <= page.modified + DATE_TOLERANCE
