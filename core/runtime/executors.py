"""Executors run a function over shards. Workers only return results; the parent process writes them."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import Any, Protocol

lazy import joblib

from mediastance.core.runtime.processes import exit_with_parent


class Executor(Protocol):
    def count_workers(self) -> int: ...

    def map[R](self, function: Callable[..., R], jobs: Iterable[tuple[Any, ...]]) -> Iterator[R]:
        """Yield `function(*job)` for each of `jobs`, in order."""


class InlineExecutor:
    """Runs each job in the calling thread."""

    def count_workers(self) -> int:
        return 1

    def map[R](self, function: Callable[..., R], jobs: Iterable[tuple[Any, ...]]) -> Iterator[R]:
        return starmap(function, jobs)


class ProcessExecutor:
    """Runs jobs in one local process per core. The processes exit with their parent."""

    def count_workers(self) -> int:
        return int(joblib.cpu_count())

    def map[R](self, function: Callable[..., R], jobs: Iterable[tuple[Any, ...]]) -> Iterator[R]:
        with joblib.parallel_config("loky", initializer=exit_with_parent, initargs=(os.getpid(),)):
            pool = joblib.Parallel(n_jobs=-1, return_as="generator", batch_size=1)
            yield from pool(joblib.delayed(function)(*job) for job in jobs)
