import datetime as dt

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from mediastance.core.tables.dates import DateReader


@seed(0)
@given(
    st.dates(dt.date(1900, 1, 1), dt.date(2100, 1, 1)),
    st.sampled_from(["%F", "%d.%m.%Y", "%m/%d/%Y", "%b %d, %Y", "%a %d/%m/%Y", "20:00 %d/%m/%Y", "%Y/%m/%d"]),
)
def test_date_is_read_correctly_or_refused_as_ambiguous(date, spelling):
    try:
        assert DateReader(lambda: [f"{date:{spelling}}"]).read(f"{date:{spelling}}") == date
    except ValueError as error:
        assert "day or the month first" in str(error) and date.day <= 12


@pytest.mark.parametrize(
    ("column", "expected_days"),
    [
        (["Wed 03/06/2020", "Sun 14/06/2020"], [3, 14]),
        (["2020-06-03T00:00:00Z", "2020-06-04 00:00:00+00:00"], [3, 4]),
        (["2020-06-04T00:00:00Z", "2020-06-04T01:00:00Z"], [3, 3]),
        (["2020-06-03 22:00 America/Los_Angeles", "2020-06-03 22:00 PT", "2020-06-03 22:00 IST"], [4, 4, 3]),
    ],
)
def test_column_decides_the_reading_of_each_value(column, expected_days):
    dates = DateReader(lambda: column)
    assert list(map(dates.read, column)) == [dt.date(2020, 6, day) for day in expected_days]
