"""The state change hooks of every flow."""

from pathlib import Path
from typing import Any

from prefect import Flow
from prefect.client.schemas.objects import FlowRun, State

from mediastance.core.workspace import STUDY_FILE
from mediastance.flows.runtime.notifications import send_failure_notice
from mediastance.flows.runtime.recipients import resolve_recipients
from mediastance.flows.runtime.recovery import (
    create_run_marker,
    recover_killed_runs,
    remove_files_of_killed_runs,
    remove_run_marker,
)


def begin_run(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    root = _get_workspace_root(flow_run)
    if (root / STUDY_FILE).exists():
        remove_files_of_killed_runs(root)
        create_run_marker(root, flow_run.id, flow.name)
        resolve_recipients(root)
        recover_killed_runs(root)


def end_run(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    remove_run_marker(flow_run.id)


def notify_of_failure(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    send_failure_notice(_get_workspace_root(flow_run), flow.name, flow_run, state)


def _get_workspace_root(flow_run: FlowRun) -> Path:
    return Path(flow_run.parameters.get("workspace", ".")).resolve()
