"""The parsers on captures of the real sites. These tests are skipped without the real data."""

import datetime as dt
import gzip
import html
import re
from contextlib import suppress

import polars as pl
import pytest
from scrapy.robotstxt import ProtegoRobotParser
from w3lib.encoding import html_to_unicode

from mediastance.core.records import make_url_id
from mediastance.spiders import archive_parser, cnn_parser, fox, fox_parser, msnbc_parser
from mediastance.spiders.errors import CrawlError, PageSkipped
from mediastance.spiders.markup import parse_document
from mediastance.spiders.settings import AGENT_NAME
from mediastance.spiders.shows import SHOWS
from mediastance.spiders.sites import parse_saved_text

TRANSCRIPTS = {
    "cnn/transcript_2017-03-31_sn.01_browsersaved.html": ("CNN 10", "2017-03-31"),
    "cnn/transcript_2019-08-14_ampr.01_cap2019-09.html": ("Amanpour", "2019-08-14"),
    "cnn/transcript_2019-08-19_nday.02_cap2019-09.html": ("New Day", "2019-08-19"),
    "cnn/transcript_2019-08-20_ath.01_cap2019-09.html": ("At This Hour", "2019-08-20"),
    "cnn/transcript_2019-08-20_cnr.20_cap2019-09.html": ("CNN Newsroom", "2019-08-20"),
    "cnn/transcript_2019-08-21_ampr.01_cap2019-09.html": ("Amanpour", "2019-08-21"),
    "cnn/transcript_2020-01-30_acd.01_cap2020-02.html": ("Anderson Cooper 360", "2020-01-30"),
    "cnn/transcript_2024-08-23_cnc.11_cap2026-09.html": ("CNN News Central", "2024-08-23"),
    "fox/transcript_2024_fns.html": ("Fox News Sunday", "2024-10-20"),
    "msnbc/api_post_564760.json": ("The 11th Hour", "2022-10-04"),
    "archive/FOXNEWS_20130204_220000_The_Five.html": ("The Five", "2013-02-04"),
    "archive/FOXNEWS_20130222_230000_Special_Report_With_Bret_Baier.html": ("Special Report", "2013-02-22"),
}


def parse_capture(path):
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return parse_saved_text(html_to_unicode(None, content)[1], path.name)


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_captured_transcripts(shared, name):
    (transcript,) = parse_capture(shared / "pages" / name)
    assert (transcript.show, str(transcript.date)) == TRANSCRIPTS[name]
    assert not re.search(r"<\w|&#?\w+;|�|Summary|Fox News staff|^Aired", transcript.text)
    first_line = transcript.text.split("\n")[0]
    if transcript.source == "captions":
        assert transcript.text.count("\n") in (53, 55)
        assert ">>" in transcript.text
        assert transcript.url == f"https://archive.org/details/{name[8:-5]}"
    elif transcript.network == "cnn":
        code, segment = re.search(r"_([a-z]+)\.(\d\d)", name).groups()
        assert transcript.id == make_url_id(f"transcripts.cnn.com/show/{code}/date/{transcript.date}/segment/{segment}")
        assert len(transcript.text) > 8000
    else:
        assert (
            first_line.startswith("This is a rush") if transcript.network == "fox" else ", MSNBC ANCHOR:" in first_line
        )


def test_no_other_capture_yields_a_transcript(shared):
    other_paths = [
        path for path in (shared / "pages").glob("*/*") if f"{path.parent.name}/{path.name}" not in TRANSCRIPTS
    ]
    assert len(other_paths) >= 15
    for path in other_paths:
        with suppress(PageSkipped, CrawlError):
            assert parse_capture(path) == [], path


@pytest.mark.parametrize(
    ("day", "link_count", "stub_count"), [("2020-01-21", 55, 16), ("2021-08-23", 48, 6), ("2025-03-14", 43, 0)]
)
def test_captured_cnn_indexes(shared, day, link_count, stub_count):
    (path,) = (shared / "pages/cnn").glob(f"index_{day}*")
    links = cnn_parser.parse_index(parse_document(path.read_text("latin-1")), dt.date.fromisoformat(day))
    assert (len(links), sum(map(bool, links.values()))) == (link_count, stub_count)
    assert {cnn_parser.parse_url_date(url) for url in links} == {dt.date.fromisoformat(day)}


def test_captured_pages_that_a_crawl_skips(shared):
    pages = shared / "pages"
    with pytest.raises(PageSkipped, match="not a transcript"):
        fox_parser.parse_page(
            parse_document((pages / "fox/video_2026_hannity.html").read_text()), fox.LAST_TRANSCRIPT_URL
        )
    with pytest.raises(PageSkipped, match="no captions"):
        archive_parser.parse_page(parse_document(next(pages.glob("archive/*Friends.html")).read_text()), "")


def test_embeds_are_removed_from_captured_fox_articles(shared):
    for path in (shared / "pages/fox").glob("NONTRANSCRIPT*"):
        notice = '<p>This is a rush transcript from "The Five," May 1, 2019.</p>'
        markup = re.sub(
            r'<div class="article-body"[^>]*>', rf"\g<0>{notice}", gzip.decompress(path.read_bytes()).decode()
        )
        captions = [
            caption.strip() for caption in parse_document(markup).css(".article-body .caption p::text").getall()
        ]
        text = fox_parser.parse_page(parse_document(markup), "").text
        assert len(text) > 1000
        assert captions
        assert not any(caption in text for caption in captions if len(caption) > 30)
        assert not re.search(r"foxstrike|CLICK HERE|listen to Fox", text)


def test_captured_robots_txt_allows_the_fox_crawl(shared):
    rules = ProtegoRobotParser((shared / "pages/fox/robots_2026-06.txt").read_bytes(), None)
    assert all(
        rules.allowed(url, AGENT_NAME)
        for url in (fox.SITEMAP_URL, f"{fox.SITEMAP_URL}?type=articles", fox.LAST_TRANSCRIPT_URL)
    )


def test_msnbc_shows_and_dates_against_the_real_listing(shared, real_corpus):
    posts = pl.read_csv(shared / "listings/msnbc_2026.csv.gz", try_parse_dates=True)["title", "date"].rows()
    parsed = [
        (msnbc_parser.find_show(html.unescape(title)), msnbc_parser.resolve_air_date(title, time))
        for title, time in posts
    ]
    assert (sum(show in SHOWS["msnbc"] for show, _ in parsed), len(parsed)) == (10_713, 10_739)
    assert sum(day != time.date() for (_, day), (_, time) in zip(parsed, posts, strict=True)) == 6
    parsed_dates = {day for show, day in parsed if show == "The Rachel Maddow Show"}
    expected_dates = set(pl.read_csv(real_corpus, try_parse_dates=True).filter(network="msnbc")["date"])
    assert expected_dates <= parsed_dates


def test_real_caption_urls(shared):
    items = list(
        map(archive_parser.parse_identifier, (shared / "listings/archive_maddow_urls.txt").read_text().split())
    )
    assert {(item.network, item.show) for item in items} == {("msnbc", "The Rachel Maddow Show")}
    assert items[0][::2] == (
        "https://archive.org/details/MSNBCW_20210108_020000_The_Rachel_Maddow_Show",
        dt.date.fromisoformat("2021-01-07"),
    )
