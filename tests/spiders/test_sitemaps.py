import datetime as dt
import gzip

import pytest
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from mediastance.spiders.errors import LayoutError
from mediastance.spiders.sitemaps import SitemapParser

URLSET = b"""<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc> https://example.test/a </loc><lastmod>2020-06-02T01:00:00Z</lastmod></url>
<url><loc>https://example.test/b</loc></url>
</urlset>"""


def parse_sitemap(body):
    parser = SitemapParser.from_crawler(Crawler(SitemapParser, {"DOWNLOAD_MAXSIZE": 100_000}))
    request = Request("https://example.test/sitemap.xml.gz")
    return parser.parse_sitemap(Response(request.url, body=body, request=request))


@pytest.mark.parametrize("body", [URLSET, gzip.compress(URLSET)], ids=["plain", "gzipped"])
def test_pages_have_their_eastern_modification_date(body):
    assert parse_sitemap(body) == ([], {"https://example.test/a": dt.date(2020, 6, 1), "https://example.test/b": None})


@pytest.mark.parametrize(
    "body",
    [URLSET[:-60], gzip.compress(URLSET[:-60]), gzip.compress(URLSET + b" " * 200_000), b"<html></html>", b""],
    ids=["truncated", "truncated and gzipped", "over the size limit", "HTML", "empty"],
)
def test_an_incomplete_sitemap_is_rejected(body):
    with pytest.raises(LayoutError, match="not a complete sitemap"):
        parse_sitemap(body)
