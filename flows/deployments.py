"""The deployments that `serve` offers in the UI."""

import threading
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any

from prefect import Flow, serve
from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.logging import get_logger
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from mediastance.core.records import EASTERN
from mediastance.core.workspace import Workspace
from mediastance.flows.analysis import analyse
from mediastance.flows.ingestion import backfill, nightly
from mediastance.flows.labelling import labels_next
from mediastance.flows.runtime.recipients import resolve_recipients
from mediastance.flows.runtime.recovery import recover_killed_runs
from mediastance.flows.separability import separability
from mediastance.flows.training import distil, evaluate, train, train_snli

DEPLOYMENTS: dict[str, Flow[..., Any]] = {
    "crawl-new-days": nightly,
    "crawl-date-range": backfill,
    "update-report": analyse,
    "draw-sentences-to-label": labels_next,
    "fine-tune-on-labels": train,
    "distil-fast-student": distil,
    "evaluate-model": evaluate,
    "measure-separability": separability,
    "train-base-on-snli": train_snli,
}
FORMER_DEPLOYMENT_NAME = "study"
"""Of every deployment in release 0.1."""
# After downtime, all late runs start together. One catches up on every missing day, so the others are cancelled.
ONE_RUN_AT_A_TIME = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
RECOVERY_INTERVAL_SECONDS = 15


def serve_flows(workspace: Workspace) -> None:
    """Run the deployments' flow runs until the process is interrupted."""
    resolve_recipients(workspace.root)
    # This comes first, because a killed nightly run occupies the deployment's one slot.
    recover_killed_runs(workspace.root)
    remove_former_deployments()
    stopped = threading.Event()
    threading.Thread(target=copy_context().run, args=(_watch_runs, workspace.root, stopped), daemon=True).start()
    try:
        serve(*build_deployments(workspace), print_starting_message=False)
    finally:
        stopped.set()


def build_deployments(workspace: Workspace) -> list[RunnerDeployment]:
    start_time = workspace.study.nightly.at
    schedule = Cron(f"{start_time.minute} {start_time.hour} * * *", timezone=EASTERN.key, slug="nightly")
    return [
        RunnerDeployment.from_flow(
            flow,
            name,
            parameters={"workspace": str(workspace.root)},
            schedule=schedule if flow is nightly else None,
            concurrency_limit=ONE_RUN_AT_A_TIME if flow is nightly else None,
            paused=False,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for name, flow in DEPLOYMENTS.items()
    ]


def remove_former_deployments() -> None:
    """Nothing serves them, so a run that was started from one would never begin. Their past runs are kept."""
    with get_client(sync_client=True) as client:
        for flow in DEPLOYMENTS.values():
            with suppress(ObjectNotFound):
                client.delete_deployment(client.read_deployment_by_name(f"{flow.name}/{FORMER_DEPLOYMENT_NAME}").id)


def _watch_runs(workspace_root: Path, stopped: threading.Event) -> None:
    while not stopped.wait(RECOVERY_INTERVAL_SECONDS):
        try:
            recover_killed_runs(workspace_root)
        except Exception:
            get_logger(__name__).exception("Could not check for killed runs")
