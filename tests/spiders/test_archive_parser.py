import datetime as dt
import json

import pytest

from mediastance.spiders.archive_parser import parse_identifier, parse_page, parse_search_response
from mediastance.spiders.errors import CrawlError, LayoutError, PageSkipped
from mediastance.spiders.markup import parse_document

IDENTIFIER = "MSNOW_20260925_000000_All_in_With_Chris_Hayes"


def test_an_identifier_gives_the_network_the_eastern_date_and_the_show():
    expected = f"https://archive.org/details/{IDENTIFIER}", "msnbc", dt.date(2026, 9, 24), "All In"
    assert parse_identifier(IDENTIFIER) == parse_identifier(f"{expected[0]}/start/60") == expected


@pytest.mark.parametrize(
    ("markup", "expected_error"),
    [
        ('<div class="snipin"> </div>', PageSkipped),
        ('<div id="cols" class="noCC"></div>', PageSkipped),
        ("<title>All In : MSNOW : September 24, 2026 5:00pm PDT : Internet Archive</title>", PageSkipped),
        ("<title>Internet Archive: Temporarily Offline</title>", LayoutError),
        ("<title>Internet Archive: Error</title>", LayoutError),
    ],
)
def test_only_an_item_page_can_be_skipped_for_having_no_captions(markup, expected_error):
    with pytest.raises(expected_error):
        parse_page(parse_document(markup), IDENTIFIER)


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ({"error": "backend timeout"}, "failed: backend timeout"),
        ({"items": []}, "no 'response' key"),
        ({"response": {"numFound": 2, "docs": [{"identifier": IDENTIFIER}] * 2}}, "1 of 2 items"),
        ({"response": {"numFound": 1, "docs": [{"identifier": "CNNW_20260925_000000"}]}}, "another query"),
    ],
)
def test_a_search_response_must_be_the_complete_answer_to_its_query(content, expected_message):
    with pytest.raises(CrawlError, match=expected_message):
        parse_search_response(json.dumps(content).encode(), "MSNOW_20260925_")
