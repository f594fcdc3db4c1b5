"""Killed runs are reported, and their temporary files removed."""

import shutil
import sys
from subprocess import PIPE, Popen

import pytest

from mediastance.flows.runtime.recovery import recover_killed_runs
from tests.support.commands import run_cli
from tests.support.notifications import receive_notices
from tests.support.prefect_server import find_latest_run

BLOCKING_FLOW = """
import sys
from pathlib import Path
from mediastance.core.storage.files import write_atomically
from mediastance.flows.runtime.steps import define_flow

@define_flow
def blocking(workspace: str):
    with write_atomically(Path(workspace, "scores", "shard.parquet")) as path:
        path.touch()
        print("writing", flush=True)
        sys.stdin.read()

blocking(sys.argv[1])
"""


def test_a_killed_run_is_reported_once_by_the_next_run_and_a_live_one_is_not(study, prefect_api, tmp_path):
    def read_state():
        return prefect_api.get(f"/flow_runs/{run['id']}").json()["state_type"]

    command = [sys.executable, "-c", BLOCKING_FLOW, study.root]
    with receive_notices(study) as notices, Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:
        assert process.stdout.readline() == "writing\n"
        run = find_latest_run(prefect_api, study)
        recover_killed_runs(shutil.copytree(study.root, tmp_path / "copy"))
        assert "no transcripts" in run_cli("analyse", cwd=study.root, fails=True)
        assert read_state() == "RUNNING"
        assert len(list(study.scores.glob(".*.tmp"))) == 1

        process.kill()
        process.wait()
        for _ in range(2):
            run_cli("analyse", cwd=study.root, fails=True)
    assert read_state() == "CRASHED"
    assert [notice["subject"] for notice in notices].count("Policing: blocking Crashed") == 1
    assert not list(study.scores.glob(".*.tmp"))
    assert not list((study.root / ".runs").glob("*.json"))


@pytest.mark.parametrize(
    ("mistake", "has_run_before", "message"),
    [("unknown_setting = 1\n", False, "unknown_setting"), ("title = “curly”\n", True, "is not valid TOML")],
)
def test_an_invalid_study_still_sends_its_failure_notice(study, mistake, has_run_before, message):
    path = study.root / "study.toml"
    with receive_notices(study) as notices:
        if has_run_before:
            run_cli("analyse", cwd=study.root, fails=True)
            notices.clear()
        path.write_text(mistake + path.read_text())
        [line] = run_cli("nightly", cwd=study.root, fails=True).splitlines()
    [notice] = notices
    assert notice["subject"] == "Policing: nightly Failed"
    assert message in notice["body"] and message in line
