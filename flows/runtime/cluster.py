"""Cleaning and scoring shards on the Dask cluster that the study names."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from importlib.metadata import version as package_version
from typing import Any

lazy import distributed

from mediastance.core.errors import UserError
from mediastance.core.runtime.executors import Executor
from mediastance.core.storage.digests import compute_digest
from mediastance.core.study import Study
from mediastance.tasks.cleaning.versions import get_cleaning_fingerprint
from mediastance.tasks.scoring.scorers import SCORING_VERSION

WORKER_TIMEOUT_SECONDS = 120
CONNECT_TIMEOUT_SECONDS = 20
POLL_SECONDS = 5


@contextmanager
def open_executor(study: Study) -> Iterator[Executor | None]:
    """Yield the executor for the study's Dask cluster, or None if it names no cluster."""
    with ExitStack() as stack:
        yield DaskExecutor(study.dask, stack) if study.dask else None


def get_worker_fingerprint() -> str:
    return compute_digest(package_version("mediastance"), get_cleaning_fingerprint(), SCORING_VERSION)


def _run_job[R](expected_fingerprint: str, function: Callable[..., R], job: tuple[Any, ...]) -> R:
    """Runs on the worker, whose results are stored under the parent's fingerprints and so must match them."""
    if get_worker_fingerprint() != expected_fingerprint:
        raise UserError("A Dask worker has another version of mediastance or a library; install the same everywhere")
    return function(*job)


class DaskExecutor:
    """Submits plain functions, not Prefect tasks, so that workers need not reach a server on this host's loopback."""

    def __init__(self, address: str, stack: ExitStack) -> None:
        self.address, self.stack = address, stack

    @cached_property
    def client(self) -> Any:
        try:
            from prefect_dask.task_runners import DaskTaskRunner
        except ImportError as error:
            raise UserError("study.toml sets dask, which needs the package's extra: pip install '.[dask]'") from error
        runner = DaskTaskRunner(address=self.address, client_kwargs={"timeout": CONNECT_TIMEOUT_SECONDS})
        try:
            return self.stack.enter_context(runner).client
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {self.address}; start it, or change `dask`") from error

    def count_workers(self) -> int:
        try:
            self.client.wait_for_workers(1, WORKER_TIMEOUT_SECONDS)
        except TimeoutError as error:
            raise UserError(f"The Dask cluster at {self.address} has no workers; start some and run again") from error
        return max(1, sum(self.client.nthreads().values()))

    def map[R](self, function: Callable[..., R], jobs: Iterable[tuple[Any, ...]]) -> Iterator[R]:
        # Few jobs are in flight at a time, so that memory stays bounded. Dask reruns those of a worker that dies.
        running: deque[Any] = deque()
        fingerprint = get_worker_fingerprint()
        for job in jobs:
            # Bound in a partial, a shard is not searched for futures and keys.
            running.append(self.client.submit(partial(_run_job, fingerprint, function, job), pure=False))
            while len(running) > 2 * self.count_workers():
                yield self._wait_for_result(running.popleft())
        while running:
            yield self._wait_for_result(running.popleft())

    def _wait_for_result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(POLL_SECONDS)
            except TimeoutError:
                self.count_workers()
            except distributed.KilledWorker as error:
                raise UserError("One shard killed several Dask workers in turn; give them more memory") from error
