"""The base spider, which fetches from a site or its mirror and records the outcome of every page."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from typing import Never
from urllib.parse import urlsplit

from parsel import Selector
from scrapy import Request, Spider
from scrapy.http import Response, TextResponse

from mediastance.core.records import Transcript
from mediastance.spiders.errors import NOT_FOUND, CrawlAborted, CrawlError, LayoutError, PageSkipped, format_error
from mediastance.spiders.markup import parse_document
from mediastance.spiders.messages import CrawlBatch, CrawlJob

NOT_FOUND_STATUSES = (404, 410)
MAX_CONSECUTIVE_FAILURES = 10
# A sampled page may be a stub or lack captions, so a probe tries several.
PROBE_PAGE_COUNT = 3


class SiteSpider(Spider):
    """Awaits each request in sequence, so that it knows when all pages of a day have been fetched."""

    job: CrawlJob
    # Scrapy's item pipeline continues after losing an item, and a later batch would then mark its day as finished.
    send_batch: Callable[[CrawlBatch], None]
    _consecutive_failure_count = 0

    def crawl_days(self) -> AsyncIterator[CrawlBatch]:
        """Crawl `job.days`. A day that no batch reports is recorded as failed."""
        raise NotImplementedError

    async def probe_site(self) -> CrawlBatch:
        """Fetch one transcript with the same requests that a crawl would send."""
        raise NotImplementedError

    def parse_page(self, page: Selector, url: str) -> Transcript:
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Never]:
        try:
            if self.job.is_probe:
                self.send_batch(await self.probe_site())
            else:
                async for batch in self.crawl_days():
                    self.send_batch(batch)
        except Exception as error:
            # Scrapy would log the exception and exit with status 0.
            self.send_batch(CrawlBatch(errors=[format_error(error)]))
        # Scrapy requires a generator, although there is no request to schedule.
        return
        yield

    async def fetch_response(self, url: str) -> Response:
        """Fetch the public `url`, from the mirror if one is configured. Any status but 200 raises."""
        if self._consecutive_failure_count >= MAX_CONSECUTIVE_FAILURES:
            raise CrawlAborted(f"aborted after {MAX_CONSECUTIVE_FAILURES} consecutive failures")
        parts = urlsplit(url)
        if parts.hostname == urlsplit(self.job.site.base_url).hostname:
            url = self.job.request_base_url + parts._replace(scheme="", netloc="").geturl()
        response = await Request(url)
        if response.status in NOT_FOUND_STATUSES:
            raise PageSkipped(NOT_FOUND)
        if response.status != 200:
            raise CrawlError(f"HTTP {response.status}")
        return response

    async def fetch_transcript(self, url: str) -> Transcript:
        response = await self.fetch_response(url)
        # Use the URL after redirects, so that a page that has moved is not stored under both URLs.
        public_url = self.job.site.base_url + response.url.removeprefix(self.job.request_base_url)
        return self.parse_page(parse_response(response), public_url)

    async def fetch_sample(self, urls: list[str]) -> CrawlBatch:
        """Fetch `urls` until one yields a transcript or an error, up to `PROBE_PAGE_COUNT` of them."""
        batch = CrawlBatch()
        for url in urls[:PROBE_PAGE_COUNT]:
            with self.capture_errors(batch, url):
                batch.transcripts.append(await self.fetch_transcript(url))
            if batch.transcripts or batch.errors:
                break
        return batch

    @contextmanager
    def capture_errors(self, batch: CrawlBatch, url: str, *, required: bool = False) -> Iterator[None]:
        """Record the block's exception in `batch`. `PageSkipped` is counted, or is an error if `url` is `required`."""
        try:
            yield
        except CrawlAborted:
            raise
        except PageSkipped as reason:
            if required:
                batch.errors.append(f"{url}: {reason}")
            else:
                batch.counts[str(reason)] += 1
        except Exception as error:
            batch.errors.append(f"{url}: {format_error(error)}")
            self._consecutive_failure_count += 1
            return
        self._consecutive_failure_count = 0


def parse_response(response: Response) -> Selector:
    if not isinstance(response, TextResponse):
        raise LayoutError("the response is binary, not HTML")
    return parse_document(response.text)
