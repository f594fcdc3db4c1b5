"""Fox News's URLs and transcript pages."""

import datetime as dt
import re
from urllib.parse import parse_qs, urlsplit

from parsel import Selector

from mediastance.core.records import Transcript
from mediastance.spiders.errors import EMPTY, NOT_A_TRANSCRIPT, LayoutError, PageSkipped
from mediastance.spiders.markup import (
    SPEAKER_LABEL,
    SavedPage,
    extract_lines,
    extract_text,
    find_written_date,
    parse_eastern_date,
)
from mediastance.spiders.shows import find_known_show, normalise_show_name
from mediastance.spiders.sites import SITES

SITE = SITES["fox"]
HEADLINE = "h1.headline"
VIDEO_HEADLINE = "h1.title"
BODY = "div.article-body"
SECTION = ".eyebrow a"
METADATA = 'script[type="application/ld+json"]::text'
TIMESTAMP = "time::attr(datetime)"
EMBEDS = ".featured, .caption, .ad-container, .ad, .embed-media, .image-ct, .beyondwords-wrapper"
# A paragraph that consists of one link promotes another page.
PROMOTIONS = ".//p[.//a and normalize-space() = normalize-space(.//a)]"

SITE_NAME = re.compile(r"fox ?news", re.I)
DATE_PUBLISHED = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')
BOILERPLATE = re.compile(r"NEW|(?:NEW\s*)?You can now listen to Fox News articles!|This article was written by .{,60}")
# After a colon on the same line, the same words would be speech.
NOTICE = re.compile(
    r"^[^:\n]*?(?P<notice>(?:This|The following)\s+is\s+an?\s+(?:\w+\s+){,2}transcript\b(?P<rest>.{,150}))",
    re.I | re.S | re.M,
)
QUOTED_SHOW = re.compile(r"(?:^|\s)[\"'“”‘’�](?P<show>\w.{2,60}?),?[\"'“”‘’�](?![\w']|\sWorld)", re.S)
HEADLINE_DATE = re.compile(r"[\"'”’],? on (?P<date>.{8,20})$")
NOTICE_SEARCH_CHARS = 1500
SCHEDULE_PATH = "/transcript/fox-news-sunday-local-air-times"
MAX_TYPO_LAG_DAYS = 7


def is_article_sitemap(url: str) -> bool:
    return parse_qs(urlsplit(url).query).get("type", ["articles"]) == ["articles"]


def is_transcript_url(url: str) -> bool:
    path = urlsplit(url).path.rstrip("/")
    return path.startswith("/transcript/") and path != SCHEDULE_PATH


def parse_page(page: Selector, url: str) -> Transcript:
    if (url and not is_transcript_url(url)) or (page.css(VIDEO_HEADLINE) and not page.css(BODY)):
        raise PageSkipped(NOT_A_TRANSCRIPT)
    if not page.css(BODY) or not page.css(HEADLINE):
        raise LayoutError("the page lacks a headline or a body")
    headline = extract_text(page.css(HEADLINE)[0])
    # The metadata contains unescaped article text, so it is often not valid JSON.
    published_date = parse_eastern_date(page.css(METADATA).re_first(DATE_PUBLISHED) or page.css(TIMESTAMP).get(""))
    text = _extract_body_text(page.css(BODY)[0])
    notice = NOTICE.search(text[:NOTICE_SEARCH_CHARS])
    if not text:
        raise PageSkipped(EMPTY)
    if not notice and not SPEAKER_LABEL.search(text):
        raise PageSkipped(NOT_A_TRANSCRIPT)
    if notice and not SPEAKER_LABEL.search(text, endpos=notice.start("notice")):
        # The text before the notice is a video's caption.
        text = text[notice.start("notice") :]
    notice_details = SPEAKER_LABEL.split(notice["rest"].split("This copy")[0])[0] if notice else ""
    headline_date = HEADLINE_DATE.search(headline)
    stated_date = find_written_date(notice_details) or find_written_date(headline_date["date"] if headline_date else "")
    show = _find_show(notice_details, [*map(extract_text, page.css(SECTION)), *QUOTED_SHOW.findall(headline)], text)
    return Transcript(network="fox", date=resolve_air_date(stated_date, published_date), text=text, show=show, url=url)


def matches_saved_page(saved: SavedPage) -> bool:
    # Other outlets use the same class names, so the URL, or the markup if there is none, must name the site.
    is_from_site = SITE_NAME.search(urlsplit(saved.url).netloc or saved.text)
    return bool(is_from_site and saved.document.css(f"{BODY}, {VIDEO_HEADLINE}"))


def parse_saved_page(saved: SavedPage) -> list[Transcript]:
    return [parse_page(saved.document, saved.url)]


def resolve_air_date(stated_date: dt.date | None, published_date: dt.date | None) -> dt.date:
    """Return the notice's `stated_date`, unless `published_date` shows that it has a typo."""
    if stated_date is None or published_date is None:
        if date := stated_date or published_date:
            return date
        raise LayoutError("the page has no date")
    if -1 <= (published_date - stated_date).days <= SITE.provisional_days:
        return stated_date
    # If the month or year is wrong, the day of the month still identifies a date in the week before publication.
    for lag_days in range(MAX_TYPO_LAG_DAYS + 1):
        if (date := published_date - dt.timedelta(days=lag_days)).day == stated_date.day:
            return date
    return min(stated_date, published_date)


def _extract_body_text(body: Selector) -> str:
    body.css(EMBEDS).drop()
    body.xpath(PROMOTIONS).drop()
    return "\n".join(line for line in extract_lines(body) if not BOILERPLATE.fullmatch(line))


def _find_show(notice_details: str, candidates: list[str], text: str) -> str:
    if match := QUOTED_SHOW.search(notice_details):
        return normalise_show_name("fox", match["show"])
    greetings = re.findall(r"(?i)welcome to \W?(.{,40})", text[:NOTICE_SEARCH_CHARS])
    return next((show for title in [*candidates, *greetings] if (show := find_known_show("fox", title))), "")
