"""Crawls of healthy and faulty mock sites."""

import datetime as dt
import gzip
import re
from dataclasses import replace

import pytest

from mediastance.app.demo import mock_sites
from mediastance.app.demo.mock_sites import MockResponse, MockSite
from mediastance.app.demo.sites import run_mock_server, serve_mock_sites
from mediastance.core import records
from mediastance.core.errors import UserError
from mediastance.tasks.ingestion.crawl import resolve_date_range
from mediastance.tasks.ingestion.feeds import SITES_BY_FEED
from mediastance.tasks.ingestion.freshness import find_missing_range
from tests.support.crawling import (
    CAPTIONS,
    CNN,
    FOX,
    MSNBC,
    REDESIGNED,
    crawl_june,
    get_days_in_state,
    get_requested_paths,
    get_stored_days,
    inject_faults,
    make_daily_transcripts,
    make_june_date,
    make_transcript,
    read_transcripts,
    replace_in_body,
)

pytestmark = pytest.mark.usefixtures("forked_spiders")


@pytest.fixture(autouse=True)
def small_page_size(monkeypatch):
    monkeypatch.setattr(MockSite, "page_size", 2)


@pytest.mark.parametrize("feed", [CNN, FOX, MSNBC, CAPTIONS], ids=str)
def test_a_range_is_fetched_completely_and_once(corpus, feed):
    days_and_topics = (1, "tax"), (2, "tax"), (2, "rain"), (4, "tax"), (5, "tax")
    transcripts = [make_transcript(feed, make_june_date(day), topic) for day, topic in days_and_topics]
    site = SITES_BY_FEED[feed]
    with serve_mock_sites(transcripts) as sites:
        server = sites.servers[site.name]
        first = crawl_june(corpus, sites, feed, 2, 4, contact="ann@example.org")
        requests = list(server.requests)
        second = crawl_june(corpus, sites, feed, 2, 4)
    assert (first.errors, first.counts["new"], second.errors, second.counts["new"]) == ([], 3, [], 0)
    assert server.requests == requests
    assert len(set(requests)) == len(requests)
    assert requests[0][0] == "/robots.txt"
    assert all(agent.startswith("mediastance/") and "ann@example.org" in agent for _, agent in requests)
    assert list(get_days_in_state(corpus, "complete")) == [2, 3, 4]
    for row, expected in zip(read_transcripts(corpus).sort("date", "url").to_dicts(), transcripts[1:4], strict=True):
        assert row["text"].endswith(expected.text)
        assert (row["source"], row["network"], row["show"], row["date"]) == (*feed, expected.show, expected.date)
        assert row["url"].startswith(site.base_url)


def test_future_days_are_dropped_and_a_range_without_a_past_day_is_rejected(monkeypatch):
    monkeypatch.setattr(records, "get_today", lambda: make_june_date(10))
    assert resolve_date_range(make_june_date(10), dt.date.max) == (make_june_date(10), make_june_date(10))
    with pytest.raises(UserError, match=r"starts in the future \(2020-06-11\)"):
        resolve_date_range(make_june_date(11), make_june_date(12))
    with pytest.raises(UserError, match="swap the dates"):
        resolve_date_range(make_june_date(2), make_june_date(1))


def test_faulty_pages_leave_gaps_that_a_second_crawl_fills(corpus):
    transcripts = [make_transcript(CNN, make_june_date(day), topic) for day in range(1, 9) for topic in ("tax", "rain")]
    with serve_mock_sites(transcripts) as sites, run_mock_server(lambda path: MockResponse()) as other_host:
        server = sites.servers["cnn"]
        faults_by_day = {
            1: MockResponse(status=500),
            2: lambda response: replace(response, headers={"Content-Length": "99999", "Connection": "close"}),
            3: lambda response: replace(response, body=response.body[:-60]),
            4: MockResponse(status=302, headers={"Location": f"{other_host.url}/moved"}),
            5: replace_in_body(b"ANN LEE", b"ANN LEE" + b" word" * 1_000_001),
            6: MockResponse(status=403),
            7: MockResponse(status=404),
            8: replace_in_body(b"The Stories Of The Day. Aired", b"Did Not Air"),
        }
        faults = inject_faults(server, {f"06-0{day}/segment/01": fault for day, fault in faults_by_day.items()})
        result = crawl_june(corpus, sites, CNN, 1, 8)
        expected_reasons = ["HTTP 500", "DataLoss", "truncated", "its host is not", "over the limit", "HTTP 403"]
        gaps = get_days_in_state(corpus, "failed")
        assert (list(gaps), len(result.errors)) == ([1, 2, 3, 4, 5, 6], 6)
        for expected, reason in zip(expected_reasons, gaps.values(), strict=True):
            assert expected in reason
        assert get_days_in_state(corpus, "complete") == {7: "1 not found", 8: "1 did not air"}
        assert result.counts == {"new": 8, "revised": 0, "known": 0, "not found": 1, "did not air": 9}
        assert [len(get_requested_paths(server, f"06-0{day}/segment/01")) for day in (1, 6)] == [5, 1]
        assert not other_host.requests
        assert not get_requested_paths(server, "segment/00")

        faults.clear()
        server.requests.clear()
        result = crawl_june(corpus, sites, CNN, 1, 8)
        assert (result.errors, result.counts["new"], len(get_requested_paths(server, "segment"))) == ([], 6, 6)
        assert len(get_days_in_state(corpus, "complete")) == 8


def test_a_day_without_a_transcript_is_a_gap(corpus):
    with serve_mock_sites(make_daily_transcripts(CNN, 5)) as sites:
        faults = {
            "01/segment": REDESIGNED,
            "02/segment": MockResponse(status=404),
            "/date/2020-06-03": REDESIGNED,
            "/date/2020-06-04": MockResponse(status=404),
            "/date/2020-06-05": replace_in_body(b"2020-06-05", b"2020-06-30"),
        }
        inject_faults(sites.servers["cnn"], faults)
        assert len(crawl_june(corpus, sites, CNN, 1, 5).errors) == 5
    assert list(get_days_in_state(corpus, "failed")) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("feed", "substring", "fault", "expected_error"),
    [
        (FOX, "/transcript/", REDESIGNED, "lacks a headline"),
        (FOX, "/transcript/", MockResponse(status=404), "none of the 3 listed pages"),
        (FOX, "page=", replace_in_body(b"/transcript/", b"/shows/"), "lists no transcripts"),
        (FOX, "page=2", MockResponse(status=500), "HTTP 500"),
        (MSNBC, "/wp-json", replace_in_body(b'"content"', b'"body"'), "content"),
        (MSNBC, "/wp-json", replace_in_body(b'wp-block-paragraph\\">', b'\\"><script>'), "none of the 3 posts"),
        (MSNBC, "&page=2", lambda response: replace(response, body=b"[]"), "2 of 3 posts"),
        (CAPTIONS, "/details/", replace_in_body(b"snipin", b"minute"), "none of the 1 listed pages"),
        (CAPTIONS, "/advancedsearch", replace_in_body(b"_202006", b"_202005"), "a result of another query"),
        (CAPTIONS, "/advancedsearch", MockResponse(b'{"error": "backend timeout"}'), "failed: backend timeout"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_changed_or_incomplete_site_fails_every_day(corpus, feed, substring, fault, expected_error):
    with serve_mock_sites(make_daily_transcripts(feed, 3)) as sites:
        inject_faults(sites.servers[SITES_BY_FEED[feed].name], {substring: fault})
        assert expected_error in crawl_june(corpus, sites, feed, 1, 3).errors[0]
    assert list(get_days_in_state(corpus, "failed")) == [1, 2, 3]


@pytest.mark.parametrize(
    ("robots", "expected_error"),
    [
        (MockResponse(b"User-agent: mediastance\nDisallow: /"), "forbidden by robots.txt"),
        (MockResponse(status=503), "HTTP 503"),
    ],
)
def test_no_page_is_requested_unless_robots_txt_allows_it(corpus, robots, expected_error):
    with serve_mock_sites(make_daily_transcripts(CNN, 1)) as sites:
        inject_faults(sites.servers["cnn"], {"/robots.txt": robots})
        result = crawl_june(corpus, sites, CNN, 1, 30)
    assert set(get_requested_paths(sites.servers["cnn"])) == {"/robots.txt"}
    assert expected_error in result.errors[0]
    assert len(get_days_in_state(corpus, "failed")) == 30


def test_consecutive_failures_abort_the_crawl_but_do_not_block_the_next(corpus):
    transcripts = [make_transcript(CNN, make_june_date(1), topic) for topic in range(12)]
    with serve_mock_sites([*transcripts, make_transcript(CNN, make_june_date(2))]) as sites:
        inject_faults(sites.servers["cnn"], {"01/segment": MockResponse(status=403)})
        assert crawl_june(corpus, sites, CNN, 1, 2).errors[-1] == "aborted after 10 consecutive failures"
        assert (len(get_requested_paths(sites.servers["cnn"], "segment")), get_stored_days(corpus)) == (10, [])
        crawl_june(corpus, sites, CNN, 1, 2)
    assert (get_stored_days(corpus), list(get_days_in_state(corpus, "failed"))) == ([2], [1])


def test_fox_pages_are_fetched_again_only_for_the_range_that_needs_them(corpus):
    with serve_mock_sites([make_transcript(FOX, make_june_date(day)) for day in (1, 10, 11, 12, 20, 25)]) as sites:
        server = sites.servers["fox"]
        day_11, day_12, day_20 = (f"-{make_june_date(day):%j%y}-" for day in (11, 12, 20))
        faults = inject_faults(server, {day_11: MockResponse(status=404), day_12: MockResponse(status=500)})
        result = crawl_june(corpus, sites, FOX, 10, 19)
        assert result.counts == {"new": 1, "revised": 0, "known": 0, "not found": 1, "aired on another day": 2}
        # The failed page could have aired on any day up to its last modification.
        assert list(get_days_in_state(corpus, "failed")) == [10, 11, 12, 13, 14, 15]

        del faults[day_12]
        server.requests.clear()
        assert not crawl_june(corpus, sites, FOX, 10, 20).errors
        first_path, second_path = get_requested_paths(server, "/transcript/")
        assert day_20 in first_path
        assert day_12 in second_path
    assert get_stored_days(corpus) == [10, 12, 20]
    assert list(get_days_in_state(corpus, "complete")) == list(range(10, 21))


def test_gzipped_sitemaps_are_read(corpus):
    def respond_with_gzip(path):
        if page := re.fullmatch(r"/sitemap-(\d+)\.xml\.gz", path):
            body = gzip.compress(respond(f"/sitemap.xml?page={page[1]}").body)
            return MockResponse(body, headers={"Content-Type": "application/gzip"})
        response = respond(path)
        return replace(response, body=re.sub(rb"\.xml\?type=articles&amp;page=(\d+)", rb"-\1.xml.gz", response.body))

    with serve_mock_sites(make_daily_transcripts(FOX, 3)) as sites:
        server = sites.servers["fox"]
        respond, server.respond = server.respond, respond_with_gzip
        assert not crawl_june(corpus, sites, FOX, 1, 3).errors
    assert (get_stored_days(corpus), len(get_requested_paths(server, ".gz"))) == ([1, 2, 3], 3)


def test_msnbc_posts_are_stored_once_under_their_air_date(corpus):
    essay = make_transcript(MSNBC, make_june_date(2)).model_copy(update={"text": "Some thoughts on the budget."})
    late_upload = make_transcript(MSNBC, make_june_date(29))
    set_upload_time = replace_in_body(b"2020-06-29T21:00:00", b"2020-06-29T13:48:28")
    set_title_date = replace_in_body(b"6/29/20", b"6/3/20")
    with serve_mock_sites([*make_daily_transcripts(MSNBC, 1) * 2, essay, late_upload]) as sites:
        inject_faults(sites.servers["msnbc"], {"/wp-json": lambda response: set_title_date(set_upload_time(response))})
        result = crawl_june(corpus, sites, MSNBC, 1, 3)
    assert result.counts == {"new": 2, "revised": 0, "known": 0, "duplicate": 1, "not a transcript": 1}
    assert (result.errors, get_stored_days(corpus)) == ([], [1, 3])


def test_captions_of_a_legacy_station_are_crawled_if_the_current_one_has_none(corpus, monkeypatch):
    monkeypatch.setitem(mock_sites.STATIONS, "msnbc", "MSNBC")
    with serve_mock_sites(make_daily_transcripts(CAPTIONS, 1)) as sites:
        assert not crawl_june(corpus, sites, CAPTIONS, 1, 1).errors
    assert "/details/MSNBC_20200602_" in corpus.read_catalog()["url"].item()


def test_late_and_revised_captions_are_fetched_by_a_later_nightly_run(corpus, monkeypatch):
    def crawl_missing_days(today):
        monkeypatch.setattr(records, "get_today", lambda: make_june_date(today))
        start, end = find_missing_range(corpus, CAPTIONS, make_june_date(today))
        return crawl_june(corpus, sites, CAPTIONS, start.day, end.day)

    with serve_mock_sites([make_transcript(CAPTIONS, make_june_date(day)) for day in (8, 10, 15)]) as sites:
        faults = inject_faults(sites.servers["archive"], {"details/MSNBCW_20200611": replace_in_body(b"snipin", b"")})
        first = crawl_missing_days(10)
        assert (first.errors, first.counts["new"], first.counts["no captions"]) == ([], 1, 1)
        assert list(get_days_in_state(corpus, "provisional")) == [7, 8, 9, 10]
        faults.clear()
        faults["details/MSNBCW_20200609"] = replace_in_body(b"budget", b"election")
        second = crawl_missing_days(20)
    assert (second.errors, second.counts["new"], second.counts["revised"]) == ([], 2, 1)
    assert "election" in read_transcripts(corpus)["text"][0]
    assert list(get_days_in_state(corpus, "complete")) == list(range(7, 13))
