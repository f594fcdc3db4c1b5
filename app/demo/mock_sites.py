"""Mock sites that render given transcripts as listings and pages in each real site's markup."""

import datetime as dt
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from mediastance.core.records import EASTERN, Transcript
from mediastance.spiders.shows import CNN_CODES, find_known_show
from mediastance.spiders.sites import SITES

ROBOTS = "User-agent: *\nDisallow: /api/article-search\n"
RUSH_NOTICE = "This copy may not be in its final form and may be updated."
SITEMAP_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
STATIONS = {"cnn": "CNNW", "fox": "FOXNEWSW", "msnbc": "MSNBCW"}


@dataclass(frozen=True)
class MockResponse:
    body: bytes = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=lambda: {"Content-Type": "text/html; charset=utf-8"})


NOT_FOUND = MockResponse(b"Not found", 404)


class Entry(NamedTuple):
    """A transcript without its text, which is looked up only when its page is requested."""

    transcript_index: int
    network: str
    show: str
    date: dt.date
    number: int
    """The 1-based index among the feed's transcripts of that day, so that adding other days changes no URL."""


class MockSite:
    """Serves each entry at `get_path(entry)`, and any other path from `render_listing`."""

    page_size = 100

    def __init__(self, transcripts: Sequence[Transcript], entries: list[Entry]) -> None:
        self._transcripts = transcripts
        self.pages = {self.get_path(entry): entry for entry in entries}

    def __call__(self, target: str) -> MockResponse:
        parts = urlsplit(target)
        if parts.path == "/robots.txt":
            return MockResponse(ROBOTS.encode(), headers={"Content-Type": "text/plain"})
        if entry := self.pages.get(parts.path):
            return self.render_page(entry)
        return self.render_listing(parts.path, dict(parse_qsl(parts.query))) or NOT_FOUND

    def get_lines(self, entry: Entry) -> list[str]:
        return escape(self._transcripts[entry.transcript_index].text, quote=False).split("\n")

    def get_path(self, entry: Entry) -> str:
        raise NotImplementedError

    def render_page(self, entry: Entry) -> MockResponse:
        raise NotImplementedError

    def render_listing(self, path: str, query: dict[str, str]) -> MockResponse | None:
        raise NotImplementedError


class CnnMockSite(MockSite):
    def get_path(self, entry: Entry) -> str:
        codes = {name: code for code, name in CNN_CODES.items()}
        code = codes.get(find_known_show("cnn", entry.show) or "") or _slugify(entry.show, "-").lower()
        return f"/show/{code}/date/{entry.date}/segment/{entry.number:02}"

    def render_page(self, entry: Entry) -> MockResponse:
        return self._encode_latin1(
            f'<p class="cnnTransStoryHead">{escape(entry.show)}</p>'
            '<p class="cnnTransSubHead">The Stories Of The Day. Aired 8-9p ET</p>'
            f'<p class="cnnBodyText">Aired {_format_date(entry.date)} - 20:00 &nbsp; ET</p>'
            f'<p class="cnnBodyText">THIS IS A RUSH TRANSCRIPT. {RUSH_NOTICE.upper()}</p>'
            f'<p class="cnnBodyText"><br>{"<br> <br>".join(self.get_lines(entry))}<br> <br></p>'
        )

    def render_listing(self, path: str, query: dict[str, str]) -> MockResponse | None:
        if not re.fullmatch(r"/date/\d{4}-\d\d-\d\d", path):
            return None
        links = [(entry.show, link, "Aired 8-9p ET") for link, entry in self.pages.items() if f"{path}/" in link]
        # The real index is never empty, so each day has a stub, which the spider skips.
        links.append(("CNN Newsroom", f"/show/cnr{path}/segment/00", "Did Not Air 3-4p ET"))
        groups = (
            f'<div class="cnnTransDate">{escape(show)}</div>'
            f'<div class="cnnSectBulletItems">• <a href="{link}">{headline}</a><br></div>'
            for show, link, headline in links
        )
        return self._encode_latin1("".join(groups))

    @staticmethod
    def _encode_latin1(body: str) -> MockResponse:
        head = '<meta http-equiv="content-type" content="text/html; charset=iso-8859-1"/>'
        return MockResponse(
            _render_html(head, body).encode("latin-1", "xmlcharrefreplace"), headers={"Content-Type": "text/html"}
        )


class FoxMockSite(MockSite):
    def get_path(self, entry: Entry) -> str:
        return f"/transcript/{_slugify(entry.show, '-').lower()}-{entry.date:%j%y}-{entry.number}"

    def render_page(self, entry: Entry) -> MockResponse:
        metadata = json.dumps({"@type": "NewsArticle", "datePublished": self._get_publish_time(entry)})
        head = (
            f'<link rel="canonical" href="{SITES["fox"].base_url}{self.get_path(entry)}">'
            f'<script type="application/ld+json">{metadata}</script>'
        )
        body = (
            '<h1 class="headline speakable">The stories of the day</h1><div class="article-body">'
            '<div class="featured featured-video"><div class="caption"><p>The panel reacts.</p></div></div>'
            f'<p class="speakable">This is a rush transcript from "{escape(entry.show)}," {_format_date(entry.date)}. '
            f'{RUSH_NOTICE}</p><div class="ad-container"><script>window.ads = [];</script></div>'
            f"{''.join(f'<p>{line}</p>' for line in self.get_lines(entry))}"
            "<p>This article was written by Fox News staff.</p></div>"
        )
        return MockResponse(_render_html(head, body).encode())

    def render_listing(self, path: str, query: dict[str, str]) -> MockResponse | None:
        if path != "/sitemap.xml":
            return None
        other_paths = ["/politics/an-ordinary-article", "/transcript/fox-news-sunday-local-air-times"]
        urls = [(link, "2024-11-25T10:16:16-05:00") for link in other_paths]
        urls += [(link, self._get_publish_time(entry)) for link, entry in self.pages.items()]
        if "page" in query:
            page_urls = urls[(int(query["page"]) - 1) * self.page_size :][: self.page_size]
            root = "urlset"
            items = [
                f"<url><loc>{SITES['fox'].base_url}{link}</loc><lastmod>{time}</lastmod></url>"
                for link, time in page_urls
            ]
        else:
            root = "sitemapindex"
            items = [
                f"<sitemap><loc>{SITES['fox'].base_url}/sitemap.xml?type=articles&amp;page={page + 1}</loc></sitemap>"
                for page in range(math.ceil(len(urls) / self.page_size))
            ]
        xml = f'<?xml version="1.0" encoding="UTF-8"?><{root} xmlns="{SITEMAP_NAMESPACE}">{"".join(items)}</{root}>'
        return MockResponse(xml.encode(), headers={"Content-Type": "application/xml"})

    @staticmethod
    def _get_publish_time(entry: Entry) -> str:
        return dt.datetime.combine(entry.date + dt.timedelta(days=1), dt.time(14), EASTERN).isoformat()


class MsnbcMockSite(MockSite):
    EMPTY_POST = Entry(-1, "msnbc", "MSNBC Live", dt.date(2010, 5, 27), 0)

    def get_path(self, entry: Entry) -> str:
        return f"/transcript/{_slugify(entry.show, '-').lower()}-n{self._get_post_id(entry)}"

    def render_page(self, entry: Entry) -> MockResponse:
        return MockResponse(_render_html("", self._render_content(entry)).encode())

    def render_listing(self, path: str, query: dict[str, str]) -> MockResponse | None:
        if path != "/wp-json/wp/v2/transcript":
            return None
        after, before = query.get("after", "0"), query.get("before", "9")
        entries = [
            entry for entry in (self.EMPTY_POST, *self.pages.values()) if after < self._get_post_time(entry) < before
        ]
        entries.sort(key=self._get_post_id, reverse=query.get("order") != "asc")
        size, page = min(int(query.get("per_page", 10)), self.page_size), int(query.get("page", 1))
        pages = math.ceil(len(entries) / size)
        if entries and page > pages:
            return _build_json_response({"code": "rest_post_invalid_page_number"}, 400)
        response = _build_json_response([self._build_post(entry) for entry in entries[(page - 1) * size :][:size]])
        response.headers.update({"X-WP-Total": str(len(entries)), "X-WP-TotalPages": str(pages)})
        return response

    def _build_post(self, entry: Entry) -> dict[str, object]:
        title = f"Transcript: {escape(entry.show)}, {entry.date.month}/{entry.date.day}/{entry.date:%y}"
        return {
            "id": self._get_post_id(entry),
            "date": self._get_post_time(entry),
            "link": SITES["msnbc"].base_url + self.get_path(entry),
            "title": {"rendered": title},
            "show": [],
            "content": {
                "rendered": "" if entry is self.EMPTY_POST else self._render_content(entry),
                "protected": False,
            },
        }

    def _render_content(self, entry: Entry) -> str:
        return (
            '<h2 class="wp-block-heading">Summary</h2>\n<p class="wp-block-paragraph">The stories of the day.</p>\n'
            '<h2 class="wp-block-heading">Transcript</h2>\n'
        ) + "\n".join(f'<p class="wp-block-paragraph">{line}</p>' for line in self.get_lines(entry))

    @staticmethod
    def _get_post_id(entry: Entry) -> int:
        return entry.date.toordinal() * 1000 + entry.number

    @staticmethod
    def _get_post_time(entry: Entry) -> str:
        return f"{entry.date}T21:00:00"


class ArchiveMockSite(MockSite):
    def get_path(self, entry: Entry) -> str:
        # An evening start time falls on the next day in UTC.
        start = dt.datetime.combine(entry.date, dt.time(20), EASTERN) + dt.timedelta(minutes=entry.number)
        return (
            f"/details/{STATIONS[entry.network]}_{start.astimezone(dt.UTC):%Y%m%d_%H%M%S}_{_slugify(entry.show, '_')}"
        )

    def render_page(self, entry: Entry) -> MockResponse:
        head = (
            f"<title>{escape(entry.show)} : {STATIONS[entry.network]} : {_format_date(entry.date)} : Internet Archive"
            f'</title><link rel="canonical" href="{SITES["archive"].base_url}{self.get_path(entry)}">'
        )
        minutes = (
            f'<div class="tvcol"><div class="snippet"><div class="snipin  nosel">\n  {line}  </div></div></div>'
            for line in self.get_lines(entry)
        )
        return MockResponse(_render_html(head, "".join(minutes)).encode())

    def render_listing(self, path: str, query: dict[str, str]) -> MockResponse | None:
        match = re.fullmatch(r"collection:TV-(\w+) AND identifier:(\1_(\d{8})_)\*", query.get("q", ""))
        if path != "/advancedsearch.php" or not match:
            return None
        station, prefix, utc_date = match.groups()
        paths = list(self.pages)
        # A station never has an empty day, so each day has a paid programme, which the spider skips.
        if station in STATIONS.values():
            paths.append(f"/details/{station}_{utc_date}_120000_Paid_Programming")
        identifiers = sorted(name for path in paths if (name := path.removeprefix("/details/")).startswith(prefix))
        docs = [{"identifier": identifier} for identifier in identifiers[: int(query.get("rows", 50))]]
        return _build_json_response({"response": {"numFound": len(identifiers), "start": 0, "docs": docs}})


MOCK_SITES: dict[str, type[MockSite]] = {
    "cnn": CnnMockSite,
    "fox": FoxMockSite,
    "msnbc": MsnbcMockSite,
    "archive": ArchiveMockSite,
}


def _render_html(head: str, body: str) -> str:
    return f"<!DOCTYPE html><html><head>{head}</head><body>{body}</body></html>"


def _build_json_response(content: object, status: int = 200) -> MockResponse:
    return MockResponse(json.dumps(content).encode(), status, {"Content-Type": "application/json; charset=UTF-8"})


def _slugify(name: str, separator: str) -> str:
    return separator.join(re.findall(r"[A-Za-z0-9]+", name.replace("'", ""))) or "show"


def _format_date(date: dt.date) -> str:
    return f"{date:%B} {date.day}, {date.year}"
