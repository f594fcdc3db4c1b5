"""Start and stop the process that runs `mediastance.flows.runtime.server`."""

import os
import socket
import subprocess
import sys
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mediastance.core.errors import UserError

START_TIMEOUT_SECONDS = 300
STOP_TIMEOUT_SECONDS = 10
LOG_FILE = "server.log"


def get_api_url(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}/api"


@contextmanager
def spawn_server(
    home: Path, listener: socket.socket, password: str, persistent: bool, lock_descriptors: Sequence[int] = ()
) -> Iterator[None]:
    """Run a server on `listener` with its database in `home`. Requests queue on the socket until it is ready.

    A `persistent` server also runs the UI and the scheduler. The process holds `lock_descriptors` until it exits.
    """
    command = [sys.executable, "-P", "-m", "mediastance.flows.runtime.server"]
    command += [str(os.getpid()), str(listener.fileno()), str(int(persistent))]
    # Other users can read a process's arguments, but not its environment.
    environment = os.environ | {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": get_api_url(listener),
        "PREFECT_API_AUTH_STRING": password,
        "PREFECT_SERVER_API_AUTH_STRING": password,
    }
    with listener, (home / LOG_FILE).open("ab") as log:
        # In its own session, the server survives Ctrl-C for long enough to record how the run ended.
        process = subprocess.Popen(
            command,
            env=environment,
            pass_fds=[listener.fileno(), *lock_descriptors],
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_TIMEOUT_SECONDS)
        process.kill()
        process.wait()


def wait_for_server(api_url: str, home: Path) -> None:
    try:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.open(f"{api_url}/health", timeout=START_TIMEOUT_SECONDS).close()
    except OSError as error:
        raise UserError(f"The Prefect server did not start; see {home / LOG_FILE}") from error
