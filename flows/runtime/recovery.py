"""Detect and report runs that were killed before they could record their end.

A running flow holds a lock on a marker file in the workspace. The operating system releases the lock when the process
dies, so an unlocked marker of an unfinished run proves a kill. Unlike a missed heartbeat, it never mistakes a slow or
suspended process for a dead one.
"""

import fcntl
import json
from contextlib import suppress
from pathlib import Path
from typing import IO
from uuid import UUID

from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.client.schemas.objects import State
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed

from mediastance.core.errors import UserError
from mediastance.core.storage.files import is_locked, lock_path, remove_abandoned_files
from mediastance.core.workspace import Workspace
from mediastance.flows.runtime.home import RUN_MARKER_DIRECTORY, list_run_markers
from mediastance.flows.runtime.notifications import send_failure_notice

CRASH_MESSAGE = "The process was killed, or its machine stopped. Run the flow again to resume."

_open_markers: dict[UUID, IO[str]] = {}


def create_run_marker(workspace_root: Path, run_id: UUID, flow_name: str) -> None:
    directory = workspace_root / RUN_MARKER_DIRECTORY
    with lock_path(directory / "markers"):
        marker = _open_markers[run_id] = (directory / f"{run_id}.json").open("w")
        fcntl.flock(marker, fcntl.LOCK_EX)
        json.dump({"workspace": str(workspace_root), "flow": flow_name}, marker)
        marker.flush()


def remove_run_marker(run_id: UUID) -> None:
    if marker := _open_markers.pop(run_id, None):
        with marker:
            Path(marker.name).unlink(missing_ok=True)


def recover_killed_runs(workspace_root: Path) -> None:
    """Set each killed run's state to Crashed, and send its failure notice."""
    directory = workspace_root / RUN_MARKER_DIRECTORY
    with lock_path(directory / "markers"):
        for path in list_run_markers(workspace_root):
            # A run may remove its marker at any moment, and another server's run is left for that server.
            with suppress(FileNotFoundError, ObjectNotFound):
                if not is_locked(path):
                    _end_run(workspace_root, path)
                    path.unlink()


def remove_files_of_killed_runs(workspace_root: Path) -> None:
    remove_abandoned_files(workspace_root)
    # The flow itself reports an invalid study.
    with suppress(UserError):
        corpus_root = Workspace.open(workspace_root).corpus.root.resolve()
        if not corpus_root.is_relative_to(workspace_root):
            remove_abandoned_files(corpus_root)


def _end_run(workspace_root: Path, marker_path: Path) -> None:
    marker = json.loads(marker_path.read_text() or "{}")
    # A marker that was copied with the workspace is unlocked even while its run is alive.
    if marker.get("workspace") != str(workspace_root):
        return
    with get_client(sync_client=True) as client:
        flow_run = client.read_flow_run(UUID(marker_path.stem))
        if not flow_run.state or flow_run.state.is_final():
            return
        if flow_run.state.is_cancelling():
            client.set_flow_run_state(flow_run.id, Cancelled())
            return
        state: State[None] = Crashed(message=CRASH_MESSAGE)
        client.set_flow_run_state(flow_run.id, state)
        for task_run in client.read_task_runs(flow_run_filter=FlowRunFilter(id=FlowRunFilterId(any_=[flow_run.id]))):
            if task_run.state and not task_run.state.is_final():
                client.set_task_run_state(task_run.id, Crashed(message=CRASH_MESSAGE), force=True)
    send_failure_notice(workspace_root, marker["flow"], flow_run, state)
