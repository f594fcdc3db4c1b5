"""Define Prefect flows and tasks, and the handles that tasks pass to each other."""

import functools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import override
from uuid import UUID

from prefect import Flow, Task, flow
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE

from mediastance.core.runtime.progress import ProgressCallback, add_progress_listener
from mediastance.flows.runtime.hooks import begin_run, end_run, notify_of_failure

PROGRESS_INTERVAL_SECONDS = 5


class Handle[T]:
    """A reference to a task's output, which stays in this process.

    Prefect records a dependency when a task receives the very object that another returned. It cannot do so for
    None, booleans or small integers, and it traverses dataclasses and collections. A handle has its own identity and
    is opaque, so the dependency is always recorded and no table is traversed, hashed or stored.
    """

    __slots__ = "__weakref__", "value"

    def __init__(self, value: T) -> None:
        self.value = value

    @override
    def __repr__(self) -> str:
        return f"Handle[{type(self.value).__name__}]"


def define_flow[**P, R](function: Callable[P, R]) -> Flow[P, R]:
    """Make `function` a flow that notifies of its failure, even if it is killed. It has a `workspace` parameter."""
    return flow(
        on_running=[begin_run],
        on_completion=[end_run],
        on_failure=[notify_of_failure, end_run],
        on_crashed=[notify_of_failure, end_run],
        persist_result=False,
    )(function)


def define_task[**P, R](function: Callable[P, R]) -> Task[P, R]:
    """Make `function` a task of the same name, whose progress appears in the UI.

    Prefect's cache is off, because each step has its own, which also works without Prefect.
    """

    @functools.wraps(function)
    def call_with_progress(*args: P.args, **kwargs: P.kwargs) -> R:
        with add_progress_listener(_publish_progress):
            return function(*args, **kwargs)

    name = function.__name__.replace("_", " ")
    return Task(call_with_progress, name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)


@contextmanager
def _publish_progress(title: str) -> Iterator[ProgressCallback]:
    artifact_id = create_progress_artifact(0.0, description=title)
    assert isinstance(artifact_id, UUID)
    updated_at = time.monotonic()

    def on_progress(completed: int, total: int) -> None:
        nonlocal updated_at
        if total and time.monotonic() - updated_at > PROGRESS_INTERVAL_SECONDS:
            percentage = min(100.0, 100 * completed / total)
            update_progress_artifact(artifact_id, percentage, f"{title}: {completed:,} of {total:,}")
            updated_at = time.monotonic()

    yield on_progress
    update_progress_artifact(artifact_id, 100.0, title)
