"""Serves the page on loopback until it is interrupted, and backs the labels up meanwhile."""

import os
import socket
import sqlite3
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn

from mediastance.app.labelling.routes import create_app
from mediastance.core.errors import UserError
from mediastance.core.storage.labels import LabelStore
from mediastance.core.workspace import Workspace

HOST = "127.0.0.1"
BACKUP_INTERVAL_SECONDS = 60


def serve_page(workspace: Workspace, port: int, labeller: str = "", open_browser: bool = True) -> None:
    # The socket listens before the URL is printed, so that the URL works at once.
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise UserError(f"Cannot use port {port} ({reason}); choose another with --port") from error
    with listener, back_up_periodically(workspace.labels, BACKUP_INTERVAL_SECONDS), suppress(KeyboardInterrupt):
        server = uvicorn.Server(uvicorn.Config(create_app(workspace, labeller), log_level="warning", ws="none"))
        url = f"http://{HOST}:{listener.getsockname()[1]}/"
        print(f"Labelling page: {url}\nEvery answer is saved at once. Press Ctrl-C to stop.", flush=True)
        if open_browser:
            # A terminal browser does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run([listener])


@contextmanager
def back_up_periodically(store: LabelStore, interval_seconds: float) -> Iterator[None]:
    """Back `store` up on entry, every `interval_seconds`, and on exit. Only a failure on entry is raised."""
    stopped = threading.Event()

    def run_backups() -> None:
        is_last = False
        while not is_last:
            is_last = stopped.wait(interval_seconds)
            try:
                store.create_backup()
            except (UserError, OSError, sqlite3.DatabaseError) as error:
                print(f"Warning: the labels were not backed up: {error}", file=sys.stderr)

    store.create_backup()
    thread = threading.Thread(target=run_backups)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
