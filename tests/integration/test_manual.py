"""The README's commands as a new user runs them, watched for anything that leaves loopback."""

import ipaddress
import re
import shlex
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest
import typer

from mediastance.app.cli import app
from mediastance.core.study import Study
from mediastance.core.tables.writing import write_table
from mediastance.core.workspace import Workspace
from tests.support.commands import COMMAND, run_cli
from tests.support.crawling import read_transcripts
from tests.support.workspaces import edit_study, populate_workspace

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def parse_commands(page):
    blocks = re.findall(r"^```\w*\n(.*?)^```", page.read_text(), re.M | re.S)
    return [
        shlex.split(line, comments=True) for block in blocks for line in re.findall("(?m)^(?:mediastance|cd) .*", block)
    ]


@contextmanager
def record_addresses():
    addresses, done = set(), threading.Event()

    def poll_connections():
        while not done.wait(0.2):
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    addresses.update(
                        end.ip
                        for connection in child.net_connections()
                        for end in (connection.laddr, connection.raddr)
                        if end
                    )

    thread = threading.Thread(target=poll_connections)
    thread.start()
    try:
        yield addresses
    finally:
        done.set()
        thread.join()


def answer_open_items(directory):
    arguments = [*COMMAND, "label", "--no-browser", "--port", "0"]
    with subprocess.Popen(arguments, cwd=directory, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = httpx.Client(base_url=server.stdout.readline().split()[-1], trust_env=False, timeout=60)
            view = page.post("api/view", json={"labeller": "test"}).json()
            while question := view["question"]:
                label = "entailment" if len(question["text"]) % 4 == 0 else "neutral"
                view = page.post("api/answer", json={"labeller": "test", "id": question["id"], "label": label}).json()
        finally:
            server.send_signal(signal.SIGINT)


def test_the_readmes_commands_give_a_corrected_report(study, tiny_model, tmp_path):
    directory = tmp_path
    write_table(
        read_transcripts(populate_workspace(study, days=2).corpus).select("network", "date", "text"),
        tmp_path / "transcripts.csv",
    )
    with record_addresses() as addresses:
        for program, *arguments in parse_commands(ROOT / "README.md"):
            if program == "cd":
                directory /= arguments[0]
            elif arguments == ["label"]:
                answer_open_items(directory)
            elif arguments[0] == "init":
                # The default model and the starter labels would take half an hour to train.
                run_cli(*arguments, "--model", tiny_model, cwd=directory)
                workspace = Workspace.open(directory / arguments[1])
                populate_workspace(edit_study(workspace, "[training]", "[training]\nstarter_labels = false"), days=0)
            else:
                run_cli(*arguments, cwd=directory)
    assert "Every bar is corrected" in (directory / "reports" / "report.html").read_text()
    assert "Nothing: the report is up to date" in run_cli("status", cwd=directory)
    assert addresses and all(ipaddress.ip_address(address).is_loopback for address in addresses)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_option_and_link_in_the_manual_exists(page):
    for program, *arguments in parse_commands(page):
        command = typer.main.get_command(app)
        while program == "mediastance" and hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        options = {name for parameter in command.params for name in parameter.opts + parameter.secondary_opts}
        assert {argument for argument in arguments if argument.startswith("--")} <= options
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        assert not anchor or re.search(rf"(?im)^#+ {anchor.replace('-', '[ -]')}$", target.read_text())


def test_the_reference_has_every_command_and_setting():
    reference = (ROOT / "docs" / "reference.md").read_text()
    names = [*typer.main.get_command(app).commands, *Study.model_fields]
    assert [name for name in names if not re.search(rf"`\[*{name}\b", reference)] == []
