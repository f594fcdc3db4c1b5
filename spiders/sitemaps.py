"""Sitemap parsing for spiders that await their requests, by way of Scrapy's `SitemapSpider`."""

import datetime as dt
import re
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.http import Response, XmlResponse
from scrapy.spiders import SitemapSpider

from mediastance.spiders.errors import LayoutError
from mediastance.spiders.markup import parse_eastern_date

CLOSING_TAG = re.compile(rb"</(?:\w+:)?(?:urlset|sitemapindex)\s*>|<urlset\b[^>]*/>")


class Sitemap(NamedTuple):
    child_urls: list[str]
    pages: dict[str, dt.date | None]
    """The date of each page's last modification, by URL."""


class SitemapParser(SitemapSpider):
    """Parses plain and gzipped sitemaps, and sends no request. `sitemap_rules` selects the pages."""

    name = "sitemap parser"

    def parse_sitemap(self, response: Response) -> Sitemap:
        body = self._get_sitemap_body(response)
        # Scrapy accepts truncated XML and gzip data, which would omit pages without an error.
        if not body or not CLOSING_TAG.search(body):
            raise LayoutError("the response is not a complete sitemap")
        sitemap = Sitemap([], {})
        for request in self._parse_sitemap(XmlResponse(response.url, body=body)):
            if request.meta["is_sitemap"]:
                sitemap.child_urls.append(request.meta["loc"])
            else:
                sitemap.pages[request.meta["loc"]] = parse_eastern_date(request.meta["lastmod"])
        return sitemap

    def sitemap_request(
        self, loc: str, callback: object, entry: dict[str, Any], *, source: str, response: Response
    ) -> Request:
        meta = {"loc": loc, "lastmod": entry.get("lastmod", ""), "is_sitemap": source == "sitemapindex"}
        return Request(loc, meta=meta)
