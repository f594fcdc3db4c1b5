import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from mediastance.core.errors import UserError
from mediastance.core.storage.label_database import DAILY_BACKUP_COUNT, RECENT_BACKUP_COUNT
from mediastance.core.storage.labels import Label, LabelStore
from mediastance.core.workspace import Workspace
from tests.support.commands import run_cli

RELEASE_FIXTURE = Path(__file__).parents[2] / "releases" / "format-1-audited.zip"


def add_labels(store, start, stop):
    store.add(Label(f"Sentence {number}. " * 20, "A claim", "neutral", "Ann") for number in range(start, stop))


def execute_sql(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


def overwrite_pages(path):
    content = path.read_bytes()
    path.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))


DAMAGE = {
    "deleted": Path.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "one byte": lambda path: path.write_bytes(b"S"),
    "halved": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "last bytes cut": lambda path: path.write_bytes(path.read_bytes()[:-10]),
    "text file": lambda path: path.write_text("text,label\n" * 100),
    "pages overwritten": overwrite_pages,
    "rows deleted": lambda path: execute_sql(path, "DELETE FROM answers"),
    "older copy": lambda path: shutil.copyfile(min(path.parent.glob("backups/labels-*")), path),
}


@pytest.fixture
def store(tmp_path):
    store = Workspace.create(tmp_path).labels
    add_labels(store, 0, 10)
    add_labels(store, 10, 50)
    return store


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_reported_and_restored(store, damage):
    expected = store.read_answers()
    DAMAGE[damage](store.path)
    damaged_content = [store.path.read_bytes()] if store.path.exists() else []
    for operation in store.read_items, store.create_backup, lambda: add_labels(store, 50, 51):
        with pytest.raises(UserError, match=r"labels\.sqlite .*; run `mediastance labels restore`"):
            operation()
    assert "Restored 50 answers" in run_cli("labels", "restore", cwd=store.path.parent)
    assert store.read_answers().equals(expected)
    assert [path.read_bytes() for path in store.backup_directory.glob("replaced-*")] == damaged_content


def test_empty_file_without_backups_is_reported(tmp_path):
    store = LabelStore(tmp_path / "labels.sqlite")
    store.path.touch()
    with pytest.raises(UserError, match="is empty; it has no backup"):
        store.read_items()
    with pytest.raises(UserError, match="no intact backup"):
        store.restore_backup()


def test_restore_skips_a_damaged_backup(store):
    overwrite_pages(store.list_backups()[-1].path)
    store.path.unlink()
    store.restore_backup()
    assert len(store.read_answers()) == 10


def test_restore_of_a_named_backup_can_be_reverted(store):
    with pytest.raises(UserError, match="not an intact label database"):
        store.restore_backup(store.path.with_name("study.toml"))
    _, replaced_path = store.restore_backup(store.list_backups()[0].path)
    assert len(store.read_answers()) == 10
    store.restore_backup(replaced_path)
    assert len(store.read_answers()) == 50


def test_file_with_fewer_rows_can_be_accepted(store):
    DAMAGE["older copy"](store.path)
    assert "Restored 10 answers" in run_cli("labels", "restore", "labels.sqlite", cwd=store.path.parent)


def test_retention_keeps_recent_and_daily_backups(tmp_path):
    store = LabelStore(tmp_path / "labels.sqlite")
    store.read_items()
    store.backup_directory.mkdir()
    for number in range(1, 41):
        (store.backup_directory / f"labels-{number:06}-2020-01-{(number + 1) // 2:02}T000000Z-0-rows.sqlite").touch()
    for number in range(8):
        add_labels(store, number, number + 1)
    store.create_backup()
    numbers = [backup.sequence_number for backup in store.list_backups()]
    assert numbers == [*range(2, 41, 2)][1 - DAILY_BACKUP_COUNT :] + [*range(49)][-RECENT_BACKUP_COUNT:]


def test_migration_keeps_every_row_of_release_0_1(tmp_path):
    with zipfile.ZipFile(RELEASE_FIXTURE) as archive:
        store = LabelStore(Path(archive.extract("workspace/labels.sqlite", tmp_path)))
    tables = "items", "answers", "rounds", "draws"
    expected = {table: execute_sql(store.path, f"SELECT * FROM {table}") for table in tables}
    current = execute_sql(store.path, "SELECT item, labeller, label FROM standing ORDER BY item, answer")
    assert store.read_answers().select("item", "labeller", "label").rows() == current
    for table, rows in expected.items():
        assert [row[: len(rows[0])] for row in execute_sql(store.path, f"SELECT * FROM {table}")] == rows
    assert len(store.list_backups()) == 1


def test_newer_schema_is_refused(store):
    execute_sql(store.path, "PRAGMA user_version = 99")
    with pytest.raises(UserError, match="upgrade mediastance"):
        store.read_items()
