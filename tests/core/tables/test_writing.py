import polars as pl
import pytest

from mediastance.core.errors import UserError
from mediastance.core.tables.reading import read_table
from mediastance.core.tables.writing import TABLE_SUFFIXES, write_table


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_exported_cells_cannot_run_and_come_back_unchanged(tmp_path, suffix):
    cells = ["=1+1", "+x", "-- so", "@me", "'=quoted", "'tis", "{=SUM(A1)}", "http://a.test", 'a "b",\nc', "007"]
    path = tmp_path / f"out{suffix}"
    write_table(pl.DataFrame({"text": cells, "=heading": "x"}), path)
    found = read_table(path, ["text"])
    assert [row["text"] for row in found.rows] == cells and found.headers["heading"] == "=heading"
    if suffix == ".csv":
        raw = pl.read_csv(path, has_header=False)
        assert not any(column.str.contains(r"^[=+\-@]").any() for column in raw)


def test_excel_is_never_left_to_cut_a_cell(tmp_path):
    with pytest.raises(UserError, match=r"use \.csv"):
        write_table(pl.DataFrame({"text": ["x" * 40_000]}), tmp_path / "out.xlsx")
