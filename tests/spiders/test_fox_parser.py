import datetime as dt
import html
import re

import polars as pl
import pytest
from dateutil.parser import parse as parse_date

from mediastance.spiders.errors import PageSkipped
from mediastance.spiders.fox_parser import parse_page
from mediastance.spiders.markup import parse_document


def make_page(body, published="2020-10-02T14:00:00-04:00"):
    return parse_document(
        f'<html><script type="application/ld+json">{{"datePublished": "{published}"}}</script>'
        f'<h1 class="headline">The stories of the day</h1><div class="article-body">{body}</div></html>'
    )


@pytest.mark.parametrize(
    ("notice", "published", "expected_date"),
    [
        ("from “The Five” September, 30 2020.", "2020-10-02", "2020-09-30"),
        ("of ‘The Five’ on Aug. 1st, 2020.", "2020-10-02", "2020-08-01"),
        ('from "The Five," January 31, 2020.', "2020-08-01", "2020-07-31"),
        ('from "The Five," January 4, 2020.', "2021-01-05", "2021-01-04"),
        ('from "The Five," June 31, 2020.', "2020-07-01T02:00:00Z", "2020-06-30"),
        ('from "The Five," March 20, 2021.', "2020-10-02", "2020-10-02"),
        ('from "The Five," March 20, 2015.', "2020-10-02", "2015-03-20"),
    ],
)
def test_the_notice_gives_the_show_and_the_air_date(notice, published, expected_date):
    page = make_page(f"<p>A caption.</p><p>This is a rush transcript {notice}<br>ANN LEE: Hello.</p>", published)
    transcript = parse_page(page, "")
    assert (transcript.show, str(transcript.date)) == ("The Five", expected_date)
    assert transcript.text == f"This is a rush transcript {notice}\nANN LEE: Hello."


def test_a_date_in_speech_is_not_an_air_date():
    body = "<p>ANN LEE: This is a rush transcript, they say.</p><p>RAY: It began on September 1, 2020.</p>"
    assert parse_page(make_page(body), "").date == dt.date(2020, 10, 2)


def test_an_article_without_a_notice_or_speaker_label_is_skipped():
    with pytest.raises(PageSkipped, match="not a transcript"):
        parse_page(make_page("<p>The pier has closed.</p>"), "")


def test_air_dates_agree_with_the_index_of_the_real_corpus(real_corpus):
    rows = pl.read_csv(real_corpus, try_parse_dates=True).filter(network="fox")
    mismatched_shows = []
    for path, expected_show, expected_date in rows["path", "show", "date"].rows():
        body = (real_corpus.parent / path).read_text(errors="replace")[:3000]
        # Each filename contains the page's publish date.
        published = parse_date(" ".join(re.search(r"([A-Z][a-z]+)_(\d+),?_(\d{4})", path).groups())).date()
        transcript = parse_page(make_page(f"<pre>{html.escape(body)}</pre>", published), "")
        assert transcript.date == expected_date, path
        if transcript.show != expected_show:
            mismatched_shows.append(transcript.show)
    assert (len(rows), mismatched_shows) == (341, ["The Greg Gutfeld Show"])
