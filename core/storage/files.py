"""Atomic writes and locks: a crash or a concurrent process never leaves a partly written file."""

import fcntl
import glob
import os
import re
import shutil
import socket
import tempfile
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

TEMPORARY_NAME_PATTERN = re.compile(r"\..+\.(?:(?P<host>[0-9a-f]{8})-(?P<pid>\d+)-)?[0-9a-f]{32}\.tmp")
PARTIAL_NAME_PATTERN = re.compile(r"\.(?P<destination>.+)\.partial")
MAX_TEMPORARY_AGE_SECONDS = 24 * 3600
"""For a file of another host, whose process cannot be checked."""
MAX_PARTIAL_AGE_SECONDS = 14 * 24 * 3600
"""For how long interrupted training stays resumable."""


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = _make_temporary_path(path)
    try:
        yield temporary_path
        _sync_file(temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


@contextmanager
def create_temporary_directory() -> Iterator[Path]:
    """Like `tempfile.TemporaryDirectory`, but a later call removes the directory if this process is killed."""
    directory = _make_temporary_path(Path(tempfile.gettempdir()) / "mediastance")
    directory.mkdir(mode=0o700)
    try:
        yield directory
    finally:
        shutil.rmtree(directory)


def write_text(path: Path, text: str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


@dataclass(frozen=True)
class PartialDirectory:
    """A directory under construction. Its path is deterministic, so that an interrupted run can resume in it."""

    destination: Path

    @classmethod
    def create(cls, destination: Path) -> Self:
        """Create or reopen the partial directory. The caller holds the lock on `destination`."""
        partial = cls(destination)
        partial.state_directory.mkdir(parents=True, exist_ok=True)
        return partial

    @property
    def path(self) -> Path:
        return self.destination.with_name(f".{self.destination.name}.partial")

    @property
    def state_directory(self) -> Path:
        """For resumable state, which `publish` deletes."""
        return self.path / "state"

    def publish(self) -> None:
        """Flush the files to disk, then rename the directory to `destination`."""
        for path in filter(Path.is_file, self.path.iterdir()):
            _sync_file(path)
        self.path.rename(self.destination)
        # Deleted last, so that a crash before the rename can still resume.
        shutil.rmtree(self.destination / self.state_directory.name)


def lock_path(path: Path) -> FileLock:
    """Return the lock for a read-modify-write of `path`. The operating system releases it if its holder dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f".{path.name}.lock"))


def is_locked(path: Path) -> bool:
    """Return whether any process holds a `flock` on the existing file `path`."""
    with path.open("rb+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def remove_abandoned_files(root: Path) -> None:
    """Remove the temporary files and the expired partial directories that killed processes left under `root`."""
    for directory, directory_names, file_names in root.walk():
        for name in file_names:
            if name.endswith(".tmp"):
                _remove_if_abandoned(directory / name)
        for match in filter(None, map(PARTIAL_NAME_PATTERN.fullmatch, directory_names)):
            _remove_if_expired(PartialDirectory(directory / match["destination"]))


def _make_temporary_path(path: Path) -> Path:
    """Return a new name beside `path` that identifies this process, and remove those of dead processes."""
    for earlier_path in path.parent.glob(f".{glob.escape(path.name)}.*.tmp"):
        _remove_if_abandoned(earlier_path)
    return path.with_name(f".{path.name}.{_get_host_id()}-{os.getpid()}-{uuid.uuid4().hex}.tmp")


def _remove_if_abandoned(path: Path) -> None:
    if not (match := TEMPORARY_NAME_PATTERN.fullmatch(path.name)):
        return
    # Another process may remove it first, and another user's file may not be removable.
    with suppress(OSError):
        is_writer_dead = match["host"] == _get_host_id() and not _is_process_alive(int(match["pid"]))
        if is_writer_dead or time.time() - path.lstat().st_mtime > MAX_TEMPORARY_AGE_SECONDS:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _remove_if_expired(partial: PartialDirectory) -> None:
    with suppress(OSError, Timeout):
        modified_at = partial.state_directory.stat().st_mtime
        if time.time() - modified_at > MAX_PARTIAL_AGE_SECONDS:
            with lock_path(partial.destination).acquire(timeout=0):
                shutil.rmtree(partial.path)


def _get_host_id() -> str:
    """Identify the scope in which a process id is meaningful. Containers can share a host name, but not this."""
    namespace = Path("/proc/self/ns/pid")
    scope = socket.gethostname(), namespace.stat().st_ino if namespace.exists() else 0
    return f"{zlib.crc32(repr(scope).encode()):08x}"


def _is_process_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def _sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
