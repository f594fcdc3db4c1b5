"""Crawls during outages and rate limits. `delay` scales the backoff, so these tests divide all times by 100."""

import threading
import time

import pytest

from mediastance.app.demo.mock_sites import MockResponse
from mediastance.app.demo.sites import serve_mock_sites
from mediastance.core.study import CrawlSettings
from tests.support.crawling import (
    CAPTIONS,
    CNN,
    crawl_june,
    fail_once,
    get_days_in_state,
    get_requested_paths,
    get_stored_days,
    inject_faults,
    make_daily_transcripts,
    make_june_date,
    make_transcript,
)

pytestmark = pytest.mark.usefixtures("forked_spiders")

TIME_SCALE = 0.01
OUTAGE_PAGE = MockResponse(b"<html><head><title>Internet Archive: Temporarily Offline</title></head></html>")


def reset_connection(response):
    raise ConnectionResetError


def fail_for(seconds, fault):
    """Apply `fault` from the first request until `seconds` later. A slow machine only makes the outage easier."""
    request_times = []

    def respond(response):
        request_times.append(time.monotonic())
        return fault(response) if request_times[-1] - request_times[0] < seconds else response

    return respond


@pytest.mark.parametrize(
    ("feed", "site_name", "substring", "fault"),
    [
        (CNN, "cnn", "/robots.txt", reset_connection),
        (CNN, "cnn", "segment", reset_connection),
        (CNN, "cnn", "segment", lambda response: MockResponse(status=520)),
        (CAPTIONS, "archive", "/advancedsearch", lambda response: OUTAGE_PAGE),
        (CAPTIONS, "archive", "/details/", lambda response: OUTAGE_PAGE),
    ],
    ids=["robots.txt reset", "page reset", "520", "outage page for a listing", "outage page for an item"],
)
def test_a_40_second_outage_loses_no_page(corpus, feed, site_name, substring, fault):
    with serve_mock_sites(make_daily_transcripts(feed, 2)) as sites:
        inject_faults(sites.servers[site_name], {substring: fail_for(40 * TIME_SCALE, fault)})
        result = crawl_june(corpus, sites, feed, 1, 2, delay=CrawlSettings().delay * TIME_SCALE)
    assert (result.errors, get_stored_days(corpus)) == ([], [1, 2])


def test_a_timeout_is_retried(corpus):
    first_request, test_finished = threading.Semaphore(1), threading.Event()

    def block_first_request(response):
        if first_request.acquire(blocking=False):
            test_finished.wait()
        return response

    with serve_mock_sites(make_daily_transcripts(CNN, 1)) as sites:
        inject_faults(sites.servers["cnn"], {"segment": block_first_request})
        result = crawl_june(corpus, sites, CNN, 1, 1, timeout=0.5)
        test_finished.set()
    assert (result.errors, get_stored_days(corpus)) == ([], [1])


def test_a_persistent_outage_page_is_a_gap_and_not_an_item_without_captions(corpus):
    with serve_mock_sites([make_transcript(CAPTIONS, make_june_date(1), topic) for topic in ("tax", "rain")]) as sites:
        inject_faults(sites.servers["archive"], {"_000200_": OUTAGE_PAGE})
        result = crawl_june(corpus, sites, CAPTIONS, 1, 1)
    assert (result.counts["new"], "no captions" in result.counts) == (1, False)
    assert get_days_in_state(corpus, "failed")[1].endswith("HTTP 503")


@pytest.mark.parametrize("status", [403, 429])
def test_a_short_retry_after_is_obeyed_and_a_long_one_aborts_the_crawl(corpus, status):
    with serve_mock_sites(make_daily_transcripts(CNN, 3)) as sites:
        server = sites.servers["cnn"]
        faults = {
            "01/segment": fail_once(MockResponse(status=status, headers={"Retry-After": "1"})),
            "02/segment": MockResponse(status=status, headers={"Retry-After": "86400"}),
        }
        inject_faults(server, faults)
        result = crawl_june(corpus, sites, CNN, 1, 3)
    assert result.errors == [f"the site returned HTTP {status} with a Retry-After of 86,400 seconds"]
    assert get_requested_paths(server, "02/segment") == get_requested_paths(server)[-1:]
    assert (get_stored_days(corpus), list(get_days_in_state(corpus, "failed"))) == ([1], [2, 3])
