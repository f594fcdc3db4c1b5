import datetime as dt

import pytest

from mediastance.spiders.msnbc_parser import find_show, resolve_air_date


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Maddow plays hardball. TRANSCRIPT: 1/29/2019, The Beat w. Ari Melber.", "The Beat"),
        ("Hardball with Chris Matthews, Transcript 9/6/17 The budget", "Hardball"),
        ("The budget TRANSCRIPT: MTP Daily, 7/1/20", "MTP Daily"),
        ("A new transcript. TRANSRIPT: 7.12.19, 11th Hour w/ Brian Williams", "The 11th Hour"),
        ("Transcript: The Evening Desk, August 26, 2020", "The Evening Desk"),
        ("The budget. TRANSCRIPT: 6/5/19.", ""),
    ],
)
def test_the_show_is_found_in_the_title(title, expected):
    assert find_show(title) == expected


@pytest.mark.parametrize(
    ("title_date", "posted_time", "expected_day"),
    [("6/3/20", "21:00:00", 29), ("6/3/20", "13:48:28", 3), ("6/3/19", "13:48:28", 29), ("6/31/20", "13:48:28", 29)],
)
def test_the_title_gives_the_air_date_only_for_a_late_upload(title_date, posted_time, expected_day):
    posted_at = dt.datetime.fromisoformat(f"2020-06-29T{posted_time}")
    assert resolve_air_date(f"Transcript: All In, {title_date}", posted_at) == dt.date(2020, 6, expected_day)
