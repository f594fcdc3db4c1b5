"""Send the notice of a failed run, through the notification blocks that the study names."""

import asyncio
import inspect
from pathlib import Path
from typing import Any

from prefect.blocks.abstract import NotificationBlock
from prefect.blocks.core import Block
from prefect.client.schemas.objects import FlowRun, State
from prefect.logging.loggers import flow_run_logger

from mediastance.flows.runtime.recipients import resolve_recipients


def send_failure_notice(workspace_root: Path, flow_name: str, flow_run: FlowRun, state: State[Any]) -> None:
    recipients = resolve_recipients(workspace_root)
    subject, body = f"{recipients.study_title}: {flow_name} {state.name}", f"{flow_run.name}: {state.message}"
    for block_name in recipients.block_names:
        # One failing channel must not silence the others.
        try:
            block = Block.load(block_name)
            if not isinstance(block, NotificationBlock):
                raise TypeError("it is not a notification block")
            # `notify` is declared async, but most blocks send at once when they are called from synchronous code.
            if inspect.iscoroutine(coroutine := block.notify(body, subject)):
                asyncio.run(coroutine)
        except Exception as error:
            flow_run_logger(flow_run).error("Could not notify through %s: %s", block_name, error)
