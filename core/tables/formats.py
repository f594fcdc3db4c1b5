"""A table of any format as numbered lines of cells, read on demand. The content decides the format."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path

import polars as pl

from mediastance.core.tables.files import (
    MAX_RECORD_BYTES,
    Opener,
    decode_text,
    iter_lines,
    make_utf8_opener,
    read_bytes,
    read_head,
)
from mediastance.core.tables.json_records import Record, iter_json_lines, iter_json_records
from mediastance.core.tables.workbooks import iter_sheets

DELIMITERS = ",\t;|"
ZIP_MAGIC, OLE_MAGIC, PARQUET_MAGIC = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
JSON_ARRAY = re.compile(r"\s*\[\s*[{\]]")
JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
MULTILINE_JSON_OBJECT = re.compile(r"\s*\{[ \t]*[\r\n]")
JSON_ENVELOPE = re.compile(r'\s*\{[^\[]*?"(articles|clips|data|items|records|results|rows|transcripts)"\s*:\s*\[\s*\{')
PARQUET_BATCH_ROWS = 500
MAX_COLUMNS = 20_000
# A spreadsheet program may save all 1,048,576 rows of a sheet, however few are filled.
MAX_EXCESS_BLANK_LINES = 1_100_000
EXCEL_CELL_CHARS = 32767
# Exports put an apostrophe before a cell that a spreadsheet would run as a formula.
FORMULA = r"'*[=+\-@\t\r]"
ESCAPED_FORMULA = re.compile(f"'{FORMULA}")

csv.field_size_limit(MAX_RECORD_BYTES)

type Line = tuple[int, Sequence[object]]
UNBALANCED_QUOTES = [None]
"""The cells of a line that the CSV parser rejects. Compare by identity."""


def is_workbook(head: bytes) -> bool:
    return head.startswith((ZIP_MAGIC, OLE_MAGIC))


def iter_candidate_tables(path: Path) -> Iterator[Iterator[Line]]:
    """Yield the non-blank lines of each way to read the file: one per sheet, or per delimiter."""
    head = read_head(path)
    if is_workbook(head):
        for rows in iter_sheets(read_bytes(path)):
            yield _skip_blank_lines(enumerate(rows, 1))
    elif head.startswith(PARQUET_MAGIC):
        yield enumerate(_read_parquet(path))
    else:
        opener, start = make_utf8_opener(path), decode_text(head)
        if JSON_ARRAY.match(start):
            yield _tabulate_records(partial(iter_json_records, opener))
        elif envelope := JSON_ENVELOPE.match(start):
            yield _tabulate_records(partial(iter_json_records, opener, prefix=f"{envelope[1]}.item"))
        elif MULTILINE_JSON_OBJECT.match(start):
            yield _tabulate_records(partial(iter_json_records, opener, prefix=""))
        elif JSON_OBJECT.match(start):
            yield _tabulate_records(partial(iter_json_lines, opener))
        else:
            for delimiter in DELIMITERS:
                yield _skip_blank_lines(_read_delimited(opener, delimiter))


def _skip_blank_lines[T: Sequence[object] | Record](lines: Iterator[tuple[int, T]]) -> Iterator[tuple[int, T]]:
    excess = 0
    for number, cells in lines:
        if cells and not all(isinstance(cell, str) and (not cell or cell.isspace()) for cell in cells):
            if len(cells) > MAX_COLUMNS:
                raise ValueError(f"row {number} is over the limit of {MAX_COLUMNS:,} columns")
            excess -= 2
            yield number, cells
        elif (excess := excess + 1) > MAX_EXCESS_BLANK_LINES:
            raise ValueError(f"it has over {MAX_EXCESS_BLANK_LINES:,} blank lines by row {number:,}; delete them")


def _read_parquet(path: Path) -> Iterator[Sequence[object]]:
    rows = pl.scan_parquet(path, glob=False)
    yield rows.collect_schema().names()
    for batch in rows.collect_batches(chunk_size=PARQUET_BATCH_ROWS):
        yield from batch.iter_rows()


def _tabulate_records(read_records: Callable[[], Iterator[Record]]) -> Iterator[Line]:
    keys = chain.from_iterable(record for _, record in _skip_blank_lines(enumerate(read_records(), 1)))
    columns = list(dict.fromkeys(keys))
    if len(columns) > MAX_COLUMNS:
        raise ValueError(f"its records are over the limit of {MAX_COLUMNS:,} distinct keys")
    yield 0, columns
    for number, record in _skip_blank_lines(enumerate(read_records(), 1)):
        yield number, [record.get(column) for column in columns]


def _read_delimited(opener: Opener, delimiter: str) -> Iterator[Line]:
    # Unless it is strict, the reader lets one stray quotation mark swallow the rows after it.
    reader = csv.reader(iter_lines(opener), delimiter=delimiter, skipinitialspace=True, strict=True)
    for number in count(1):
        try:
            yield number, [cell[1:] if ESCAPED_FORMULA.match(cell) else cell for cell in next(reader)]
        except csv.Error as error:
            if "field limit" in str(error):
                limit = f"{MAX_RECORD_BYTES:,} characters"
                raise ValueError(f"row {number} has an unclosed quotation mark, or a cell of over {limit}") from error
            yield number, UNBALANCED_QUOTES
        except StopIteration:
            return
