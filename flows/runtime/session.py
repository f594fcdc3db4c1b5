"""Find or start the Prefect server for a workspace. Prefect reads its settings on import, inside these blocks."""

import base64
import os
import shutil
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from filelock import Timeout
lazy from prefect.events.worker import EventsWorker
lazy from prefect.exceptions import PrefectHTTPStatusError
lazy from prefect.logging.handlers import APILogWorker

from mediastance.core.errors import UserError
from mediastance.core.storage.files import lock_path, write_text
from mediastance.flows.runtime.home import HOME_DIRECTORY, PrefectHome, claim_home, list_homes
from mediastance.flows.runtime.server_process import STOP_TIMEOUT_SECONDS, get_api_url, spawn_server, wait_for_server

MIN_FREE_BYTES = 10_000_000
LOCK_TIMEOUT_SECONDS = 0.2


@dataclass(frozen=True)
class Server:
    home: PrefectHome
    api_url: str

    @property
    def ui_url(self) -> str:
        return self.api_url.removesuffix("/api")

    def build_page_url(self, page: str) -> str:
        return f"{self.ui_url}/v2/{page}" if page else self.ui_url

    def build_login_url(self, page: str) -> str:
        """The password is in the fragment, which a browser never sends and so no log records."""
        credentials = base64.b64encode(self.home.read_password().encode()).decode()
        return f"{self.ui_url}/login/{page}#{credentials}"

    def configure_client(self) -> None:
        os.environ.update(
            PREFECT_HOME=str(self.home.path),
            PREFECT_API_URL=self.api_url,
            PREFECT_API_AUTH_STRING=self.home.read_password(),
        )


@contextmanager
def connect_to_server(workspace_root: Path) -> Iterator[None]:
    """Use the server in PREFECT_API_URL, else the one that `serve` runs, else one that lasts for the block."""
    # The terminal has progress bars and one-line errors. The whole log still goes to the server.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    requested_url, server = os.environ.get("PREFECT_API_URL"), find_server(workspace_root)
    with _translate_errors(workspace_root), ExitStack() as stack:
        if server and requested_url in (None, "", server.api_url):
            server.configure_client()
        elif not requested_url:
            stack.enter_context(_start_server(workspace_root, port=0, persistent=False))
        yield


@contextmanager
def run_server(workspace_root: Path, port: int) -> Iterator[Server]:
    """Run the workspace's server with its UI and scheduler."""
    with ExitStack() as stack:
        try:
            # The lock covers all hosts and users, since each `serve` would crawl every night.
            stack.enter_context(lock_path(workspace_root / "serve").acquire(timeout=LOCK_TIMEOUT_SECONDS))
        except Timeout:
            other = find_server(workspace_root)
            location = f"at {other.ui_url}" if other else "by another user or host"
            raise UserError(f"This workspace is already served {location}") from None
        server = stack.enter_context(_start_server(workspace_root, port, persistent=True))
        with publish_server_url(server):
            yield server


@contextmanager
def publish_server_url(server: Server) -> Iterator[None]:
    """Let `find_server` find `server` for the duration of the block."""
    path = _get_url_path(server.home)
    write_text(path, server.api_url)
    with lock_path(path):
        yield


def find_server(workspace_root: Path) -> Server | None:
    """Return the server that this user's `serve` runs on this host."""
    for home in filter(PrefectHome.is_owned, list_homes(workspace_root)):
        path = _get_url_path(home)
        # The file alone may be left by a killed server, or copied with the workspace. The lock dies with its holder.
        try:
            with lock_path(path).acquire(timeout=LOCK_TIMEOUT_SECONDS):
                continue
        except Timeout:
            return Server(home, path.read_text())
    return None


def has_running_server(workspace_root: Path) -> bool:
    return bool(os.environ.get("PREFECT_API_URL") or find_server(workspace_root))


def _get_url_path(home: PrefectHome) -> Path:
    # A loopback URL means something else on another host.
    return home.path / f"url@{socket.gethostname()}"


@contextmanager
def _start_server(workspace_root: Path, port: int, persistent: bool) -> Iterator[Server]:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(f"Cannot listen on port {port}: {error.strerror}; choose another with --port") from error
    with listener, claim_home(workspace_root) as (home, lock_descriptors), ExitStack() as stack:
        if home.path.name != HOME_DIRECTORY:
            print(f"Another user or host has {HOME_DIRECTORY}; runs are recorded in {home.path.name}.", file=sys.stderr)
        server = Server(home, get_api_url(listener))
        server.configure_client()
        stack.callback(os.environ.pop, "PREFECT_API_URL")
        with home.lock_startup(), home.guard_database_creation():
            stack.enter_context(spawn_server(home.path, listener, home.read_password(), persistent, lock_descriptors))
            # This import overlaps with the server's start.
            import_module("prefect.flow_engine")
            wait_for_server(server.api_url, home.path)
        # Logs and task states are sent in the background, and would be lost with the server.
        stack.callback(EventsWorker.drain_all, STOP_TIMEOUT_SECONDS)
        stack.callback(APILogWorker.drain_all, STOP_TIMEOUT_SECONDS)
        yield server


@contextmanager
def _translate_errors(workspace_root: Path) -> Iterator[None]:
    """Replace the tracebacks of Prefect's client, for the causes that the user can correct."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if shutil.disk_usage(workspace_root).free < MIN_FREE_BYTES:
            raise UserError(f"The disk that holds {workspace_root} is full; free some space and run again") from error
        cause = error.__cause__ or error
        if isinstance(cause, PrefectHTTPStatusError) and cause.response.status_code == 401:
            raise UserError("The server in PREFECT_API_URL needs a password; set PREFECT_API_AUTH_STRING") from error
        if isinstance(error, RuntimeError) and str(error).startswith("Failed to reach API"):
            raise UserError(f"{error}; start that server, or unset PREFECT_API_URL") from error
        raise
