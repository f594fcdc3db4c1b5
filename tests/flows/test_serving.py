"""`mediastance serve` in a subprocess, with its own Prefect server, schedule and UI, and mock sites on loopback.

The study has no labels, so that no flow run in a subprocess has to import torch.
"""

import datetime as dt
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx
import polars as pl
import psutil
import pytest
from prefect.settings import temporary_settings

from mediastance.app.demo.sample import generate_broadcasts
from mediastance.app.demo.sites import serve_mock_sites
from mediastance.core.records import get_today
from mediastance.core.storage.ledger import Feed, Ledger
from mediastance.core.workspace import Workspace
from mediastance.flows.analysis import analyse
from mediastance.flows.deployments import DEPLOYMENTS, remove_former_deployments
from mediastance.tasks.training.training_set import load_starter_labels
from tests.support.browser import open_browser_page
from tests.support.commands import COMMAND, run_cli, run_cli_subprocess
from tests.support.crawling import REDESIGNED, inject_faults
from tests.support.notifications import receive_notices
from tests.support.polling import wait_until
from tests.support.prefect_server import (
    FINAL_STATES,
    connect_to_api,
    find_latest_run,
    get_unshared_environment,
    read_artifacts,
    read_dependencies,
)
from tests.support.workspaces import create_workspace, edit_study, populate_workspace

AUGUST = [dt.date(2020, 8, day) for day in range(1, 10)]
RECENT = [get_today() - dt.timedelta(offset) for offset in range(10)]
CNN_BACKFILL = {"start": "2020-08-01", "end": "2020-08-09", "networks": ["cnn"]}


@dataclass
class Served:
    workspace: Workspace
    sites: object
    environment: dict[str, str]
    process: psutil.Popen
    login_url: str
    ratios_url: str
    api: httpx.Client
    notices: list[dict[str, str]]

    def read_deployment(self, flow_name):
        return self.api.post("/deployments/filter", json={"flows": {"name": {"any_": [flow_name]}}}).json()[0]

    def create_run(self, flow_name, state=None, **parameters):
        """Send the request that the UI's form sends, without a retry."""
        path = f"/deployments/{self.read_deployment(flow_name)['id']}/create_flow_run"
        return self.api.post(path, json={"parameters": parameters, "state": state}).raise_for_status().json()

    def wait_for_final_state(self, run):
        def read_final_state():
            state = self.api.get(f"/flow_runs/{run['id']}").json()["state_type"]
            return state in FINAL_STATES and state

        return wait_until(read_final_state, 300)

    @contextmanager
    def stall_crawl(self):
        """Delay CNN's pages for 5 August until the block ends. Yield the event that a request for one sets."""
        requested, released = threading.Event(), threading.Event()

        def delay_response(response):
            requested.set()
            released.wait(300)
            return response

        faults = inject_faults(self.sites.servers["cnn"], {"2020-08-05": delay_response})
        try:
            yield requested
        finally:
            faults.clear()
            released.set()


def use_server(api_url, password):
    return temporary_settings({"api.url": api_url, "api.auth_string": password})


def list_living(processes):
    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(is_alive, processes))


@pytest.fixture(scope="module")
def served(tmp_path_factory, tiny_model):
    workspace = populate_workspace(create_workspace(tmp_path_factory.mktemp("served"), tiny_model), labels=0)
    sentences = load_starter_labels(workspace.study)[200:500]
    broadcasts = [
        *generate_broadcasts(sentences, AUGUST + RECENT, "official"),
        *generate_broadcasts(sentences, RECENT, "captions"),
    ]
    with ExitStack() as stack:
        sites = stack.enter_context(serve_mock_sites(broadcasts))
        mirrors = ", ".join(f'{name} = "{url}"' for name, url in sites.mirrors.items())
        workspace = edit_study(workspace, "[crawl]", f"[crawl]\ndelay = 0\nmirrors = {{ {mirrors} }}")
        # Every test here runs behind a proxy that refuses connections: the socket is bound, and never listens.
        proxy = stack.enter_context(socket.socket())
        proxy.bind(("127.0.0.1", 0))
        proxy_url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        environment = {name: value for name, value in get_unshared_environment().items() if name.lower() != "no_proxy"}
        environment |= {"http_proxy": proxy_url, "https_proxy": proxy_url, "PREFECT_RUNNER_POLL_FREQUENCY": "2"}
        log = stack.enter_context((workspace.root / "serve.log").open("w"))
        command = [*COMMAND, "serve", "--port", "0"]
        process = psutil.Popen(
            command, cwd=workspace.root, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
        )
        stack.callback(lambda: process.poll() is None and process.kill())
        login_url, ratios_url = (process.stdout.readline().split()[2] for _ in range(2))
        api_url = f"{login_url.partition('/login')[0]}/api"
        password = (workspace.root / ".prefect" / "password").read_text().strip()
        api = stack.enter_context(connect_to_api(api_url, password))
        wait_until(lambda: api.post("/deployments/count").json() == len(DEPLOYMENTS))
        stack.enter_context(use_server(api_url, password))
        notices = stack.enter_context(receive_notices(workspace))
        yield Served(workspace, sites, environment, process, login_url, ratios_url, api, notices)

        children = process.children(recursive=True)
        process.send_signal(signal.SIGTERM)
        process.wait(60)
        wait_until(lambda: not list_living(children))


def test_a_cancelled_backfill_leaves_no_process(served):
    idle_processes = set(served.process.children(recursive=True))
    with served.stall_crawl() as requested:
        run = served.create_run("backfill", **CNN_BACKFILL)
        assert requested.wait(200)
        new_processes = set(served.process.children(recursive=True)) - idle_processes
        workers = [process for process in new_processes if "resource_tracker" not in str(process.cmdline())]
        assert any("mediastance.spiders.worker" in process.cmdline() for process in workers)
        served.api.post(f"/flow_runs/{run['id']}/set_state", json={"state": {"type": "CANCELLING"}})
        assert served.wait_for_final_state(run) == "CANCELLED"
        wait_until(lambda: not list_living(workers), 30)


def test_serve_reports_a_killed_command(served):
    served.notices.clear()
    command = [*COMMAND, "backfill", "--start", "2020-08-05", "--end", "2020-08-05", "--network", "cnn"]
    with served.stall_crawl() as requested:
        process = psutil.Popen(command, cwd=served.workspace.root, env=served.environment)
        assert requested.wait(200)
        children = process.children(recursive=True)
        process.kill()
        process.wait()
        wait_until(lambda: not list_living(children), 30)
    run = find_latest_run(served.api, served.workspace)
    assert served.wait_for_final_state(run) == "CRASHED"
    assert "plan backfill" in read_dependencies(served.api, run, task_count=2)
    assert [notice["subject"] for notice in wait_until(lambda: served.notices)] == ["Policing: backfill Crashed"]


def test_one_of_three_late_nightly_runs_starts_and_a_concurrent_backfill_loses_nothing(served):
    # The last nightly run was a week ago.
    Ledger(served.workspace.corpus).record_days(Feed("captions", "fox"), [(RECENT[7], "provisional", "")], RECENT[7])
    assert [entry["schedule"]["cron"] for entry in served.read_deployment("nightly")["schedules"]] == ["30 4 * * *"]
    late_runs = [
        served.create_run("nightly", {"type": "SCHEDULED", "state_details": {"scheduled_time": f"{day}T09:30:00Z"}})
        for day in RECENT[1:4]
    ]
    backfill_run = served.create_run("backfill", start="2020-08-01", end="2020-08-09")
    assert sorted(map(served.wait_for_final_state, late_runs)) == ["CANCELLED", "CANCELLED", "COMPLETED"]
    assert served.wait_for_final_state(backfill_run) == "COMPLETED"

    crawled = served.workspace.corpus.read_catalog().filter(pl.col("url") != "")
    assert len(crawled.filter(pl.col("date").is_in(AUGUST))) == 27
    assert sorted(crawled.filter(pl.col("date").is_in(RECENT)).group_by("source", "network").len().rows()) == [
        ("captions", "cnn", 4),
        ("captions", "fox", 8),
        ("captions", "msnbc", 4),
        ("official", "cnn", 4),
    ]

    dependencies = read_dependencies(served.api, backfill_run, task_count=17)
    crawls = {name for name in dependencies if name.startswith("crawl ")}
    assert len(crawls) == 6
    assert all("plan backfill" in dependencies[name] for name in crawls)
    assert dependencies["clean transcripts"] == dependencies["publish crawls"] == crawls


def test_a_failing_source_fails_the_run_and_notifies_but_the_rest_is_published(served):
    served.notices.clear()
    faults = inject_faults(served.sites.servers["cnn"], {"/date/": REDESIGNED})
    output = run_cli("nightly", cwd=served.workspace.root, fails=True)
    faults.clear()
    assert "The report is updated, but has gaps. cnn official" in output
    [notice] = served.notices
    assert "cnn official" in notice["body"] and notice["subject"] == "Policing: nightly Failed"
    assert "Gaps" in read_artifacts(served.api, find_latest_run(served.api, served.workspace))["coverage"]["data"]


def test_one_link_logs_in_and_shows_the_latest_numbers(served):
    ratio = analyse(str(served.workspace.root), zero_shot=True).result.ratios["entailment_ratio"].drop_nulls()[0]
    assert run_cli("ui", cwd=served.workspace.root).split()[2::3] == [served.login_url, served.ratios_url]
    address = served.login_url.partition("/login")[0]
    with open_browser_page() as page:
        page.goto(served.ratios_url)
        page.get_by_text(f"{ratio:.3f} (").first.wait_for()
        assert page.url.startswith(f"{address}/v2/artifacts/key/entailment-ratios") and "#" not in page.url
        page.goto(f"{address}/v2/artifacts/key/entailment-chart")
        picture = page.locator("img[src^='data:image/png']").first
        picture.wait_for()
        assert picture.evaluate("image => image.naturalWidth") > 0
    progress = served.api.post("/artifacts/filter", json={"artifacts": {"type": {"any_": ["progress"]}}}).json()
    assert any(artifact["description"] == "Scoring" and artifact["data"] == 100 for artifact in progress)


def test_concurrent_form_submissions_all_succeed(served):
    next_year = {"type": "SCHEDULED", "state_details": {"scheduled_time": f"{get_today().year + 2}-01-01T00:00:00Z"}}
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: served.create_run("train", next_year), range(20)))
    query = {"deployments": {"id": {"any_": [runs[0]["deployment_id"]]}}}
    assert served.api.post("/flow_runs/count", json=query).json() == 20


def test_the_api_needs_the_password_and_refuses_other_web_pages(served):
    with httpx.Client(base_url=served.api.base_url, trust_env=False) as client:
        assert client.get("/admin/version").status_code == 401
        assert client.get("/admin/version", auth=("mediastance", "wrong")).status_code == 401
        assert client.post("/flows/", json={"name": "x"}, auth=served.api.auth).status_code == 403
        assert client.get("/health", headers={"Host": "other.test"}).status_code == 400
        response = client.get("/health", headers={"Origin": "http://other.test"})
        assert "access-control-allow-origin" not in response.headers
    assert "already served at http" in run_cli("serve", "--port", "0", cwd=served.workspace.root, fails=True)


def test_a_missing_password_for_another_server_gets_one_line(served, study):
    environment = served.environment | {"PREFECT_API_URL": str(served.api.base_url)}
    [line] = run_cli_subprocess("analyse", cwd=study.root, env=environment, fails=True).splitlines()
    assert "set PREFECT_API_AUTH_STRING" in line


def test_the_deployments_of_the_previous_release_are_removed(served):
    former = {"name": "study", "flow_id": served.read_deployment("nightly")["flow_id"]}
    served.api.post("/deployments/", json=former).raise_for_status()
    remove_former_deployments()
    assert {entry["name"] for entry in served.api.post("/deployments/filter").json()} == set(DEPLOYMENTS)
