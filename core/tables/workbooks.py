"""Excel and ODS workbooks, with guards against small files that expand to gigabytes."""

import io
import re
from collections.abc import Iterator, Sequence
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineWorkbook

MAX_UNZIPPED_BYTES = 250_000_000
# Calamine allocates 32 bytes for each position in the rectangle around a sheet's values, empty or not.
MAX_SHEET_CELLS = 15_000_000
XLSX_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Z]{1,3})(\d+)["'][^>]*(?<!/)>""")
ODS_ROW = re.compile(rb"<table:table-row\b([^>]*)>")
ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b([^>]*)>")
ODS_REPEAT = re.compile(rb'-repeated="(\d+)"')


def check_unzipped_size(archive: ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
        raise ValueError(f"it is over the limit of {MAX_UNZIPPED_BYTES:,} bytes when unzipped; split it")


def iter_sheets(content: bytes) -> Iterator[Iterator[Sequence[object]]]:
    """Yield each sheet's rows, from row 1."""
    if is_zipfile(io.BytesIO(content)):
        _check_extents(ZipFile(io.BytesIO(content)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for name in book.sheet_names:
        yield iter(book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False))


def _check_extents(archive: ZipFile) -> None:
    check_unzipped_size(archive)
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            extents = [_measure_xlsx_sheet(archive.read(name))]
        elif name == "content.xml":
            extents = list(map(_measure_ods_sheet, archive.read(name).split(b"</table:table>")))
        else:
            continue
        for row_count, column_count in extents:
            if row_count * column_count > MAX_SHEET_CELLS:
                raise ValueError(
                    f"a sheet has values as far as row {row_count:,} and column {column_count:,}, over the limit of "
                    f"{MAX_SHEET_CELLS:,} cells; press Ctrl+End to find a stray cell and delete it, or save as CSV"
                )


def _measure_xlsx_sheet(sheet: bytes) -> tuple[int, int]:
    row_count, columns = 0, set()
    for cell in XLSX_CELL.finditer(sheet):
        row_count = max(row_count, int(cell[2]))
        columns.add(cell[1])
    indices = (sum(26**power * (letter - ord("@")) for power, letter in enumerate(name[::-1])) for name in columns)
    return row_count, max(indices, default=0)


def _measure_ods_sheet(sheet: bytes) -> tuple[int, int]:
    row_count = column_count = row_index = 0
    parts = ODS_ROW.split(sheet)
    for row_attributes, cells in zip(parts[1::2], parts[2::2], strict=True):
        row_index += _count_repeats(row_attributes)
        column_index = 0
        for attributes in ODS_CELL.findall(cells):
            column_index += _count_repeats(attributes)
            if b"value-type" in attributes:
                row_count, column_count = row_index, max(column_count, column_index)
    return row_count, column_count


def _count_repeats(attributes: bytes) -> int:
    return int(match[1]) if (match := ODS_REPEAT.search(attributes)) else 1
