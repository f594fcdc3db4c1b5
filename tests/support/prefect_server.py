"""The Prefect server that all tests, xdist workers and their subprocesses share, and queries of its API."""

import os
import secrets
import select
import socket
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from mediastance.flows.runtime.server_process import START_TIMEOUT_SECONDS, get_api_url, spawn_server
from tests.support.polling import wait_until

URL_VARIABLE, PASSWORD_VARIABLE = "MEDIASTANCE_TEST_API_URL", "MEDIASTANCE_TEST_API_PASSWORD"
FINAL_STATES = {"COMPLETED", "FAILED", "CRASHED", "CANCELLED"}


@contextmanager
def share_server():
    """Point Prefect at the test server, never at a developer's own. The server starts on the first connection."""
    for name in [name for name in os.environ if name.startswith("PREFECT_API_")]:
        del os.environ[name]
    with ExitStack() as stack:
        home = os.environ["PREFECT_HOME"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="prefect-"))
        if URL_VARIABLE not in os.environ:
            password = os.environ[PASSWORD_VARIABLE] = f"test:{secrets.token_hex()}"
            os.environ[URL_VARIABLE] = stack.enter_context(_start_on_first_connection(Path(home), password))
        os.environ.update(
            PREFECT_API_URL=os.environ[URL_VARIABLE],
            PREFECT_API_AUTH_STRING=os.environ[PASSWORD_VARIABLE],
            PREFECT_API_REQUEST_TIMEOUT=str(START_TIMEOUT_SECONDS),
            PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL",
        )
        yield


def get_unshared_environment():
    """Return an environment in which a command starts the workspace's own server, as it does for a user."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}


@contextmanager
def connect_to_api(url, password):
    auth = tuple(password.split(":", 1))
    with httpx.Client(base_url=url, auth=auth, trust_env=False, timeout=START_TIMEOUT_SECONDS) as api:
        client_id = secrets.token_hex()
        token = api.get("/csrf-token", params={"client": client_id}).raise_for_status().json()["token"]
        api.headers.update({"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": client_id})
        yield api


def find_latest_run(api, workspace):
    """Return the latest flow run whose `workspace` parameter is the root of `workspace`."""
    runs = api.post("/flow_runs/filter", json={"sort": "START_TIME_DESC"}).json()
    return next(run for run in runs if run["start_time"] and run["parameters"].get("workspace") == str(workspace.root))


def read_artifacts(api, run):
    """Return the artifacts of the flow run `run`, by key."""
    artifacts = api.post("/artifacts/filter", json={"artifacts": {"flow_run_id": {"any_": [run["id"]]}}}).json()
    return {artifact["key"]: artifact for artifact in artifacts if artifact["key"]}


def read_dependencies(api, run, task_count):
    """Return the names of each task's upstream tasks, as the UI draws them, once `task_count` tasks are recorded."""

    def read_complete_graph():
        nodes = dict(api.get(f"/flow_runs/{run['id']}/graph-v2").json()["nodes"])
        return len(nodes) >= task_count and all(node["state_type"] in FINAL_STATES for node in nodes.values()) and nodes

    nodes = wait_until(read_complete_graph)
    return {node["label"]: {nodes[parent["id"]]["label"] for parent in node["parents"]} for node in nodes.values()}


@contextmanager
def _start_on_first_connection(home, password):
    stop_sender, stop_receiver = socket.socketpair()

    def run_when_needed():
        if listener in select.select([listener, stop_receiver], [], [])[0]:
            with spawn_server(home, listener, password, persistent=False):
                stop_receiver.recv(1)

    with socket.create_server(("127.0.0.1", 0)) as listener, stop_sender, stop_receiver:
        url = get_api_url(listener)
        thread = threading.Thread(target=run_when_needed, daemon=True)
        thread.start()
        try:
            yield url
        finally:
            stop_sender.send(b".")
            thread.join()
