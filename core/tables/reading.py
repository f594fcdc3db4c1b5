"""Reads a table of any format, with its header anywhere near the top. Every cell is returned as text."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from gzip import BadGzipFile
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile

import polars as pl
from python_calamine import CalamineError

from mediastance.core.errors import UserError
from mediastance.core.tables.files import MAX_IN_MEMORY_BYTES, read_head
from mediastance.core.tables.formats import UNBALANCED_QUOTES, Line, is_workbook, iter_candidate_tables

MAX_HEADER_LINES = 20
MAX_HEADING_CHARS = 200
MAX_REJECTED_ROWS = 100_000


class MissingColumnError(UserError):
    """No line near the top of the file has the required headings."""


@dataclass(frozen=True)
class Row:
    number: int
    cells: dict[str, str]
    """The unstripped text by column key. A list or an object is given as JSON."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "").strip()


@dataclass(frozen=True)
class Rejection:
    """Input that was not imported: one row of a table, or a whole file."""

    reason: str
    """For a whole file, it names the file."""
    file_name: str = ""
    row_number: int | None = None

    def __str__(self) -> str:
        return self.reason if self.row_number is None else f"{self.file_name}, row {self.row_number}: {self.reason}"


@dataclass
class Table:
    path: Path
    headers: dict[str, str]
    """The file's own heading for each column key."""
    rows: list[Row] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)

    def reject(self, row: Row, reason: str) -> None:
        self.rejected.append(Rejection(reason, self.path.name, row.number))
        if len(self.rejected) > MAX_REJECTED_ROWS:
            raise UserError(f"Stopped after {MAX_REJECTED_ROWS:,} rejected rows; the first is {self.rejected[0]}")

    def require_all(self) -> None:
        if self.rejected:
            more = f" (and {len(self.rejected) - 1} more)" if len(self.rejected) > 1 else ""
            raise UserError(f"{self.rejected[0]}{more}")


def make_column_key(heading: object) -> str:
    return re.sub(r"[\W_]+", "_", _format_cell(heading).casefold()).strip("_")


def read_table(path: Path, required: Sequence[str], aliases: Mapping[str, str] | None = None) -> Table:
    """Read the table whose header has the `required` columns; "text|path" asks for either."""
    table, rows = stream_table(path, required, aliases)
    table.rows.extend(rows)
    return table


def stream_table(
    path: Path, required: Sequence[str], aliases: Mapping[str, str] | None = None, hint: str = ""
) -> tuple[Table, Iterator[Row]]:
    """Like `read_table`, but read the rows on demand. `hint` is appended to the error for a missing column."""

    def make_key(heading: object) -> str:
        key = make_column_key(_format_cell(heading)[:MAX_HEADING_CHARS])
        return (aliases or {}).get(key, key)

    def find_missing(cells: Sequence[object]) -> list[str]:
        keys = {*filter(None, map(make_key, cells))}
        return [column for column in required if keys.isdisjoint(column.split("|"))]

    candidates = []
    fewest_missing = list(required)
    with translate_read_errors(path):
        for lines in iter_candidate_tables(path):
            for _, cells in islice(lines, MAX_HEADER_LINES):
                if not (missing := find_missing(cells)):
                    candidates.append((cells, lines))
                    break
                fewest_missing = min(fewest_missing, missing, key=len)
    if not candidates:
        names = " or ".join(f"'{column.split('|')[0]}'" for column in fewest_missing)
        raise MissingColumnError(f"{path} has no column named {names}" + (f"; {hint}" if hint else ""))
    if len(candidates) > 1 and is_workbook(read_head(path)):
        raise UserError(f"{path} has {len(candidates)} sheets with these columns; save each as a file of its own")
    cells, lines = max(candidates, key=lambda candidate: len(candidate[0]))
    header, keys = [_format_cell(cell) for cell in cells], [make_key(cell) for cell in cells]
    headers: dict[str, str] = {}
    for number, (key, heading) in enumerate(zip(keys, header, strict=True), 1):
        if (key := key or f"column_{number}") in headers:
            raise UserError(f"{path}: columns '{headers[key]}' and '{heading}' both mean '{key}'")
        headers[key] = heading.strip() or key
    table = Table(path, headers)
    return table, _iter_rows(table, header, lines)


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Turn a parser's exception into a `UserError` that names `path`."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is over {MAX_IN_MEMORY_BYTES // 10**6} MB and not UTF-8; save it as UTF-8") from error
    except (
        ValueError,
        EOFError,
        BadGzipFile,
        BadZipFile,
        NotImplementedError,  # zipfile, for an unknown compression method
        zlib.error,
        CalamineError,
        pl.exceptions.PolarsError,
    ) as error:
        raise UserError(f"Cannot read {path}: {str(error).partition('\n')[0]}") from error


def _iter_rows(table: Table, header: list[str], lines: Iterable[Line]) -> Iterator[Row]:
    with translate_read_errors(table.path):
        for number, line in lines:
            cells = [_format_cell(cell) for cell in line]
            row = Row(number, dict(zip(table.headers, cells, strict=False)))
            if line is UNBALANCED_QUOTES:
                table.reject(row, "its quotation marks do not pair up, which may hide the rows after it too")
            elif any(cell.strip() for cell in cells[len(header) :]):
                table.reject(row, "it has more cells than the header; put quotation marks around text with commas")
            elif cells != header and any(cell.strip() for cell in cells):
                yield row


def _format_cell(cell: object) -> str:
    match cell:
        case None:
            return ""
        case float() if cell.is_integer():
            return str(int(cell))
        case list() | dict():
            return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)
