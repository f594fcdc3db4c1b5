"""Resolves a row's network, date and show from its cells and its URL."""

import datetime as dt
from contextlib import suppress

from mediastance.core.records import CNN_SEGMENT, canonicalise_url
from mediastance.core.tables.dates import DateReader
from mediastance.spiders.cnn_parser import parse_url_date, resolve_air_date
from mediastance.spiders.shows import CNN_CODES

# How R, pandas, SQL, spreadsheets and people write a missing value.
PLACEHOLDERS = {"", "na", "n/a", "#n/a", "<na>", "n.a.", "nan", "nat", "none", "null", "\\n", "-", "--", "–", "?", "."}
MAX_PLACEHOLDER_CHARS = max(map(len, PLACEHOLDERS))
NETWORKS_BY_DOMAIN = {"cnn.com": "cnn", "foxnews.com": "fox", "ms.now": "msnbc", "npr.org": "npr"}
# Some scrapers record the first label of the host name as the channel.
HOST_LABELS = {"", "www", "edition", "transcripts"}


def resolve_network(name: str, url: str) -> str:
    if name.lower() not in HOST_LABELS:
        return name
    host = "." + canonicalise_url(url).partition("/")[0]
    return next((network for domain, network in NETWORKS_BY_DOMAIN.items() if host.endswith(f".{domain}")), "")


def resolve_date(value: str, url: str, dates: DateReader) -> dt.date | None:
    """The date in a CNN URL decides if `value` is unreadable or over a day from it."""
    if url_date := parse_url_date(url):
        with suppress(ValueError):
            return resolve_air_date(dates.read(value), url_date)
        return url_date
    return dates.read(value) if value else None


def resolve_show(name: str, url: str) -> str:
    """CNN's code decides, as it does in a crawl."""
    segment = CNN_SEGMENT.search(canonicalise_url(url))
    return CNN_CODES.get(segment["code"], name) if segment else name


def is_placeholder(value: str) -> bool:
    return len(value) <= MAX_PLACEHOLDER_CHARS and value.lower() in PLACEHOLDERS
