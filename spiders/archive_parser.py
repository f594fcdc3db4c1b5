"""The Internet Archive's TV News identifiers, search responses and item pages."""

import datetime as dt
import re
from typing import NamedTuple

from parsel import Selector
from pydantic import BaseModel, Field

from mediastance.core.records import EASTERN, Transcript, make_network_key
from mediastance.spiders.errors import CrawlError, LayoutError, PageSkipped
from mediastance.spiders.markup import SavedPage, extract_text
from mediastance.spiders.shows import normalise_show_name
from mediastance.spiders.sites import SITES

SITE = SITES["archive"]
CAPTION_MINUTES = "div.snipin"
NO_CAPTIONS_MARKER = "#cols.noCC"
ITEM_TITLE = re.compile(r" : [A-Z0-9]+ : .*\b\d{4}\b.* : Internet Archive", re.S)
IDENTIFIER = re.compile(r"(?:^|/details/)(?P<id>(?P<station>[A-Z0-9]+)_(?P<start>\d{8}_\d{6})(?:_(?P<show>[^/?#]*))?)")
NO_CAPTIONS = "no captions"


class SearchDocument(BaseModel):
    identifier: str


class SearchResults(BaseModel):
    total_count: int = Field(alias="numFound")
    docs: list[SearchDocument]


class SearchResponse(BaseModel):
    response: SearchResults | None = None
    error: object = None


class Item(NamedTuple):
    url: str
    network: str
    date: dt.date
    show: str


def parse_search_response(body: bytes, prefix: str) -> list[Item]:
    """Return the items of a search for identifiers that start with `prefix`, unless the response is not its answer."""
    parsed = SearchResponse.model_validate_json(body)
    if parsed.error:
        raise CrawlError(f"the search for {prefix}* failed: {parsed.error}")
    if parsed.response is None:
        raise LayoutError(f"the search for {prefix}* has no 'response' key")
    identifiers = sorted({document.identifier for document in parsed.response.docs})
    if unrelated := [identifier for identifier in identifiers if not identifier.startswith(prefix)]:
        raise CrawlError(f"the search for {prefix}* returned {unrelated[0]}, a result of another query")
    if len(identifiers) < parsed.response.total_count:
        raise CrawlError(f"the search for {prefix}* returned {len(identifiers)} of {parsed.response.total_count} items")
    return [parse_identifier(identifier) for identifier in identifiers]


def parse_identifier(identifier_or_url: str) -> Item:
    match = IDENTIFIER.search(identifier_or_url)
    if not match:
        raise LayoutError(f"'{identifier_or_url}' has no identifier of the form STATION_YYYYMMDD_HHMMSS")
    # The identifier's time is UTC. The page title's is local to the recorder, which is usually in California.
    start = dt.datetime.strptime(match["start"], "%Y%m%d_%H%M%S").replace(tzinfo=dt.UTC)
    network, title = make_network_key(match["station"]), (match["show"] or "").replace("_", " ")
    show = normalise_show_name(network, title)
    return Item(f"{SITE.base_url}/details/{match['id']}", network, start.astimezone(EASTERN).date(), show)


def parse_page(page: Selector, url: str) -> Transcript:
    if minutes := [minute for minute in map(extract_text, page.css(CAPTION_MINUTES)) if minute]:
        return Transcript(source="captions", text="\n".join(minutes), **parse_identifier(url)._asdict())
    if _is_item_page(page):
        raise PageSkipped(NO_CAPTIONS)
    raise LayoutError("the page is not a TV News item")


def matches_saved_page(saved: SavedPage) -> bool:
    return _is_item_page(saved.document)


def parse_saved_page(saved: SavedPage) -> list[Transcript]:
    return [parse_page(saved.document, saved.url or saved.filename.split(".")[0])]


def _is_item_page(page: Selector) -> bool:
    # The outage page and other error pages also have "Internet Archive" in their titles, but no station or date.
    return bool(page.css(f"{CAPTION_MINUTES}, {NO_CAPTIONS_MARKER}") or page.css("title::text").re(ITEM_TITLE))
