"""Blind sheets, for labellers who do not use the labelling page."""

import filecmp
import math
import shutil
import tempfile
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.records import STANCES
from mediastance.core.schemas import PAIR_KEY
from mediastance.core.storage.files import write_atomically
from mediastance.core.storage.labels import SKIP
from mediastance.core.tables.writing import TABLE_SUFFIXES, create_workbook, write_table
from mediastance.tasks.labelling.identifiers import make_blind_id
from mediastance.tasks.labelling.label_studio import write_tasks

SHEET_SUFFIXES = *TABLE_SUFFIXES, ".json"
COLUMN_WIDTHS = {"id": 18, "text": 90, "hypothesis": 32, "label": 16}
LINE_HEIGHT = 15


def check_sheet_target(path: Path) -> None:
    """Validate `path` before `labels next` draws a batch."""
    if path.suffix.lower() not in SHEET_SUFFIXES or path.is_dir():
        raise UserError(f"Cannot write a sheet to {path}: name a file that ends in {', '.join(SHEET_SUFFIXES)}")


def write_sheet(items: pl.DataFrame, path: Path) -> Path | None:
    """Write the `text` and `hypothesis` of `items` in order. Return the new path of a file that was at `path`.

    Answers can be in a renamed column, a comment or a second worksheet, where no parser would find them. So an
    existing file is always renamed, unless it is byte for byte the new sheet.
    """
    check_sheet_target(path)
    with tempfile.TemporaryDirectory() as directory:
        new_path = Path(directory, path.name)
        _write_blank_sheet(items, new_path)
        renamed_path = None
        with write_atomically(path) as temporary_path:
            shutil.copyfile(new_path, temporary_path)
            if path.exists() and not filecmp.cmp(path, new_path, shallow=False):
                candidates = (path.with_stem(f"{path.stem}-filled-{number}") for number in count(1))
                renamed_path = path.rename(next(candidate for candidate in candidates if not candidate.exists()))
    return renamed_path


def _write_blank_sheet(items: pl.DataFrame, path: Path) -> None:
    rows = [(make_blind_id(*pair), *pair, None) for pair in items.select(PAIR_KEY).iter_rows()]
    sheet = pl.DataFrame(rows, schema=dict.fromkeys(COLUMN_WIDTHS, pl.String), orient="row")
    match path.suffix.lower():
        case ".json":
            write_tasks(sheet, path)
        case ".xlsx":
            _write_workbook(sheet, path)
        case ".csv":
            # Excel reads UTF-8 only from a file that starts with a byte order mark.
            write_table(sheet.rename({"id": "\N{BYTE ORDER MARK}id"}), path)
        case _:
            write_table(sheet, path)


def _write_workbook(sheet: pl.DataFrame, path: Path) -> None:
    with create_workbook(path) as workbook:
        # A fixed creation time makes equal sheets byte-identical.
        workbook.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
        [worksheet] = workbook.worksheets()
        text_format = workbook.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        for column_index, width in enumerate(COLUMN_WIDTHS.values()):
            worksheet.set_column(column_index, column_index, width, text_format)
        worksheet.write_row(0, 0, sheet.columns, workbook.add_format({"bold": True, "bottom": 1}))
        worksheet.freeze_panes(1, 0)
        for row_index, cells in enumerate(sheet.drop("label").iter_rows(), 1):
            # Not every spreadsheet program fits rows to their text when it opens a file.
            widths = zip(cells, COLUMN_WIDTHS.values(), strict=False)
            line_count = max(math.ceil(len(cell) / width) for cell, width in widths)
            worksheet.set_row(row_index, LINE_HEIGHT * (line_count + 1))
            for column_index, cell in enumerate(cells):
                worksheet.write_string(row_index, column_index, cell, text_format)
        label_index = sheet.columns.index("label")
        validation = {"validate": "list", "source": [*STANCES, SKIP]}
        worksheet.data_validation(1, label_index, max(len(sheet), 1), label_index, validation)
