"""The crawling part of `backfill` and `nightly`. The analysis is replaced by a function that records its request."""

import datetime as dt
import json
import re
import sys
import threading
from itertools import groupby

import psutil
import pytest

from mediastance.app.demo.mock_sites import MockResponse
from mediastance.app.demo.sites import serve_mock_sites
from mediastance.core.errors import UserError
from mediastance.core.records import get_today
from mediastance.core.storage.ledger import Feed, Ledger
from mediastance.core.workspace import Workspace
from mediastance.flows import ingestion
from mediastance.spiders import process
from tests.support.crawling import CAPTIONS, CNN, get_requested_paths, inject_faults, make_june_date, make_transcript
from tests.support.forked_spiders import forked_spiders  # noqa: F401
from tests.support.polling import wait_until
from tests.support.prefect_server import find_latest_run, read_dependencies
from tests.support.workspaces import edit_study

NETWORKS = ["cnn", "fox", "msnbc"]
JUNE_1 = make_june_date(1)


@pytest.fixture(autouse=True)
def scorer_requests(monkeypatch):
    requests = []
    monkeypatch.setattr(ingestion, "run_analysis", lambda workspace, request, crawls: requests.append(request))
    return requests


def create_workspace(directory, sites, networks):
    mirrors = ", ".join(f'{name} = "{url}"' for name, url in sites.mirrors.items())
    workspace = Workspace.create(directory / "study", "unused-model")
    workspace = edit_study(workspace, "\n[crawl]", f"\n[crawl]\ndelay = 0\nmirrors = {{ {mirrors} }}")
    return edit_study(workspace, "\n[selection]", f"\n[selection]\nnetworks = {json.dumps(networks)}")


@pytest.mark.usefixtures("forked_spiders")
def test_hosts_are_crawled_concurrently_and_the_feeds_of_one_host_in_sequence(tmp_path, prefect_api, scorer_requests):
    # The first captions feed fails, which must not block the others.
    feeds = [*(Feed("official", network) for network in NETWORKS), Feed("captions", "fox"), CAPTIONS]
    with serve_mock_sites([make_transcript(feed, JUNE_1) for feed in feeds]) as sites:
        barrier = threading.Barrier(len(NETWORKS), timeout=60)
        for name in NETWORKS:
            inject_faults(sites.servers[name], {"/robots.txt": lambda response: barrier.wait() >= 0 and response})
        inject_faults(sites.servers["archive"], {"TV-CNN": MockResponse(status=403)})
        workspace = create_workspace(tmp_path, sites, NETWORKS)
        with pytest.raises(UserError, match=r"^cnn captions: \S+ HTTP 403$"):
            ingestion.backfill(JUNE_1, JUNE_1, workspace=str(workspace.root))
    assert (len(workspace.corpus.read_catalog()), len(scorer_requests)) == (len(feeds), 1)
    stations = re.findall("robots|CNN|FOX|MSN", " ".join(get_requested_paths(sites.servers["archive"])))
    assert [station for station, _ in groupby(stations)] == ["robots", "CNN", "robots", "FOX", "robots", "MSN"]
    dependencies = read_dependencies(prefect_api, find_latest_run(prefect_api, workspace), task_count=8)
    assert dependencies["crawl fox official"] == dependencies["crawl cnn captions"] == {"plan backfill"}
    assert dependencies["crawl fox captions"] == {"plan backfill", "crawl cnn captions"}
    assert dependencies["publish crawls"] == {name for name in dependencies if name.startswith("crawl ")}


@pytest.mark.parametrize(
    ("start_offset", "networks", "expected_message"), [(2, NETWORKS, "in the future"), (-9, ["npr"], "No spider")]
)
def test_a_backfill_with_nothing_to_crawl_fails(tmp_path, prefect_api, start_offset, networks, expected_message):
    start = get_today() + dt.timedelta(days=start_offset)
    with serve_mock_sites([]) as sites:
        workspace = create_workspace(tmp_path, sites, networks)
        with pytest.raises(UserError, match=expected_message):
            ingestion.backfill(start, start, workspace=str(workspace.root))
    assert find_latest_run(prefect_api, workspace)["state_type"] == "FAILED"


@pytest.mark.usefixtures("forked_spiders")
def test_nightly_ignores_a_stale_feed_only_while_its_network_is_not_selected(tmp_path, prefect_api, scorer_requests):
    recent_days = [get_today() - dt.timedelta(days=offset) for offset in range(5)]
    with serve_mock_sites([make_transcript(CAPTIONS, day) for day in recent_days]) as sites:
        workspace = create_workspace(tmp_path, sites, ["msnbc"])
        Ledger(workspace.corpus).record_days(CNN, [(recent_days[1], "provisional", "")], recent_days[1])
        ingestion.nightly(str(workspace.root))
        assert not sites.servers["cnn"].requests
        assert read_dependencies(prefect_api, find_latest_run(prefect_api, workspace), task_count=4) == {
            "find missing days": set(),
            "crawl msnbc captions": {"find missing days"},
            "publish crawls": {"crawl msnbc captions"},
            "check freshness": {"crawl msnbc captions"},
        }
        edit_study(workspace, '\nnetworks = ["msnbc"]', '\nnetworks = ["cnn"]')
        with pytest.raises(UserError, match="cnn official: crawls have found no transcript"):
            ingestion.nightly(str(workspace.root))
    assert [request.reported for request in scorer_requests] == [True, True]


def test_an_interrupted_backfill_kills_its_spiders_and_starts_no_more(tmp_path, monkeypatch):
    command = [sys.executable, "-c", "import time; time.sleep(600)"]
    monkeypatch.setattr(process, "WORKER_COMMAND", command)

    def list_spiders():
        children = psutil.Process().children()
        return [child for child in children if child.status() != "zombie" and command[-1] in child.cmdline()]

    def interrupt_flow(futures):
        wait_until(lambda: len(list_spiders()) == 3)
        raise KeyboardInterrupt

    monkeypatch.setattr(ingestion, "wait", interrupt_flow)
    with serve_mock_sites([]) as sites:
        workspace = create_workspace(tmp_path, sites, ["cnn", "fox"])
        with pytest.raises(KeyboardInterrupt):
            ingestion.backfill(JUNE_1, JUNE_1, workspace=str(workspace.root))
    assert list_spiders() == []
    assert Ledger(workspace.corpus).read_days().is_empty()
