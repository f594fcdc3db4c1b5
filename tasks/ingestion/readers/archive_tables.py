"""Tables of the Internet Archive's captions: a row for each item, or GDELT's row for each snippet.

Their dates are in UTC, and `source` is the cable provider, so the item's identifier supplies the metadata.
"""

import re
from collections.abc import Sequence

from mediastance.core.tables.reading import Row
from mediastance.tasks.ingestion.readers.columns import ARCHIVE_COLUMNS
from mediastance.tasks.ingestion.readers.document import Document
from mediastance.tasks.ingestion.readers.file_names import ARCHIVE_IDENTIFIER, parse_file_name

ITEM_URL = re.compile(r"archive\.org/details/([^/?#]+)")
SNIPPET_START = re.compile(r"[#/?]start[/=](\d+)")
SNIPPETS_QUERY = "?snippets=1"
"""Distinguishes the snippets from the whole item, which a crawl would otherwise take to be stored."""
MIN_OVERLAP_WORDS = 4


def find_archive_item(row: Row, url: str) -> Document | None:
    identifiers = [*(row[key] for key in ARCHIVE_COLUMNS), *ITEM_URL.findall(url)]
    return next((parse_file_name(name) for name in identifiers if ARCHIVE_IDENTIFIER.fullmatch(name)), None)


def find_snippet_start(row: Row) -> str:
    """Return the snippet's offset in its item, in seconds."""
    return match[1] if (match := SNIPPET_START.search(row["url"] or row["preview_url"])) else ""


def join_snippets(snippets: Sequence[str]) -> str:
    """Join snippets that overlap, and separate the others with ">>", so that no sentence spans a gap."""
    passages: list[list[str]] = []
    for words in map(str.split, dict.fromkeys(snippets)):
        previous = passages[-1] if passages else []
        if f" {' '.join(words)} " in f" {' '.join(previous)} ":
            continue
        counts = range(min(len(previous), len(words)), MIN_OVERLAP_WORDS - 1, -1)
        overlaps = (count for count in counts if previous[-count] == words[0] and previous[-count:] == words[:count])
        if overlap := next(overlaps, 0):
            previous += words[overlap:]
        else:
            passages.append(words)
    return "\n>> ".join(map(" ".join, passages))
