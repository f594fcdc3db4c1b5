"""Progress reporting for long steps, to a terminal, a log or any registered listener."""

import datetime as dt
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

type ProgressCallback = Callable[[int, int], None]
"""Takes the completed count and the total count. The total is 0 while it is unknown."""
type ProgressListener = Callable[[str], AbstractContextManager[ProgressCallback]]
"""Takes the title of a step, and yields the callback for that step."""

LOG_INTERVAL_SECONDS = 20

_listeners: ContextVar[tuple[ProgressListener, ...]] = ContextVar("progress_listeners", default=())


@contextmanager
def track_progress(title: str) -> Iterator[ProgressCallback]:
    """Yield a callback that forwards a step's progress to stderr and to every registered listener."""
    with ExitStack() as stack:
        listeners = (_progress_bars.add_row if sys.stderr.isatty() else _log_progress, *_listeners.get())
        callbacks = [stack.enter_context(listener(title)) for listener in listeners]

        def on_progress(completed: int, total: int) -> None:
            for callback in callbacks:
                callback(completed, total)

        yield on_progress


@contextmanager
def add_progress_listener(listener: ProgressListener) -> Iterator[None]:
    """Register `listener` for every step that runs inside the block."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


class _ProgressBars:
    """One live display, with a row for each step that runs at the same time. Two would overwrite each other."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._display: Progress | None = None
        self._running_count = 0

    @contextmanager
    def add_row(self, title: str) -> Iterator[ProgressCallback]:
        with self._lock:
            display = self._display = self._display or self._start_display()
            self._running_count += 1
        row = display.add_task(title, total=None)
        try:
            yield lambda completed, total: display.update(row, completed=completed, total=total or None)
        finally:
            with self._lock:
                self._running_count -= 1
                if not self._running_count:
                    display.stop()
                    self._display = None

    @staticmethod
    def _start_display() -> Progress:
        title = TextColumn("{task.description}", markup=False)
        columns = title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        display = Progress(*columns, console=Console(stderr=True), speed_estimate_period=300)
        display.start()
        return display


_progress_bars = _ProgressBars()


@contextmanager
def _log_progress(title: str) -> Iterator[ProgressCallback]:
    started_at = logged_at = time.monotonic()
    # A resumed step starts above 0, and the earlier run's work must not count towards the rate.
    initial_count: int | None = None

    def on_progress(completed: int, total: int) -> None:
        nonlocal initial_count, started_at, logged_at
        now = time.monotonic()
        if not total:
            if now - logged_at > LOG_INTERVAL_SECONDS:
                logged_at = now
                print(f"{title}: {completed:,} so far", file=sys.stderr, flush=True)
        elif initial_count is None:
            initial_count, started_at = completed, now
            print(f"{title}: {completed:,} of {total:,}", file=sys.stderr, flush=True)
        elif completed > initial_count and now - logged_at > LOG_INTERVAL_SECONDS:
            logged_at = now
            seconds_per_unit = (now - started_at) / (completed - initial_count)
            remaining = dt.timedelta(seconds=round(seconds_per_unit * (total - completed)))
            print(f"{title}: {completed:,} of {total:,}, {remaining} left", file=sys.stderr, flush=True)

    yield on_progress
