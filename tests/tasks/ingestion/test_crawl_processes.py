"""Crawls that are killed, interrupted or run concurrently."""

import subprocess
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import pytest

from mediastance.app.demo.sites import serve_mock_sites
from mediastance.core.runtime.progress import add_progress_listener
from mediastance.core.storage.corpus import Corpus
from mediastance.core.storage.ledger import Ledger
from mediastance.spiders import process
from mediastance.tasks.ingestion import crawl
from tests.support.crawling import (
    CNN,
    FOX,
    crawl_june,
    get_days_in_state,
    get_requested_paths,
    get_stored_days,
    inject_faults,
    make_crawl_settings,
    make_daily_transcripts,
    make_june_date,
    read_transcripts,
)
from tests.support.polling import wait_until

CRAWL_SCRIPT = """
import datetime as dt, pathlib, sys
from mediastance.core.storage.corpus import Corpus
from mediastance.core.study import CrawlSettings
from mediastance.tasks.ingestion import crawl

root, settings, network = sys.argv[1:]
crawl.COMMIT_INTERVAL_SECONDS = 0
feed, start, end = crawl.Feed("official", network), dt.date(2020, 6, 1), dt.date(2020, 6, 6)
crawl.crawl_feed(Corpus(pathlib.Path(root)), CrawlSettings.model_validate_json(settings), feed, start, end)
"""


def has_exited(child):
    with suppress(psutil.NoSuchProcess):
        return child.status() == psutil.STATUS_ZOMBIE
    return True


def list_spider_processes():
    return [child for child in psutil.Process().children() if not has_exited(child) and is_spider(child)]


def is_spider(child):
    return "mediastance.spiders.worker" in child.cmdline()


@pytest.mark.usefixtures("forked_spiders")
@pytest.mark.parametrize(
    ("feed", "fourth_page"), [(CNN, "06-04/segment"), (FOX, f"-{make_june_date(4):%j%y}-")], ids=["cnn", "fox"]
)
def test_a_killed_crawl_leaves_no_orphan_and_resumes_to_the_same_tables(corpus, tmp_path, feed, fourth_page):
    reference, unblocked = Corpus(tmp_path / "reference"), threading.Event()
    with serve_mock_sites(make_daily_transcripts(feed, 6)) as sites:
        server = sites.servers[feed.network]
        inject_faults(server, {fourth_page: lambda response: unblocked.wait() and response})
        arguments = corpus.root, make_crawl_settings(sites).model_dump_json(), feed.network
        with psutil.Popen([sys.executable, "-c", CRAWL_SCRIPT, *arguments]) as parent:
            try:
                wait_until(lambda: get_stored_days(corpus) == [1, 2, 3])
                (spider,) = parent.children()
            finally:
                parent.kill()
        wait_until(lambda: has_exited(spider))
        assert set(get_days_in_state(corpus, "complete")) <= {1, 2, 3}
        unblocked.set()
        server.requests.clear()
        assert not crawl_june(corpus, sites, feed, 1, 6).errors
        assert len(get_requested_paths(server, "segment") + get_requested_paths(server, "/transcript/")) == 3
        crawl_june(reference, sites, feed, 1, 6)
    assert read_transcripts(corpus).equals(read_transcripts(reference))
    assert Ledger(corpus).read_days().equals(Ledger(reference).read_days())


def test_an_exception_in_the_parent_kills_the_spider(corpus):
    spiders = []

    def interrupt_crawl(completed, total):
        spiders.extend(list_spider_processes())
        raise KeyboardInterrupt

    @contextmanager
    def listen_to_progress(title):
        yield interrupt_crawl

    with (
        serve_mock_sites(make_daily_transcripts(CNN, 30)) as sites,
        add_progress_listener(listen_to_progress),
        pytest.raises(KeyboardInterrupt),
    ):
        crawl_june(corpus, sites, CNN, 1, 30, delay=0.1)
    assert [spider.is_running() for spider in spiders] == [False]


def test_cancelling_kills_a_spider_that_sends_nothing_and_records_no_gap(corpus, monkeypatch):
    command = [sys.executable, "-c", "import time; time.sleep(600)", "mediastance.spiders.worker"]
    monkeypatch.setattr(process, "WORKER_COMMAND", command)
    cancel_event, day = threading.Event(), make_june_date(1)
    with serve_mock_sites([]) as sites, ThreadPoolExecutor() as executor:
        future = executor.submit(crawl.crawl_feed, corpus, make_crawl_settings(sites), CNN, day, day, cancel_event)
        (spider,) = wait_until(list_spider_processes)
        cancel_event.set()
        assert isinstance(future.exception(), CancelledError)
    assert not spider.is_running()
    assert Ledger(corpus).read_days().is_empty()


def test_a_spider_that_crashes_leaves_gaps(corpus, monkeypatch):
    monkeypatch.setattr(process, "WORKER_COMMAND", [sys.executable, "-c", "raise MemoryError('out of memory')"])
    with serve_mock_sites([]) as sites:
        result = crawl_june(corpus, sites, CNN, 1, 2)
    assert result.errors == ["the spider process exited with status 1. MemoryError: out of memory"]
    assert list(get_days_in_state(corpus, "failed")) == [1, 2]


@pytest.mark.usefixtures("forked_spiders")
def test_concurrent_crawls_of_overlapping_ranges_lose_nothing(corpus, monkeypatch):
    monkeypatch.setattr(crawl, "COMMIT_INTERVAL_SECONDS", 0)
    barrier = threading.Barrier(2)
    with serve_mock_sites(make_daily_transcripts(CNN, 12)) as sites, ThreadPoolExecutor() as executor:
        inject_faults(sites.servers["cnn"], {"/robots.txt": lambda response: barrier.wait() in (0, 1) and response})
        futures = [executor.submit(crawl_june, corpus, sites, CNN, *days) for days in ((1, 8), (5, 12))]
        assert [future.result().errors for future in futures] == [[], []]
    assert [date.day for date in read_transcripts(corpus)["date"]] == list(range(1, 13))
    assert list(get_days_in_state(corpus, "complete")) == list(range(1, 13))


@pytest.mark.parametrize(
    ("module", "excluded_module"), [("tasks.ingestion.freshness", "scrapy"), ("spiders.worker", "polars")]
)
def test_slow_imports_are_confined_to_the_process_that_needs_them(module, excluded_module):
    script = f"import sys, mediastance.{module}; assert '{excluded_module}' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
