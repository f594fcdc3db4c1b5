"""Writes a table in the format that its suffix names. No cell can run as a spreadsheet formula."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import xlsxwriter

from mediastance.core.errors import UserError
from mediastance.core.storage.files import write_atomically
from mediastance.core.tables.formats import EXCEL_CELL_CHARS, FORMULA

TABLE_SUFFIXES = ".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"
EXCEL_MAX_ROWS = 1_048_576


def check_output_path(path: Path) -> None:
    """Raise `UserError` unless `write_table` accepts `path`, so that a long command can fail early."""
    if path.suffix.lower() not in TABLE_SUFFIXES or path.is_dir():
        raise UserError(f"Cannot write a table to {path}: name a file that ends in {', '.join(TABLE_SUFFIXES)}")


def write_table(rows: pl.DataFrame | pl.LazyFrame, path: Path) -> None:
    check_output_path(path)
    suffix = path.suffix.lower()
    with write_atomically(path) as temporary_path:
        if suffix == ".parquet":
            rows.lazy().sink_parquet(temporary_path)
        elif suffix == ".jsonl":
            rows.lazy().sink_ndjson(temporary_path)
        elif suffix == ".xlsx":
            _write_workbook(rows.lazy().head(EXCEL_MAX_ROWS).collect(), temporary_path)
        else:
            escaped = rows.lazy().with_columns(pl.col(pl.String).str.replace(f"^({FORMULA})", "'$1"))
            escaped = escaped.rename(lambda heading: f"'{heading}" if re.match(FORMULA, heading) else heading)
            escaped.sink_csv(temporary_path, separator="," if suffix == ".csv" else "\t")


def _write_workbook(rows: pl.DataFrame, path: Path) -> None:
    has_long_cell = any((column.str.len_chars() > EXCEL_CELL_CHARS).any() for column in rows.select(pl.col(pl.String)))
    if has_long_cell or len(rows) == EXCEL_MAX_ROWS:
        raise UserError("Excel would cut this table short, as it has too many rows or too long a cell; use .csv")
    with create_workbook(path) as book:
        rows.write_excel(book, book.worksheets()[0])


@contextmanager
def create_workbook(path: Path) -> Iterator[xlsxwriter.Workbook]:
    """Yield a workbook that writes strings as text. It is built in memory, so that a full disk raises `OSError`."""
    content = io.BytesIO()
    options = {"in_memory": True, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(content, options) as book:
        # By default the writer turns text into formulas and links.
        book.add_worksheet().add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        yield book
    path.write_bytes(content.getvalue())
