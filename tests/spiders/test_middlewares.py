"""The middlewares' decisions, tested without a download and therefore without waiting."""

import datetime as dt
from email.utils import format_datetime

import pytest
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError, DownloadTimeoutError
from scrapy.http import Response
from scrapy.robotstxt import ProtegoRobotParser
from scrapy.statscollectors import MemoryStatsCollector

from mediastance.core.study import CrawlSettings
from mediastance.spiders.errors import CrawlAborted, CrawlError
from mediastance.spiders.middlewares import (
    BackoffRetryMiddleware,
    SameHostMiddleware,
    StrictRobotsMiddleware,
    parse_retry_after,
)
from mediastance.spiders.settings import build_scrapy_settings

BASE_URL = "https://news.example.test"
URL = f"{BASE_URL}/page"


@pytest.fixture
def crawler():
    crawler = Crawler(Spider, build_scrapy_settings(CrawlSettings(), BASE_URL))
    crawler.stats = MemoryStatsCollector(crawler)
    crawler.spider = Spider.from_crawler(crawler, name="test")
    return crawler


def make_response(retry_after="", status=429):
    return Response(URL, status=status, headers={"Retry-After": retry_after})


@pytest.mark.parametrize("error", [DownloadFailedError(), DownloadTimeoutError(), ConnectionResetError()], ids=repr)
def test_connection_errors_are_retried_with_exponential_backoff(crawler, error):
    middleware, request, delays = BackoffRetryMiddleware.from_crawler(crawler), Request(URL), []
    while request := middleware.process_exception(request, error):
        delays.append(request.meta["delay"])
    assert delays == [3, 9, 27, 81]


@pytest.mark.parametrize("status", [403, 429, 503])
def test_retry_after_extends_the_backoff_and_aborts_the_crawl_after_the_last_retry(crawler, status):
    middleware, request, delays = BackoffRetryMiddleware.from_crawler(crawler), Request(URL), []
    for retry_after in ("0", "120", "1", "600"):
        request = middleware.process_response(request, make_response(retry_after, status))
        delays.append(request.meta["delay"])
    assert delays == [3, 120, 27, 600]
    with pytest.raises(CrawlAborted, match=f"HTTP {status}"):
        middleware.process_response(request, make_response("1", status))


def test_a_429_on_every_retry_aborts_the_crawl(crawler):
    with pytest.raises(CrawlAborted, match="HTTP 429 on every retry"):
        BackoffRetryMiddleware.from_crawler(crawler).process_response(
            Request(URL, meta={"retry_times": 4}), make_response()
        )


@pytest.mark.parametrize("response", [make_response(status=403), make_response("5", status=200)], ids=repr)
def test_a_permanent_error_or_a_success_is_not_retried(crawler, response):
    assert BackoffRetryMiddleware.from_crawler(crawler).process_response(Request(URL), response) is response


def test_retry_after_may_be_a_date_or_invalid():
    tomorrow = format_datetime(dt.datetime.now(dt.UTC) + dt.timedelta(days=1), usegmt=True)
    assert parse_retry_after(make_response(tomorrow)) > 3600
    assert parse_retry_after(make_response("Sun, 06 Nov 1994 08:49:37 GMT")) == 0
    assert parse_retry_after(make_response("soon")) is None


def test_crawl_delay_is_obeyed(crawler):
    middleware, request = StrictRobotsMiddleware(crawler), Request(URL)
    middleware.record_response(Response(URL))
    middleware.process_request_2(ProtegoRobotParser(b"User-agent: *\nCrawl-delay: 7", None), request)
    assert request.meta["delay"] == 7


def test_only_robots_txt_may_come_from_another_host_of_the_domain():
    middleware, meta = SameHostMiddleware(BASE_URL), {"is_robotstxt_request": True}
    middleware.process_request(Request(URL))
    middleware.process_request(Request("https://www.example.test/robots.txt", meta=meta))
    for request in Request("https://www.example.test/page"), Request("https://other.test/robots.txt", meta=meta):
        with pytest.raises(CrawlError, match=r"its host is not news\.example\.test"):
            middleware.process_request(request)
