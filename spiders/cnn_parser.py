"""CNN's day indexes and segment pages, in the current layout and in the legacy layout of 2000 and 2001."""

import datetime as dt
import re
from urllib.parse import urljoin, urlsplit

from parsel import Selector

from mediastance.core.records import CNN_SEGMENT, Transcript, canonicalise_url
from mediastance.spiders.errors import EMPTY, LayoutError, PageSkipped
from mediastance.spiders.markup import WRITTEN_DATE, SavedPage, extract_lines, extract_text, find_written_date
from mediastance.spiders.shows import CNN_CODES, normalise_show_name
from mediastance.spiders.sites import SITES

SITE = SITES["cnn"]
INDEX_LINKS = "div.cnnSectBulletItems a[href]"
SHOW = "p.cnnTransStoryHead"
HEADLINE = "p.cnnTransSubHead"
PARAGRAPHS = "p.cnnBodyText"
STUB = re.compile(r"\W*did not air\b", re.I)
DID_NOT_AIR = "did not air"
SEGMENT_FILENAME = re.compile(r"(?:^|_)(?P<code>[a-z]+)\.(?P<segment>\d\d)[._]", re.I)

# The legacy layout has no classes. Its show is the last <h2> before the bare text that states the air time.
LEGACY_AIR_TIME_NODE = "text()[starts-with(normalize-space(), 'Aired ')]"
LEGACY_SHOW = f"//{LEGACY_AIR_TIME_NODE}/preceding::h2[1]"
LEGACY_AIR_TIME = re.compile(rf"^Aired\s+{WRITTEN_DATE.pattern}\s*-[\d\s:.apm]*E[SD]?T\b", re.I | re.M)
LEGACY_NOTICE = re.compile(r"THIS\s+IS\s+A\s+RUSH\s+TRANSCRIPT\.[A-Z\s]*?MAY\s+BE\s+UPDATED\.\s*")
LEGACY_FOOTER = re.compile(r"TO\s+ORDER\s+A\s+VIDEO\s+OF\s+THIS\s+TRANSCRIPT")


def parse_index(page: Selector, day: dt.date) -> dict[str, str | None]:
    """Map each segment's URL to the reason for skipping it, or to None if it must be fetched."""
    links: dict[str, str | None] = {}
    for link in page.css(INDEX_LINKS):
        url = urljoin(SITE.base_url, link.attrib["href"].strip())
        # Old indexes link to the same segments on CNN's other hosts.
        url = SITE.base_url + urlsplit(url).path if _match_segment(url) else url
        if STUB.match(extract_text(link)):
            links.setdefault(url, DID_NOT_AIR)
        else:
            links[url] = None
    if links and not any(parse_url_date(url) == day for url in links):
        raise LayoutError(f"the index has no segment dated {day}")
    return links


def parse_page(page: Selector, url: str) -> Transcript:
    if any(STUB.match(extract_text(headline)) for headline in page.css(HEADLINE)):
        raise PageSkipped(DID_NOT_AIR)
    show, air_time, text = _extract_fields(page, url) if page.css(PARAGRAPHS) else _extract_legacy_fields(page)
    date = resolve_air_date(find_written_date(air_time), parse_url_date(url))
    if not text:
        raise PageSkipped(EMPTY)
    if STUB.match(text):
        raise PageSkipped(DID_NOT_AIR)
    return Transcript(network="cnn", date=date, text=text, show=show, url=url)


def matches_saved_page(saved: SavedPage) -> bool:
    page = saved.document
    air_times = page.xpath(f"//{LEGACY_AIR_TIME_NODE}[preceding::h2]").getall()
    return bool(page.css(PARAGRAPHS)) or any(LEGACY_AIR_TIME.match(air_time.strip()) for air_time in air_times)


def parse_saved_page(saved: SavedPage) -> list[Transcript]:
    url = saved.url if parse_url_date(saved.url) else ""
    transcript = parse_page(saved.document, url)
    # A page does not state its URL. Deriving it from a filename such as acd.01.html lets a later crawl skip the page.
    match = SEGMENT_FILENAME.search(saved.filename)
    if not url and match and CNN_CODES.get(match["code"].lower()) == transcript.show:
        url = f"{SITE.base_url}/show/{match['code']}/date/{transcript.date}/segment/{match['segment']}"
    return [transcript.model_copy(update={"url": url})]


def parse_url_date(url: str) -> dt.date | None:
    segment = _match_segment(url)
    return dt.date.fromisoformat(segment["date"]) if segment else None


def resolve_air_date(stated_date: dt.date | None, url_date: dt.date | None) -> dt.date:
    # A segment that airs after midnight may have the previous day's URL. A larger difference is a typo on the page.
    if stated_date and (url_date is None or abs((stated_date - url_date).days) <= 1):
        return stated_date
    if url_date is None:
        raise LayoutError("the page has no air date")
    return url_date


def _extract_fields(page: Selector, url: str) -> tuple[str, str, str]:
    """Return the show, the air time and the body text."""
    paragraphs = page.css(PARAGRAPHS)
    if len(paragraphs) < 3 or not page.css(SHOW):
        raise LayoutError("the page lacks a show, an air time or a body")
    # A nested <p> closes the body paragraph, so the remaining text is parsed as its siblings.
    body = [*paragraphs[2:], *paragraphs[-1].xpath("following-sibling::p")]
    text = "\n".join(line for paragraph in body for line in extract_lines(paragraph))
    segment = _match_segment(url)
    show = (segment and CNN_CODES.get(segment["code"])) or normalise_show_name("cnn", extract_text(page.css(SHOW)[0]))
    return show, extract_text(paragraphs[0]), text


def _extract_legacy_fields(page: Selector) -> tuple[str, str, str]:
    """Return the show, the air time and the body text. The URL's show code is ignored, since CNN has reused codes."""
    for heading in page.xpath(LEGACY_SHOW):
        (container,) = heading.xpath(f"ancestor::*[.//{LEGACY_AIR_TIME_NODE}][1]")
        text = "\n".join(extract_lines(container))
        if air_time := LEGACY_AIR_TIME.search(text):
            body = LEGACY_NOTICE.sub("", LEGACY_FOOTER.split(text[air_time.end() :])[0])
            return normalise_show_name("cnn", extract_text(heading)), air_time[0], body.strip()
    raise LayoutError("the page lacks a show, an air time or a body")


def _match_segment(url: str) -> re.Match[str] | None:
    return CNN_SEGMENT.search(canonicalise_url(url))
