"""The directory that holds a workspace's Prefect database, and the password of its server."""

import fcntl
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from filelock import BaseFileLock

from mediastance.core.storage.files import is_locked, lock_path, write_text

HOME_DIRECTORY = ".prefect"
RUN_MARKER_DIRECTORY = ".runs"


@dataclass(frozen=True)
class PrefectHome:
    """Only its owner can enter it, because it holds the password and the notification blocks' secrets."""

    path: Path

    def create(self) -> None:
        self.path.mkdir(mode=0o700, exist_ok=True)
        if self.is_owned():
            self.path.chmod(0o700)

    def is_owned(self) -> bool:
        return self.path.is_dir() and self.path.stat().st_uid == os.getuid()

    def read_password(self) -> str:
        """Return the server's `name:password`, which is generated on first use."""
        path = self.path / "password"
        with lock_path(path):
            if not path.exists() or not path.read_text().strip():
                write_text(path, f"mediastance:{secrets.token_urlsafe(24)}\n")
            path.chmod(0o600)
        return path.read_text().strip()

    def lock_startup(self) -> BaseFileLock:
        """Two servers that start together would both migrate the database."""
        return lock_path(self.path / "starting")

    @contextmanager
    def guard_database_creation(self) -> Iterator[None]:
        """Delete a database whose creation was interrupted. It holds nothing, and can never be migrated."""
        marker = self.path / "unfinished"
        if marker.exists() or not (self.path / "prefect.db").exists():
            marker.touch()
            for path in self.path.glob("prefect.db*"):
                path.unlink()
        yield
        marker.unlink(missing_ok=True)

    def claim_for_host(self) -> IO[bytes] | None:
        """Return an open file that holds this host's claim on the database, or None if another host has one."""
        directory = self.path / "hosts"
        own_path = directory / socket.gethostname()
        with lock_path(directory):
            directory.mkdir(exist_ok=True)
            if any(is_locked(path) for path in directory.iterdir() if path != own_path):
                return None
            claim = own_path.open("ab+")
            fcntl.flock(claim, fcntl.LOCK_SH)
            return claim


def list_homes(workspace_root: Path) -> tuple[PrefectHome, PrefectHome]:
    """Return the workspace's main home, and the one that only this user on this host uses."""
    separate_name = f"{HOME_DIRECTORY}-{os.getuid()}@{socket.gethostname()}"
    return PrefectHome(workspace_root / HOME_DIRECTORY), PrefectHome(workspace_root / separate_name)


def list_run_markers(workspace_root: Path) -> list[Path]:
    """Return a file for each flow run that is active, or was killed and has not been reported yet."""
    return list((workspace_root / RUN_MARKER_DIRECTORY).glob("*.json"))


@contextmanager
def claim_home(workspace_root: Path) -> Iterator[tuple[PrefectHome, list[int]]]:
    """Yield the home that a server on this host may open, and the lock descriptors that the server must hold.

    SQLite's write-ahead log uses shared memory, so two hosts that opened one database would corrupt it. The main home
    is therefore used by its owner only, on one host at a time.
    """
    main_home, separate_home = list_homes(workspace_root)
    main_home.create()
    with ExitStack() as stack:
        if main_home.is_owned() and (claim := main_home.claim_for_host()):
            yield main_home, [stack.enter_context(claim).fileno()]
        else:
            separate_home.create()
            yield separate_home, []
