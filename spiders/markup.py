"""Text and date extraction that all parsers share."""

import datetime as dt
import re
from dataclasses import dataclass
from functools import cached_property

from dateutil.parser import isoparse
from dateutil.parser import parse as parse_date
from parsel import Selector

from mediastance.core.records import EASTERN
from mediastance.spiders.errors import CrawlError

BLOCK_TAGS = ("br", "p", "div", "pre", "li", "td", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6")
NON_TEXT_ELEMENTS = "script, style, noscript, figure, iframe"
CANONICAL_URL = 'link[rel="canonical"]::attr(href)'
SAVED_FROM_COMMENT = re.compile(r"<!-- saved from url=\(\d+\)(http\S+)")
WRITTEN_DATE = re.compile(
    r"\b(?P<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.,]?\s*"
    r"(?P<day>\d\d?)(?:st|nd|rd|th)?\s*[,.\s]\s*(?P<year>\d{4})\b",
    re.I,
)
SPEAKER_LABEL = re.compile(r"\b[A-Z][A-Z'`’-]+(?: ?\([^()\n]{1,30}\))?[\"”]?:(?!//)")


@dataclass(frozen=True)
class SavedPage:
    """The decoded text of a page or API response that a user saved to a file."""

    text: str
    filename: str

    @cached_property
    def document(self) -> Selector:
        return Selector(self.text, type="html")

    @cached_property
    def url(self) -> str:
        """The canonical URL, or the one that the browser recorded. Empty if the page has neither."""
        comment = SAVED_FROM_COMMENT.search(self.text)
        return self.document.css(CANONICAL_URL).get() or (comment[1] if comment else "")


def check_complete(markup: str) -> None:
    """Raise for truncated HTML, which lxml would repair and which HTTP cannot detect without Content-Length."""
    if re.search(r"<html\b", markup, re.I) and not re.search(r"</html\s*>", markup, re.I):
        raise CrawlError("the page is truncated: </html> is missing")


def parse_document(markup: str) -> Selector:
    check_complete(markup)
    return Selector(markup, type="html")


def extract_text(element: Selector) -> str:
    """Return the text of `element` on one line."""
    return " ".join(element.xpath("string()").get("").split())


def extract_lines(element: Selector) -> list[str]:
    """Return the non-empty lines of text, split at block elements and newlines. This mutates `element`."""
    element.css(NON_TEXT_ELEMENTS).drop()
    for block in element.root.iter(*BLOCK_TAGS):
        block.text = f"\n{block.text or ''}"
        block.tail = f"\n{block.tail or ''}"
    return [stripped for line in element.xpath("string()").get("").split("\n") if (stripped := line.strip())]


def find_written_date(text: str) -> dt.date | None:
    """Return the first date in a form such as "Sept. 30, 2020", or None if it is absent or invalid."""
    if match := WRITTEN_DATE.search(text):
        try:
            return parse_date(" ".join(match.groups())).date()
        except ValueError:
            pass
    return None


def parse_eastern_date(timestamp: str) -> dt.date | None:
    """Return the US Eastern date of an ISO 8601 `timestamp`, or None if it is invalid."""
    try:
        parsed = isoparse(timestamp)
    except ValueError:
        return None
    return (parsed.astimezone(EASTERN) if parsed.tzinfo else parsed).date()
