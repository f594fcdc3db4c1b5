import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mediastance.core.text import make_text_key, make_text_key_column


@pytest.mark.parametrize(
    ("text", "expected"), [("It's 5% -- OK?", "its5ok"), ("Straße_1", "strasse1"), ("Café ½", "café½"), ("...", "")]
)
def test_text_key_is_stable(text, expected):
    assert make_text_key(text) == expected


@given(st.lists(st.text() | st.text(st.characters(codec="ascii"))))
def test_column_keys_equal_scalar_keys(texts):
    rows = pl.DataFrame({"text": texts}, schema={"text": pl.String})
    assert rows.select(make_text_key_column())["text"].to_list() == [make_text_key(text) for text in texts]
