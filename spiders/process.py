"""Runs a spider in a child process, since Scrapy's reactor can be neither restarted nor stopped from another thread."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator
from concurrent.futures import CancelledError
from contextlib import suppress

from mediastance.spiders.messages import CrawlBatch, CrawlJob

# -P stops files in the working directory from shadowing modules.
WORKER_COMMAND = [sys.executable, "-P", "-m", "mediastance.spiders.worker"]
CANCEL_POLL_SECONDS = 0.2


def run_spider(job: CrawlJob, cancel_event: threading.Event | None = None) -> Generator[CrawlBatch]:
    """Yield the spider's batches as they arrive.

    Closing the generator kills the process. So does setting `cancel_event`, which also raises `CancelledError`.
    """
    cancel_event = cancel_event or threading.Event()
    if cancel_event.is_set():
        raise CancelledError
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            [*WORKER_COMMAND, str(os.getpid())], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
        ) as worker,
    ):
        assert worker.stdin and worker.stdout
        try:
            threading.Thread(target=_kill_on_cancel, args=(worker, cancel_event), daemon=True).start()
            with suppress(BrokenPipeError):
                worker.stdin.write(job.model_dump_json().encode() + b"\n")
                worker.stdin.flush()
            for line in worker.stdout:
                # A killed worker can leave an incomplete line.
                if line.endswith(b"\n"):
                    yield CrawlBatch.model_validate_json(line)
            if exit_status := worker.wait():
                # Ctrl-C reaches the worker before the parent's main thread has set the event.
                if cancel_event.wait(CANCEL_POLL_SECONDS):
                    raise CancelledError
                log.seek(0)
                last_line = "".join(log.read().strip().splitlines()[-1:])
                yield CrawlBatch(errors=[f"the spider process exited with status {exit_status}. {last_line}".strip()])
        finally:
            worker.kill()
            with suppress(BrokenPipeError):
                worker.stdin.close()


def _kill_on_cancel(worker: subprocess.Popen[bytes], cancel_event: threading.Event) -> None:
    while worker.poll() is None:
        if cancel_event.wait(CANCEL_POLL_SECONDS):
            worker.kill()
            return
