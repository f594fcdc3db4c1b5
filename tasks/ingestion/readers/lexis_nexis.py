"""Exports of the classic LexisNexis, in which each document starts with a line "N of M DOCUMENTS"."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from mediastance.core.text import normalise_whitespace
from mediastance.tasks.ingestion.readers.document import Document
from mediastance.tasks.ingestion.readers.vendors import parse_date_line, split_source

DOCUMENT_START = re.compile(
    r"^[^\S\n]*(?:FOCUS - )?(?:\d+ of \d+ DOCUMENTS?|Dokument \d+ von \d+|Document \d+ (?:de|of) \d+)[^\S\n]*$", re.M
)
# A speaker's label also consists of capitals and a colon, so only these names are fields.
OPENING_FIELD = re.compile(r"(?:HIGHLIGHT|DATELINE|BYLINE|HEADLINE|GUESTS|ANCHORS|REPORTERS|SECTION):")
CLOSING_FIELD = re.compile(
    r"(?:LOAD-DATE|LANGUAGE|PUBLICATION-TYPE|DOCUMENT-TYPE|JOURNAL-CODE|TRANSCRIPT|GRAPHIC|URL|NOTES|CORRECTION"
    r"|CORRECTION-DATE|SUBJECT|PERSON|ORGANIZATION|COMPANY|INDUSTRY|GEOGRAPHIC|COUNTRY|STATE|CITY|TICKER|TYPE"
    r"|UPDATE|SPRACHE|PUBLICATION-TYP|DATE-CHARGEMENT|LANGUE|TYPE-PUBLICATION):"
)
COPYRIGHT = re.compile(r"(?:Content and programming )?Copyright\b.{0,10}\d{4}|All Rights Reserved", re.I)
LENGTH_FIELD = re.compile(r"^[^\S\n]*(?:LENGTH|LÄNGE|LONGUEUR):.*", re.M)
LOAD_DATE = re.compile(r"\n[^\S\n]*(?:LOAD-DATE|DATE-CHARGEMENT):")
PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")
MAX_COVER_CHARS = 16_000


def is_lexis_nexis(text: str) -> bool:
    head = text[:MAX_COVER_CHARS]
    return ("DOCUMENT" in head or "LÄNGE:" in head or "LONGUEUR:" in head) and bool(DOCUMENT_START.search(head))


def read_lexis_nexis(text: str) -> Iterator[Document]:
    for number, part in enumerate(DOCUMENT_START.split(text)[1:], 1):
        location = f"document {number}"
        if not (length := LENGTH_FIELD.search(part)):
            yield Document("", location=location, error="it has no LENGTH field, so the start of its body is unknown")
            continue
        lines = map(normalise_whitespace, part[: length.start()].split("\n"))
        source, *header = [line for line in lines if line and not COPYRIGHT.match(line)] or [""]
        show = next((line.partition("SHOW:")[2] for line in header if "SHOW:" in line), "")
        network, show = split_source(source, show)
        date = next(filter(None, map(parse_date_line, header)), None)
        yield Document(_extract_body(part[length.end() :]), network, date, show, location=location)


def _extract_body(text: str) -> str:
    # The TXT form wraps its lines and has a blank line between paragraphs. Other forms have a line for each.
    separator = PARAGRAPH_BREAK if PARAGRAPH_BREAK.search(text.strip()) else re.compile("\n")
    # Fields of any name can follow the load date.
    paragraphs = filter(None, map(normalise_whitespace, separator.split(LOAD_DATE.split(text, maxsplit=1)[0])))
    body = list(dropwhile(OPENING_FIELD.match, paragraphs))
    while body and (CLOSING_FIELD.match(body[-1]) or COPYRIGHT.match(body[-1])):
        body.pop()
    return "\n".join(body).removeprefix("BODY:")
