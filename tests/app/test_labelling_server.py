import signal
import socket
import subprocess
import sys

import httpx
import pytest
from fastapi.testclient import TestClient

from mediastance.app.labelling.routes import create_app
from mediastance.app.labelling.server import back_up_periodically
from mediastance.core.storage.label_log import Author
from mediastance.core.storage.labels import Label, append_answer
from mediastance.core.workspace import Workspace
from mediastance.tasks.labelling.identifiers import make_blind_id
from tests.support.commands import run_cli
from tests.support.labels import add_drawn_items, add_item_with_context
from tests.support.polling import wait_until
from tests.support.workspaces import PROTECT, edit_study

ORIGIN = "http://127.0.0.1:8421"
PAIR = "Police hid the file.", PROTECT
ANSWER = {"labeller": "Ann", "id": make_blind_id(*PAIR), "label": "neutral"}


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace.create(tmp_path)
    add_drawn_items(workspace, [PAIR])
    return workspace


@pytest.fixture
def client(workspace):
    return TestClient(create_app(workspace), ORIGIN)


def test_labeller_is_sent_nothing_about_the_draw_or_other_answers(workspace, client):
    workspace.labels.add([Label(*PAIR, "contradiction", "Bo", flagged=True, note="Sarcasm")])
    workspace.labels.add([Label(*PAIR, "entailment", "Cy", adjudication=True)])
    for action in "view", "answer", "view", "history":
        response = client.post(f"/api/{action}", json=ANSWER).raise_for_status()
        secrets = ["zed-tv", "audit", "floyd", "Bo", "Cy", "contradiction", "entailment", "Sarcasm", "true"]
        assert not [secret for secret in secrets if secret in response.text]


def test_cross_origin_and_invalid_requests_are_refused(workspace, client):
    for origin in "https://example.org", "null", "http://127.0.0.1:1":
        assert client.post("/api/answer", json=ANSWER, headers={"Origin": origin}).status_code == 403
    assert client.get("/", headers={"Host": "example.org"}).status_code == 400
    assert client.post("/api/answer", json=ANSWER, headers={"Content-Type": "text/plain"}).status_code == 422
    for change, status in ({"label": "maybe"}, 422), ({"labeller": " "}, 422), ({"id": "1"}, 409):
        assert client.post("/api/answer", json=ANSWER | change).status_code == status
    assert workspace.labels.read_answers().is_empty()
    for _ in range(2):
        client.post("/api/answer", json=ANSWER, headers={"Origin": ORIGIN}).raise_for_status()
    assert workspace.labels.read_log().items[1].revision == 1


def test_context_is_masked_and_recorded_only_when_it_is_shown(workspace, client):
    add_item_with_context(workspace, PROTECT)
    request = ANSWER | {"id": make_blind_id("The police pulled him out.", PROTECT)}
    disabled = TestClient(create_app(edit_study(workspace, "[labelling]", "[labelling]\ncontext = false")), ORIGIN)
    assert "labelling.context = false" in disabled.post("/api/context", json=request).json()["problem"]
    assert client.post("/api/context", json=ANSWER).json() == {"before": [], "after": []}
    assert not workspace.labels.read_log().context_views
    context = client.post("/api/context", json=request).json()
    assert [tuple(sentence.values()) for sentence in [*context["before"], *context["after"]]] == [
        ("Welcome to [name] on [name].", False),
        ("What happened, [name]?", False),
        ("Thank you, [name].", True),
        ("It took a toll on them.", True),
        ("[name] has not covered it.", False),
    ]
    assert workspace.labels.read_log().context_views == {(2, "Ann")}


def test_deleted_store_is_reported_to_the_page(workspace, client):
    workspace.labels.path.unlink()
    assert "labels restore" in client.post("/api/answer", json=ANSWER).json()["problem"]


def test_answers_are_backed_up_while_the_server_runs(workspace):
    with back_up_periodically(workspace.labels, interval_seconds=0.05):
        with workspace.labels.transaction() as connection:
            append_answer(connection, 1, Author("Ann", False), "neutral")
        wait_until(lambda: len(workspace.labels.list_backups()) == 2)


def test_command_serves_without_heavy_imports_and_backs_up_on_exit(workspace):
    command = [sys.executable, "-X", "importtime", "-m", "mediastance.app", "label", "--no-browser", "--port", "0"]
    imports_path = workspace.root / "imports"
    with (
        imports_path.open("w") as imports,
        subprocess.Popen(
            [*command, "--labeller", "Ann"], cwd=workspace.root, stdout=subprocess.PIPE, stderr=imports, text=True
        ) as process,
    ):
        try:
            with httpx.Client(base_url=process.stdout.readline().split()[-1], trust_env=False, timeout=60) as client:
                assert 'data-labeller="Ann"' in client.get("/").text
                client.post("/api/answer", json=ANSWER).raise_for_status()
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert not {"prefect", "torch", "sklearn"} & set(imports_path.read_text().split())
    workspace.labels.restore_backup()
    assert len(workspace.labels.read_answers()) == 1


def test_port_in_use_is_one_line(workspace):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        output = run_cli("label", "--no-browser", "--port", port, cwd=workspace.root, fails=True)
    assert output == f"Error: Cannot use port {port} (address already in use); choose another with --port\n"
