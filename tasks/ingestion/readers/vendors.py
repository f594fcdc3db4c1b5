"""The date and source lines of LexisNexis and Factiva exports."""

import datetime as dt
import re
from contextlib import suppress
from functools import lru_cache

lazy import dateparser

from mediastance.core.records import MAX_NETWORK_CHARS, NETWORK_PATTERNS, make_network_key
from mediastance.core.tables.dates import DateReader
from mediastance.spiders.shows import find_known_show

WEEKDAY = r"(?:[^\W\d]{5,10},? )?"
DATE_LINE = re.compile(
    rf"{WEEKDAY}(?P<date>[^\W\d]{{3,10}}\.? \d\d?,? \d{{4}}|\d\d?\.? (?:de )?[^\W\d]{{3,10}}\.? (?:de )?\d{{4}})"
    r"(?:,? [^\W\d]{5,10})?(?:,? (?P<time>\d\d?:\d\d(?: ?[AP]M)?(?: [A-Z]{2,4})?))?(?P<rest>.{0,60})"
)
AIR_TIME = re.compile(r"\s*\(?\b\d\d?(?::\d\d(?::\d\d)?(?: ?[AP]\.?M\b\.?)?| ?[AP]\.?M\b).*", re.I)
SOURCE_AND_SHOW = re.compile(
    r"(?P<network>CNN|MSNBC|Fox(?: News(?: Channel| Network)?)?|NPR)(?:'s)?:? (?P<show>.+)", re.I
)
BROADCASTER_AND_SHOW = re.compile(
    r"(?P<network>(?:ABC|CBS|NBC) News|CNBC|PBS)(?: Transcripts)?(?:: (?P<show>.+))?", re.I
)
SOURCE_AND_CAPITALISED_SHOW = re.compile(r"(?P<network>.*[a-z]\S*) (?P<show>[^a-z]+)")
# These follow a network's name in the name of another outlet.
OTHER_CHANNELS = re.compile(r"(?:international|business|wire|money|sports|en espa|indonesia|philippines|\d+ \w)", re.I)


@lru_cache(maxsize=4096)
def parse_date_line(line: str) -> dt.date | None:
    """Parse a line such as "June 3, 2020 Wednesday 8:00 PM EST", or "3 juin 2020" in the export's language."""
    if not (match := DATE_LINE.fullmatch(line)):
        return None
    with suppress(ValueError):
        return DateReader(lambda: [line]).read(f"{match['date']} {match['time'] or ''}")
    languages = ["fr", "de", "es", "it", "pt", "nl"]
    moment = dateparser.parse(match["date"], languages=languages, settings={"STRICT_PARSING": True})
    return moment.date() if moment else None


def split_source(source: str, show_field: str = "") -> tuple[str, str]:
    """Return the network and show of a source such as "Fox News: The Five" or "CNN NEW DAY 7:00 AM EST"."""
    name, _, show_in_source = source.partition(" SHOW:")
    name, show = AIR_TIME.sub("", name), AIR_TIME.sub("", show_field or show_in_source).strip()
    if not re.search(r"[^\W_]", name) or make_network_key(name[:MAX_NETWORK_CHARS]) in NETWORK_PATTERNS:
        return name, show
    if match := BROADCASTER_AND_SHOW.fullmatch(name):
        return match["network"], show or match["show"] or ""
    if (match := SOURCE_AND_SHOW.fullmatch(name)) and not OTHER_CHANNELS.match(match["show"]):
        # In "Fox News Sunday" and "Fox & Friends", the network's name is part of the show's.
        is_one_name = find_known_show(make_network_key(match["network"]), match["show"]) is None and (
            find_known_show(make_network_key(match["network"]), name) or match["show"].startswith(("&", "and ", "@"))
        )
        return match["network"], show or (name if is_one_name else match["show"])
    # Nexis Uni may give the show alone, with its air time.
    if name != source and (networks := [network for network in NETWORK_PATTERNS if find_known_show(network, name)]):
        return networks[0], name
    if name != source and (match := SOURCE_AND_CAPITALISED_SHOW.fullmatch(name)):
        return match["network"], show or match["show"]
    return name, show
