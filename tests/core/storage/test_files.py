import os
import subprocess
import sys
import time

import pytest

from mediastance.core.storage import files
from mediastance.core.storage.files import PartialDirectory, write_atomically, write_text


def test_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "file"
    write_text(path, "old")
    with pytest.raises(RuntimeError), write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        raise RuntimeError
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_partial_directory_resumes_and_is_published_without_its_state(tmp_path):
    destination = tmp_path / "model"
    (PartialDirectory.create(destination).state_directory / "step").write_text("3")
    partial = PartialDirectory.create(destination)
    assert (partial.state_directory / "step").read_text() == "3"
    (partial.path / "weights").write_text("final")
    assert not destination.exists()
    partial.publish()
    assert sorted(tmp_path.rglob("*")) == [destination, destination / "weights"]


def leave_temporary_file(path):
    """Write `path` in a process that dies before it can clean up."""
    script = "import os, sys, pathlib; from mediastance.core.storage.files import write_atomically\n"
    script += "with write_atomically(pathlib.Path(sys.argv[1])) as path: path.touch(); os._exit(0)"
    subprocess.run([sys.executable, "-c", script, path], check=True)
    [temporary_path] = path.parent.glob(".*.tmp")
    return temporary_path


def set_age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def test_a_dead_writers_file_is_removed_by_the_next_write(tmp_path):
    abandoned_path = leave_temporary_file(tmp_path / "ratios[1].csv")
    files.write_text(tmp_path / "ratios[1].csv", "")
    assert not abandoned_path.exists()


def test_only_abandoned_files_are_removed(tmp_path):
    leave_temporary_file(tmp_path / "corpus" / "month.parquet")
    user_path, remote_path, old_path = (
        tmp_path / name for name in (".notes.tmp", f".a.00000000-999999-{'0' * 32}.tmp", f".b.{'0' * 32}.tmp")
    )
    for path in user_path, remote_path, old_path:
        path.touch()
    for path in user_path, old_path:
        set_age(path, 2 * files.MAX_TEMPORARY_AGE_SECONDS)
    with files.write_atomically(tmp_path / "live") as live_path:
        live_path.touch()
        files.remove_abandoned_files(tmp_path)
        assert set(tmp_path.rglob("*.tmp")) == {user_path, remote_path, live_path}


def test_a_partial_directory_is_kept_while_it_is_recent_or_locked(tmp_path):
    recent, locked, expired = (files.PartialDirectory.create(tmp_path / name) for name in "abc")
    for partial in locked, expired:
        set_age(partial.state_directory, 2 * files.MAX_PARTIAL_AGE_SECONDS)
    with files.lock_path(locked.destination):
        files.remove_abandoned_files(tmp_path)
    assert set(tmp_path.glob(".*.partial")) == {recent.path, locked.path}
