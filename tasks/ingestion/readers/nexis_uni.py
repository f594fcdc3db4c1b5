"""Nexis Uni exports, as the text of a DOCX, RTF or PDF file: a header, "Body", the text, then "End of Document"."""

import re
from collections.abc import Iterator

from mediastance.core.text import normalise_whitespace
from mediastance.tasks.ingestion.readers.document import Document
from mediastance.tasks.ingestion.readers.vendors import parse_date_line, split_source

BODY_START = re.compile(r"^[^\S\n]*Body[^\S\n]*$", re.M)
DOCUMENT_END = re.compile(r"^[^\S\n]*End of Document[^\S\n]*$", re.M)
BODY_END = re.compile(r"^[^\S\n]*(?:Load-Date:|(?:Classification|Graphic|Notes|Correction)[^\S\n]*$)", re.M)
FIELD = re.compile(r"(?:Section|Length|Byline|Highlight|Dateline|Anchors?|Guests?|Reporters?):|Copyright\b")
SHOW_LINE = re.compile(r"SHOW:|.{3,80} \d\d?:\d\d ?[AP]M(?: [A-Z]{2,3})?$", re.I)


def is_nexis_uni(text: str) -> bool:
    """Takes the whole text, because a cover list of any length precedes the first document."""
    return "End of Document" in text and bool(BODY_START.search(text))


def read_nexis_uni(text: str) -> Iterator[Document]:
    *parts, remainder = DOCUMENT_END.split(text)
    for number, part in enumerate(parts, 1):
        yield _parse_document(part, f"document {number}")
    if BODY_START.search(remainder):
        yield Document("", location=f"document {len(parts) + 1}", error="it is truncated before 'End of Document'")


def _parse_document(text: str, location: str) -> Document:
    if not (start := BODY_START.search(text)):
        return Document("", location=location, error="it has no 'Body' heading")
    header = list(filter(None, map(normalise_whitespace, text[: start.start()].split("\n"))))
    # The cover list has dates too, so the document's own is the last one before its fields.
    length_index = max((index for index, line in enumerate(header) if line.startswith("Length:")), default=len(header))
    index = next((index for index in range(length_index - 1, 0, -1) if parse_date_line(header[index])), None)
    if index is None:
        return Document("", location=location, error="its header has no date line")
    source_index = index - 1
    # A line for the show can stand between the source and the date.
    if source_index and header[source_index].upper().startswith("SHOW:"):
        source_index -= 1
    lines = [line for line in header[source_index + 1 : length_index] if line != header[index]]
    show = next((line for line in lines if not FIELD.match(line) and SHOW_LINE.match(line)), "")
    network, show = split_source(header[source_index], re.sub(r"(?i)^SHOW:", "", show))
    body = BODY_END.split(text[start.end() :], maxsplit=1)[0]
    paragraphs = filter(None, map(str.strip, body.split("\n")))
    return Document("\n".join(paragraphs), network, parse_date_line(header[index]), show, location=location)
