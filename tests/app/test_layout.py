import polars as pl
import pytest
from rich.cells import cell_len

from mediastance.app.commands.layout import format_table, wrap_text
from mediastance.tasks.report.blocks import Table


@pytest.mark.parametrize("width", [60, 80, 120])
def test_a_wide_table_is_split_and_loses_no_value(width):
    estimates = {f"outlet {index}": [f"0.{index}1 (0.{index}0 to 0.{index}2)", None] for index in range(9)}
    rows = pl.DataFrame({"period": ["before", "after"], **estimates, "sentence": ["word " * 50, "警察"]})
    text = format_table(Table("Ratios", rows), width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert text.count("word") == 50
    for value, _ in estimates.values():
        [line] = [line for line in text.splitlines() if value in line]
        assert line.startswith("before")


def test_a_narrow_table_is_aligned_and_passes_no_escape_sequence():
    rows = pl.DataFrame({"network": ["cnn", "a\x1b[2Jb"], "count": [1200, 5]})
    assert format_table(Table("Counts", rows), 80).splitlines() == [
        "network  count",
        "-------  -----",
        "CNN      1,200",
        "a [2Jb       5",
    ]


def test_an_empty_table_has_its_headings():
    assert format_table(Table("Counts", pl.DataFrame(schema={"a": pl.String, "b": pl.Int64})), 80) == "a  b\n-  -"


def test_a_command_is_not_wrapped():
    assert wrap_text("Now run `mediastance labels next` again.", 20) == "Now run\n`mediastance labels next`\nagain."
