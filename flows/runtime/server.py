"""The process that runs a workspace's Prefect server, on a socket that its parent has opened."""

import os
import socket
import sys
from pathlib import Path

lazy import uvicorn
lazy from prefect.server.api.server import create_app
lazy from starlette.middleware.trustedhost import TrustedHostMiddleware

from mediastance.core.runtime.processes import exit_with_parent
lazy from mediastance.flows.runtime.middleware import BusyRetryMiddleware, LoginMiddleware


def run_server_process(parent_pid: int, listener_descriptor: int, persistent: bool) -> None:
    exit_with_parent(parent_pid)
    listener = socket.socket(fileno=listener_descriptor)
    os.environ.update(
        # Whoever can reach the API can run code, and by default Prefect lets any web page reach it.
        PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS=f"http://127.0.0.1:{listener.getsockname()[1]}",
        PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED="true",
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_ENABLED=str(persistent),
        # By default the UI is unpacked into site-packages, which a service's user cannot write to.
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(Path(os.environ["PREFECT_HOME"]) / "ui"),
        # A lease kept in memory is lost in a restart, and the nightly run's one slot would then stay occupied.
        PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE="prefect.server.concurrency.lease_storage.filesystem",
    )
    app = create_app(ephemeral=not persistent, final=True)
    app.add_middleware(BusyRetryMiddleware)
    app.add_middleware(LoginMiddleware)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])


if __name__ == "__main__":
    run_server_process(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "1")
