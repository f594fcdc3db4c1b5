"""The SQLite file behind the label store: its schema, migrations, integrity checks and backups."""

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from mediastance.core.errors import UserError
from mediastance.core.storage.damage import DamagedFileError
from mediastance.core.storage.files import lock_path, write_atomically

LOCK_TIMEOUT_SECONDS = 60
RECENT_BACKUP_COUNT = 5
DAILY_BACKUP_COUNT = 10
BACKUP_NAME = re.compile(r"labels-(\d+)-(\d{4}-\d\d-\d\d)T\d{6}Z-(\d+)-rows\.sqlite")

INITIAL_SCHEMA = """
CREATE TABLE items (
    item INTEGER PRIMARY KEY,
    text TEXT NOT NULL,
    hypothesis TEXT NOT NULL,
    role TEXT NOT NULL,
    UNIQUE (text, hypothesis)
);
CREATE TABLE answers (
    answer INTEGER PRIMARY KEY,
    item INTEGER NOT NULL REFERENCES items,
    labeller TEXT NOT NULL,
    adjudication INTEGER NOT NULL,
    label TEXT,  -- NULL withdraws the labeller's previous answer
    given TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE rounds (
    round INTEGER PRIMARY KEY,
    strategy TEXT NOT NULL,
    scheduled INTEGER NOT NULL,
    model TEXT NOT NULL,
    frame TEXT NOT NULL,  -- for an audit, a digest of the sampling frame
    drawn TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE draws (
    round INTEGER NOT NULL REFERENCES rounds,
    item INTEGER NOT NULL REFERENCES items,
    strategy TEXT NOT NULL,
    source TEXT NOT NULL,
    network TEXT NOT NULL,
    period TEXT NOT NULL,
    transcript TEXT NOT NULL,
    position INTEGER NOT NULL,
    probability REAL  -- the inclusion probability, known only for an audit
);
CREATE INDEX answers_by_item ON answers (item, labeller, adjudication);
"""
MIGRATIONS = [
    """
    DROP VIEW IF EXISTS standing;
    ALTER TABLE answers ADD COLUMN context_shown INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE answers ADD COLUMN duration_ms INTEGER;  -- known only for the labelling page
    ALTER TABLE answers ADD COLUMN undoes INTEGER REFERENCES answers;
    ALTER TABLE rounds ADD COLUMN design TEXT NOT NULL DEFAULT '';
    CREATE TABLE remarks (
        item INTEGER NOT NULL REFERENCES items,
        labeller TEXT NOT NULL,
        adjudication INTEGER NOT NULL,
        flagged INTEGER NOT NULL,
        note TEXT NOT NULL
    );
    CREATE TABLE context_views (item INTEGER NOT NULL REFERENCES items, labeller TEXT NOT NULL);
    CREATE TABLE declarations (labeller TEXT NOT NULL, is_model INTEGER NOT NULL);
    """
]
"""`MIGRATIONS[n]` upgrades a file whose `user_version` is n. The initial schema is version 0."""


class Backup(NamedTuple):
    sequence_number: int
    day: str
    row_count: int
    path: Path


@dataclass(frozen=True)
class LabelDatabase:
    path: Path

    @property
    def backup_directory(self) -> Path:
        return self.path.parent / "backups"

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection that holds the write lock. Raise DamagedFileError if rows were lost."""
        # Listed before the file is read, so that a concurrent backup cannot appear to be ahead of it.
        backups = self.list_backups()
        if not self.path.exists():
            if backups:
                raise self._describe_damage("is missing")
            self._create()
        with self._connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if problem := _find_truncation(connection, self.path):
                raise self._describe_damage(problem)
            was_migrated = _migrate(connection, self.path)
            if backups and (missing_count := backups[-1].row_count - _count_rows(connection)) > 0:
                raise DamagedFileError(
                    f"{self._describe_damage(f'has {missing_count:,} rows fewer than its latest backup')}, "
                    f"or `mediastance labels restore {self.path.name}` to keep the file as it is"
                )
            yield connection
        if was_migrated:
            self.create_backup()

    def copy_to(self, destination: Path) -> None:
        """Write a consistent snapshot, even while labellers are answering."""
        with self.transaction():
            pass
        with self._connect() as source, closing(sqlite3.connect(destination)) as copy:
            source.backup(copy)

    def list_backups(self) -> list[Backup]:
        """Return the backups, oldest first."""
        return sorted(
            Backup(int(match[1]), match[2], int(match[3]), path)
            for path in self.backup_directory.glob("labels-*.sqlite")
            if (match := BACKUP_NAME.fullmatch(path.name))
        )

    def create_backup(self) -> None:
        """Back the file up if it has changed since the latest backup, and delete expired backups."""
        with self.transaction() as connection:
            row_count = _count_rows(connection)
        backups = self.list_backups()
        if row_count > (backups[-1].row_count if backups else 0):
            with lock_path(self.path):
                self._write_backup(row_count)

    def restore_backup(self, backup_path: Path | None = None) -> tuple[Path, Path | None]:
        """Replace the file with `backup_path`, by default the latest intact backup.

        Return the backup's path, and the path that the replaced file was renamed to if there was one.
        """
        candidates = [backup_path] if backup_path else [backup.path for backup in reversed(self.list_backups())]
        source = next(filter(_is_intact, candidates), None)
        if not source:
            raise UserError(
                f"{backup_path} is not an intact label database"
                if backup_path
                else f"{self.backup_directory} has no intact backup; name your own copy of {self.path.name}"
            )
        replaced_path = self.backup_directory / f"replaced-{datetime.now(UTC):%Y-%m-%dT%H%M%S.%fZ}.sqlite"
        with lock_path(self.path):
            with write_atomically(self.path) as temporary_path:
                shutil.copyfile(source, temporary_path)
                with closing(sqlite3.connect(temporary_path)) as connection, connection:
                    _migrate(connection, source)
                    row_count = _count_rows(connection)
                self.backup_directory.mkdir(exist_ok=True)
                # SQLite would apply a leftover journal to the restored file.
                for suffix in "", "-journal":
                    if (path := Path(f"{self.path}{suffix}")).exists():
                        path.rename(f"{replaced_path}{suffix}")
            # The restored state becomes the latest backup, which later checks compare against.
            self._write_backup(row_count)
        return source, replaced_path if replaced_path.exists() else None

    def _write_backup(self, row_count: int) -> None:
        backups = self.list_backups()
        sequence_number = backups[-1].sequence_number + 1 if backups else 1
        name = f"labels-{sequence_number:06}-{datetime.now(UTC):%Y-%m-%dT%H%M%SZ}-{row_count}-rows.sqlite"
        with write_atomically(self.backup_directory / name) as temporary_path:
            with self._connect() as source, closing(sqlite3.connect(temporary_path)) as copy:
                source.backup(copy)
            # A corrupt copy must not displace intact backups.
            if not _is_intact(temporary_path):
                raise self._describe_damage("fails SQLite's integrity check")
        backups = self.list_backups()
        daily = list({backup.day: backup for backup in backups}.values())
        for expired in set(backups) - {*backups[-RECENT_BACKUP_COUNT:], *daily[-DAILY_BACKUP_COUNT:]}:
            expired.path.unlink()

    def _create(self) -> None:
        """Create the file atomically, so that an empty one always means damage."""
        with lock_path(self.path):
            if self.path.exists():
                return
            with write_atomically(self.path) as temporary_path, closing(sqlite3.connect(temporary_path)) as connection:
                connection.executescript(f"BEGIN; {INITIAL_SCHEMA}")
                _migrate(connection, self.path)
                connection.commit()

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=LOCK_TIMEOUT_SECONDS)) as connection, connection:
                yield connection
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise self._describe_damage(f"is damaged ({error})") from error
            raise

    def _describe_damage(self, problem: str) -> DamagedFileError:
        remedy = (
            f"run `mediastance labels restore` to restore the latest backup in {self.backup_directory}"
            if self.list_backups()
            else "it has no backup, so run `mediastance labels restore FILE` on your own copy, "
            "or delete it to start without labels"
        )
        return DamagedFileError(f"{self.path} {problem}; {remedy}")


def _find_truncation(connection: sqlite3.Connection, path: Path) -> str | None:
    """SQLite itself accepts an empty file, and pads a partial last page with zeros."""
    if not connection.execute("SELECT 1 FROM sqlite_schema WHERE name = 'answers'").fetchone():
        return "is empty"
    [(expected_size,)] = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    return "is truncated" if path.stat().st_size < expected_size else None


def _is_intact(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            is_complete = not _find_truncation(connection, path)
            return is_complete and connection.execute("PRAGMA quick_check").fetchone() == ("ok",)
    except sqlite3.DatabaseError:
        return False


def _migrate(connection: sqlite3.Connection, path: Path) -> bool:
    """Apply pending migrations inside the caller's transaction. Return whether there were any."""
    [(version,)] = connection.execute("PRAGMA user_version")
    if version > len(MIGRATIONS):
        raise UserError(f"{path} has version {version}, and this release reads {len(MIGRATIONS)}; upgrade mediastance")
    for next_version, script in enumerate(MIGRATIONS[version:], version + 1):
        # executescript would commit the transaction first.
        for statement in script.split(";"):
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {next_version}")
    return bool(version < len(MIGRATIONS))


def _count_rows(connection: sqlite3.Connection) -> int:
    """Every table is append-only, so the total never decreases."""
    tables = connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
    return sum(connection.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for (name,) in tables)
