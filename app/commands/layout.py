"""Fit text and tables to a given width. Nothing is truncated, and a number stays on one line with its interval."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len

from mediastance.tasks.report.blocks import Table

COLUMN_GAP = 2
MAX_UNWRAPPED_WIDTH = 28
"""A longer cell is prose, and may be wrapped."""
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass
class Column:
    heading: str
    cells: list[str]
    is_numeric: bool

    @property
    def full_width(self) -> int:
        return max(map(cell_len, [self.heading, *self.cells]))

    @property
    def min_width(self) -> int:
        return min(MAX_UNWRAPPED_WIDTH, max(1, *map(cell_len, [*self.heading.split(), *self.cells])))


def wrap_text(text: str, width: int) -> str:
    """Wrap at spaces only, and never inside a `command`, so that paths and commands can be copied."""
    protected = re.sub(r"`[^`]*`", lambda command: command[0].replace(" ", "\0"), _replace_controls(text))
    return textwrap.fill(protected, width, break_long_words=False, break_on_hyphens=False).replace("\0", " ")


def format_table(table: Table, width: int) -> str:
    """Columns that do not fit in `width` continue in a further table, which repeats those that identify a row."""
    rows = table.cells()
    columns = [
        Column(_replace_controls(heading), [_replace_controls(row[heading]) for row in rows], data_type.is_numeric())
        for heading, data_type in table.rows.schema.items()
    ]
    return "\n\n".join("\n".join(_format_lines(part, width)) for part in _split_columns(columns, width))


def _replace_controls(text: str) -> str:
    """A terminal would obey an escape sequence in a transcript."""
    return CONTROL_CHARACTERS.sub(" ", text)


def _compute_min_width(columns: list[Column]) -> int:
    return sum(column.min_width + COLUMN_GAP for column in columns) - COLUMN_GAP


def _split_columns(columns: list[Column], width: int) -> list[list[Column]]:
    key_count = 1
    while key_count < len(columns) - 1 and not _identifies_rows(columns[:key_count]):
        if _compute_min_width(columns[: key_count + 1]) + COLUMN_GAP + MAX_UNWRAPPED_WIDTH > width:
            break
        key_count += 1
    parts = [columns[:key_count]]
    for column in columns[key_count:]:
        if len(parts[-1]) > key_count and _compute_min_width([*parts[-1], column]) > width:
            parts.append(columns[:key_count])
        parts[-1].append(column)
    return parts


def _identifies_rows(columns: list[Column]) -> bool:
    rows = list(zip(*(column.cells for column in columns), strict=True))
    return len(set(rows)) == len(rows)


def _format_lines(columns: list[Column], width: int) -> Iterator[str]:
    widths = [column.min_width for column in columns]
    for _ in range(width - _compute_min_width(columns)):
        shortfalls = [column.full_width - allotted for column, allotted in zip(columns, widths, strict=True)]
        if max(shortfalls) > 0:
            widths[shortfalls.index(max(shortfalls))] += 1
    rows = [
        [column.heading for column in columns],
        ["-" * allotted for allotted in widths],
        *zip(*(column.cells for column in columns), strict=True),
    ]
    for row in rows:
        wrapped_cells = (
            textwrap.wrap(cell, allotted, break_on_hyphens=False) for cell, allotted in zip(row, widths, strict=True)
        )
        for line in zip_longest(*wrapped_cells, fillvalue=""):
            yield (" " * COLUMN_GAP).join(map(_pad_cell, line, widths, columns, strict=True)).rstrip()


def _pad_cell(text: str, width: int, column: Column) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if column.is_numeric else text + padding
