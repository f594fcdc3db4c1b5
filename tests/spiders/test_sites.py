"""Tests of every registered site. `samples/NAME/` has its synthetic pages, and `expected.toml` their transcripts."""

import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from scrapy.utils.spider import iter_spider_classes

from mediastance.core.records import Transcript
from mediastance.spiders.errors import CrawlError
from mediastance.spiders.sites import SITES, parse_saved_text

SAMPLE_DIRECTORY = Path(__file__).with_name("samples")


@pytest.mark.parametrize("name", SITES)
def test_every_site_has_a_sample_page_that_parses_as_expected(name):
    directory, site = SAMPLE_DIRECTORY / name, SITES[name]
    paths = [path for path in directory.glob("*") if path.name != "expected.toml"]
    assert paths, f"Add a sample page and expected.toml to {directory}"
    expected = tomllib.loads((directory / "expected.toml").read_text("utf-8"))
    for path in paths:
        transcripts = parse_saved_text(path.read_text("utf-8"), path.name)
        assert transcripts == [Transcript(**fields) for fields in expected[path.name]]
        assert all(parsed.source == site.source and parsed.network in site.networks for parsed in transcripts)


@pytest.mark.parametrize("name", SITES)
def test_every_site_has_one_spider(name):
    assert [spider.name for spider in iter_spider_classes(import_module(f"mediastance.spiders.{name}"))] == [name]


@pytest.mark.parametrize("path", sorted(SAMPLE_DIRECTORY.glob("*/*.html")), ids=lambda path: path.name)
def test_a_truncated_page_is_rejected(path):
    with pytest.raises(CrawlError, match="truncated"):
        parse_saved_text(path.read_text("utf-8")[:-20], path.name)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "<html><p>ODA QUILL: A page without a closing tag.",
        "<html><h2>Harbour Live</h2>Aired twice last week. <p>ODA QUILL: Hello.</p></html>",
        (SAMPLE_DIRECTORY / "fox/transcript.html").read_text("utf-8").replace("www.foxnews.com", "example.test"),
        (SAMPLE_DIRECTORY / "msnbc/posts.json").read_text("utf-8").replace("www.ms.now", "example.test"),
    ],
    ids=["empty", "empty list", "plain page", "no air time", "article of another site", "posts of another site"],
)
def test_a_page_of_another_site_is_not_attributed_to_a_registered_one(text):
    assert parse_saved_text(text, "page.html") == []
