"""Downloader middlewares that restrict where and how often a spider sends requests."""

import datetime as dt
import re
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import RetryMiddleware, get_retry_request
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.robotstxt import RobotParser

from mediastance.spiders.errors import CrawlAborted, CrawlError

BACKOFF_FACTOR = 3
MAX_RETRY_DELAY_SECONDS = 600


class SameHostMiddleware:
    """Rejects requests to any host but that of `BASE_URL`. Scrapy's filter allows subdomains and other ports."""

    def __init__(self, base_url: str) -> None:
        self._host = urlsplit(base_url).netloc

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings["BASE_URL"])

    def process_request(self, request: Request) -> None:
        host = urlsplit(request.url).netloc.lower()
        # A site may redirect the robots.txt of all its hosts to one file.
        is_same_domain = host.split(".")[-2:] == self._host.split(".")[-2:]
        if host != self._host and not (is_same_domain and request.meta.get("is_robotstxt_request")):
            raise CrawlError(f"did not request {request.url}, because its host is not {self._host}")


class StrictRobotsMiddleware(RobotsTxtMiddleware):
    """Disallows every request if robots.txt is unreachable, as RFC 9309 requires. Scrapy allows them."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._download_error = "no response"
        crawler.signals.connect(self.record_response, signal=signals.robots_parsed)

    def record_response(self, response: Response) -> None:
        is_unreachable = response.status >= 500 or response.status == HTTPStatus.TOO_MANY_REQUESTS
        self._download_error = f"HTTP {response.status}" if is_unreachable else ""

    def process_request_2(self, rp: RobotParser | None, request: Request) -> None:
        if rp is None or self._download_error:
            raise CrawlAborted(f"robots.txt could not be read ({self._download_error}), so no page was requested")
        agent = self.crawler.settings["ROBOTSTXT_USER_AGENT"]
        if not rp.allowed(request.url, agent):
            raise CrawlError("forbidden by robots.txt")
        request.meta["delay"] = max(request.meta.get("delay", 0), rp.crawl_delay(agent) or 0)


class OutagePageMiddleware:
    """Sets status 503 on a page titled `OUTAGE_PAGE_TITLE`, for a site that serves its outage page with status 200."""

    def __init__(self, title: str) -> None:
        self._title_pattern = re.compile(rb"<title[^>]*>\s*" + re.escape(title.encode()), re.I)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if title := crawler.settings["OUTAGE_PAGE_TITLE"]:
            return cls(title)
        raise NotConfigured

    def process_response(self, request: Request, response: Response) -> Response:
        is_outage = self._title_pattern.search(response.body)
        return response.replace(status=HTTPStatus.SERVICE_UNAVAILABLE.value) if is_outage else response


class BackoffRetryMiddleware(RetryMiddleware):
    """Retries connection errors and transient statuses with exponential backoff, and obeys Retry-After on any error."""

    def process_exception(self, request: Request, exception: Exception, spider: Spider | None = None) -> Request | None:
        return self._build_retry(request, exception) if isinstance(exception, self.exceptions_to_retry) else None

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        retry_after = parse_retry_after(response) if response.status >= 400 else None
        if retry_after is None and response.status not in self.retry_http_codes:
            return response
        min_delay = retry_after or 0
        reason = f"HTTP {response.status}"
        if min_delay <= MAX_RETRY_DELAY_SECONDS and (retry := self._build_retry(request, reason, min_delay)):
            return retry
        # Requesting the next page would violate the rate limit.
        if retry_after:
            raise CrawlAborted(f"the site returned {reason} with a Retry-After of {retry_after:,.0f} seconds")
        if response.status == HTTPStatus.TOO_MANY_REQUESTS:
            raise CrawlAborted(f"the site returned {reason} on every retry")
        return response

    def _build_retry(self, request: Request, reason: str | Exception, min_delay: float = 0) -> Request | None:
        """Return a delayed copy of `request`, or None if it has been retried `RETRY_TIMES` times."""
        assert self.crawler.spider
        retry = get_retry_request(request, spider=self.crawler.spider, reason=reason)
        if retry:
            backoff = self.crawler.settings.getfloat("DOWNLOAD_DELAY") * BACKOFF_FACTOR ** retry.meta["retry_times"]
            retry.meta["delay"] = max(min_delay, min(backoff, MAX_RETRY_DELAY_SECONDS))
        return retry


def parse_retry_after(response: Response) -> float | None:
    """Return the Retry-After header in seconds from now, or None if it is absent or invalid."""
    value = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    if value.isdecimal():
        return float(value)
    try:
        return max(0.0, (parsedate_to_datetime(value) - dt.datetime.now(dt.UTC)).total_seconds())
    except ValueError, TypeError:
        return None
