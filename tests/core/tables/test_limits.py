import gzip

import pytest
import xlsxwriter

from mediastance.core.errors import UserError
from mediastance.core.tables import formats, reading
from mediastance.core.tables.files import MAX_RECORD_BYTES
from mediastance.core.tables.reading import read_table
from tests.support.importing import make_zip


@pytest.mark.parametrize(
    ("start", "unit", "message"),
    [
        (b"text\n", b"x", "line 2 is over the limit"),
        (b'text\n"', b"x" * 999 + b"\n", "row 2 has an unclosed quotation mark"),
        (b'[{"text": "', b"x", "a JSON record is over the limit"),
    ],
    ids=["line", "quoted-cell", "json"],
)
def test_oversized_record_stops_the_parser(tmp_path, start, unit, message):
    (tmp_path / "in.gz").write_bytes(gzip.compress(start + unit * (MAX_RECORD_BYTES // len(unit) + 99), 1))
    with pytest.raises(UserError, match=message):
        read_table(tmp_path / "in.gz", ["text"])


@pytest.mark.parametrize("first_line", ["text\n", '{"text": "a"}\n'])
def test_endless_blank_lines_stop_the_parser(tmp_path, monkeypatch, first_line):
    monkeypatch.setattr(formats, "MAX_EXCESS_BLANK_LINES", 100)
    (tmp_path / "in").write_text(first_line + "\n" * 200)
    with pytest.raises(UserError, match="over 100 blank lines"):
        read_table(tmp_path / "in", ["text"])


def test_endless_bad_rows_stop_the_parser(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_REJECTED_ROWS", 10)
    (tmp_path / "in.csv").write_text("text,label\n" + "a,b,c\n" * 20)
    with pytest.raises(UserError, match=r"the first is in\.csv, row 2"):
        read_table(tmp_path / "in.csv", ["text"])


def test_stray_value_in_a_workbook_is_located_but_a_stray_format_is_ignored(tmp_path):
    for name, value in {"format.xlsx": None, "value.xlsx": "x"}.items():
        with xlsxwriter.Workbook(tmp_path / name) as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", ["text", "Words."])
            sheet.write("AZ20000" if value is None else "AZ1048576", value, book.add_format({"bold": True}))
    assert [row["text"] for row in read_table(tmp_path / "format.xlsx", ["text"]).rows] == ["Words."]
    with pytest.raises(UserError, match="row 1,048,576 and column 52"):
        read_table(tmp_path / "value.xlsx", ["text"])


def test_stray_value_in_an_ods_file_is_located(tmp_path):
    content = (
        '<table:table-row table:number-rows-repeated="999999"><table:table-cell/></table:table-row><table:table-row>'
        '<table:table-cell table:number-columns-repeated="51"/><table:table-cell office:value-type="string"/>'
    )
    (tmp_path / "in.ods").write_bytes(make_zip({"content.xml": content}))
    with pytest.raises(UserError, match="row 1,000,000 and column 52"):
        read_table(tmp_path / "in.ods", ["text"])
