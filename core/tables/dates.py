"""Parses air dates in any common spelling, and refuses the ambiguous ones."""

import datetime as dt
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser, tz

from mediastance.core.records import EASTERN
from mediastance.core.text import normalise_whitespace

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
NUMERIC_DATE = re.compile(r"(?<![\d./:-])(\d{1,2})(?: ?[./-] ?| )(\d{1,2})(?: ?[./-] ?| )(\d{4}|\d\d)(?![\d:])")
# CNN writes "Aired June 3, 2020 - 20:00 ET". The dash would be read as an offset from UTC.
IGNORED = re.compile(r"^aired\b:?|\s[-–]\s(?=\d\d?:\d\d)|^'", re.I)
SPREADSHEET_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
UNIX_TIME = re.compile(r"1\d{9}(?:\d{3})?(?:\.\d+)?")
NONZERO_TIME = re.compile(r"(?<![\d:+-])(?!0?0:00(?::00)?(?![\d:]))\d\d?:\d\d")
ZONE_NAME = re.compile(r"\b[A-Z][A-Za-z]+/[A-Z][A-Za-z_/]+")
ZONES = {
    f"{letter}{season}T": ZoneInfo(f"America/{city}")
    for letter, city in {"E": "New_York", "C": "Chicago", "M": "Denver", "P": "Los_Angeles"}.items()
    for season in ("", "S", "D")
}
MAX_DATE_CHARS = 100
list_zone_names = lru_cache(available_timezones)


class DateReader:
    """Reads the dates of one column. `read_column` is called only if a value is ambiguous without the others."""

    def __init__(self, read_column: Callable[[], Iterable[str]] = list) -> None:
        self.read_column = read_column

    @cached_property
    def day_first_votes(self) -> set[bool]:
        """Whether the day comes first, according to each numeric date that has only one reading."""
        matches = filter(None, map(NUMERIC_DATE.search, self.read_column()))
        return {int(match[1]) > 12 for match in matches if (int(match[1]) > 12) != (int(match[2]) > 12)}

    @cached_property
    def has_times(self) -> bool:
        return any(map(NONZERO_TIME.search, self.read_column()))

    def read(self, value: str) -> dt.date:
        """Return the date in US Eastern time. A value without a zone is taken to be in that zone."""
        with suppress(ValueError):
            if ISO_DATE.fullmatch(value):
                return dt.date.fromisoformat(value)
        if len(value) > MAX_DATE_CHARS:
            raise ValueError(f"'{value[:40]}...' is not a date; write it as YYYY-MM-DD")
        if SPREADSHEET_SERIAL.fullmatch(value):
            raise ValueError(f"date '{value}' is a spreadsheet's day number; format the column as dates")
        if UNIX_TIME.fullmatch(value):
            raise ValueError(f"date '{value}' may be a Unix time; write it as YYYY-MM-DD")
        moment = _parse_moment(value, self._is_day_first(value))
        if not moment.tzinfo:
            return moment.date()
        # Tools store a plain date as midnight UTC. Among other times of day, it is a real time: 8 pm in New York.
        if moment.time() == dt.time() and not moment.utcoffset() and not self.has_times:
            return moment.date()
        try:
            return moment.astimezone(EASTERN).date()
        except OverflowError as error:
            raise ValueError(f"'{value}' cannot be an air date") from error

    def _is_day_first(self, value: str) -> bool:
        if not (match := NUMERIC_DATE.search(value)):
            return False
        first, second = int(match[1]), int(match[2])
        if first == second or max(first, second) > 12:
            return first > 12
        if len(self.day_first_votes) != 1:
            raise ValueError(f"date '{value}' could have the day or the month first; write it as YYYY-MM-DD")
        return self.day_first_votes == {True}


@lru_cache(maxsize=4096)
def _parse_moment(value: str, day_first: bool) -> dt.datetime:
    text = normalise_whitespace(IGNORED.sub(" ", value))
    zone_name = match[0] if (match := ZONE_NAME.search(text)) and match[0] in list_zone_names() else ""
    try:
        # A missing part is filled from the default, so two different defaults expose it.
        moment, other = (
            parser.parse(text.replace(zone_name, ""), default=default, dayfirst=day_first, tzinfos=_find_zone)
            for default in (dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 3))
        )
        is_complete = moment == other
        moment.utcoffset()
    except (ValueError, ArithmeticError) as error:
        raise ValueError(f"'{value}' is not a date; write it as YYYY-MM-DD") from error
    if not is_complete:
        raise ValueError(f"date '{value}' lacks its year, month or day")
    return moment.replace(tzinfo=ZoneInfo(zone_name)) if zone_name and not moment.tzinfo else moment


def _find_zone(name: str | None, offset: int | None) -> dt.tzinfo | None:
    """Return None for an unknown abbreviation, which leaves the date as written."""
    return ZONES.get(name or "") if offset is None else tz.tzoffset(name, offset)
