import datetime as dt

import pytest

from mediastance.app.commands.crawling import format_feed_check
from mediastance.app.demo.sites import serve_mock_sites
from mediastance.core.records import get_today
from mediastance.core.storage.ledger import Feed
from mediastance.tasks.ingestion.check import check_feeds
from tests.support.crawling import (
    CAPTIONS,
    CNN,
    FOX,
    MSNBC,
    REDESIGNED,
    get_requested_paths,
    inject_faults,
    make_crawl_settings,
    make_transcript,
)


@pytest.mark.usefixtures("forked_spiders")
def test_check_reports_which_parsers_work():
    air_date = get_today() - dt.timedelta(days=3)
    healthy_feeds, redesigned_feed = [CNN, FOX, MSNBC, CAPTIONS], Feed("captions", "fox")
    with serve_mock_sites([make_transcript(feed, air_date) for feed in [*healthy_feeds, redesigned_feed]]) as sites:
        inject_faults(sites.servers["archive"], {"/details/FOXNEWSW": REDESIGNED})
        lines = {result.feed: format_feed_check(result) for result in check_feeds(make_crawl_settings(sites))}
    for feed in healthy_feeds:
        assert lines[feed].startswith(f"ok     {feed}: The Evening Desk, {air_date}, ")
    assert lines[Feed("captions", "cnn")] == "FAILED cnn captions: no transcript was found (none is listed)"
    assert lines[redesigned_feed].endswith("the layout may have changed")
    assert len(get_requested_paths(sites.servers["cnn"], "segment")) == 1
    assert len(get_requested_paths(sites.servers["fox"], "/transcript/")) == 1
