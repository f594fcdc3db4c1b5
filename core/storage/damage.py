"""Reading stored files that may be truncated or corrupt: a derived file is rebuilt, and any other is reported."""

from collections.abc import Callable
from pathlib import Path
from typing import IO

lazy import polars as pl

from mediastance.core.errors import UserError

type Parser[T] = Callable[[IO[bytes]], T]
"""Takes an open file, such as `pl.read_parquet`, `json.load` or `StoredRecord.load`."""


class DamagedFileError(UserError):
    """A stored file exists but cannot be parsed."""


def read_stored_file[T](path: Path, parse: Parser[T], remedy: str) -> T:
    """Parse `path`. If it is damaged, raise `DamagedFileError` with `path` and `remedy`, an imperative clause."""
    # One open handle sees one version of the file, even if another process replaces it meanwhile.
    with path.open("rb") as file:
        try:
            return parse(file)
        except (ValueError, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            # Polars reports a corrupt compressed page as an OSError without errno; one with errno is an I/O failure.
            if isinstance(error, OSError) and error.errno:
                raise
            raise DamagedFileError(f"{path} is damaged; {remedy}") from error


def read_derived_file[T](path: Path, parse: Parser[T]) -> T | None:
    """Parse `path`. Return None if it is missing or damaged, so that the caller rebuilds it."""
    try:
        return read_stored_file(path, parse, "delete it")
    except FileNotFoundError, DamagedFileError:
        return None
