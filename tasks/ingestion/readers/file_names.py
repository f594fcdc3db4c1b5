"""The metadata in the file names of the Internet Archive and UCLA NewsScape. Both give the start time in UTC."""

import datetime as dt
import re
from dataclasses import replace

from mediastance.core.records import EASTERN
from mediastance.spiders.archive_parser import parse_identifier
from mediastance.tasks.ingestion.readers.document import Document

SUFFIXES = re.compile(r"(?:\.(?:cc\d*|align|asr|en|mp[34]|wav|srt|vtt|ttml|txt\d?|seg|tpt|json|gz))+$", re.I)
ARCHIVE_IDENTIFIER = re.compile(r"[A-Z][A-Z0-9]+_(?:19|20)\d{6}_\d{6}(?:_[^/?#]*)?")
NEWSSCAPE_NAME = re.compile(r"(?P<start>\d{4}-\d\d-\d\d_\d{4})_[A-Z]{2}_(?P<network>[^_]+)_(?P<show>.+)")


def parse_file_name(name: str) -> Document | None:
    """Return the metadata, with no text. A date in any other name is ignored, since it is often the download's."""
    stem = SUFFIXES.sub("", name)
    if ARCHIVE_IDENTIFIER.fullmatch(stem):
        item = parse_identifier(stem)
        return Document("", item.network, item.date, item.show, item.url, source="captions")
    if match := NEWSSCAPE_NAME.fullmatch(stem):
        start = dt.datetime.strptime(match["start"], "%Y-%m-%d_%H%M").replace(tzinfo=dt.UTC)
        return Document("", match["network"], start.astimezone(EASTERN).date(), match["show"], source="captions")
    return None


def fill_from_file_name(document: Document, name: str) -> Document:
    if document.date or not (metadata := parse_file_name(name)):
        return document
    return replace(metadata, text=document.text, error=document.error)
