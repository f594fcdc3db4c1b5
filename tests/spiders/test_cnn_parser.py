import datetime as dt

import pytest

from mediastance.spiders.cnn_parser import parse_index, parse_page
from mediastance.spiders.errors import LayoutError, PageSkipped
from mediastance.spiders.markup import parse_document

LEGACY_URL = "https://transcripts.cnn.com/TRANSCRIPTS/0003/07/sn.00.html"


def make_legacy_page(body):
    return parse_document(
        "<html><table><tr><td><h2>Top stories</h2><a href='/'>Home</a></td><td><h2>Harbour Live</h2><h3>Aired Out</h3>"
        f"<font>Aired March 7, 2000 - 9:00 p.m. ET</font>{body}</td></tr></table><p>Terms of use</p></html>"
    )


@pytest.mark.parametrize(
    ("stated_date", "expected_day"), [("June 2, 2020", 2), ("June 1, 3007", 1), ("June 3, 2020", 1), ("", 1)]
)
def test_the_url_corrects_a_mistyped_air_date(stated_date, expected_day):
    texts = f"Aired {stated_date} - 20:00", "RUSH", "ANN LEE: One.<p>RAY: Two."
    paragraphs = "".join(f'<P class="cnnBodyText">{text}</P>' for text in texts)
    page = parse_document(f'<html><P class="cnnTransStoryHead">NEWS AT NINE</P>{paragraphs}</html>')
    transcript = parse_page(page, "https://transcripts.cnn.com/TRANSCRIPTS/2006/01/nan.01.html")
    assert (transcript.show, transcript.date) == ("News at Nine", dt.date(2020, 6, expected_day))
    assert transcript.text == "ANN LEE: One.\nRAY: Two."


def test_a_legacy_page_excludes_navigation_and_notices_and_ignores_a_reused_show_code():
    notice = "THIS IS A RUSH TRANSCRIPT. THIS COPY MAY NOT\nBE IN ITS FINAL FORM AND MAY BE UPDATED."
    footer = "<P>TO ORDER A VIDEO OF THIS TRANSCRIPT, PLEASE CALL<P>Back to the top"
    transcript = parse_page(make_legacy_page(f"<P>{notice}<P>ANN LEE: One.<P>Two.{footer}"), LEGACY_URL)
    assert (transcript.show, transcript.date) == ("Harbour Live", dt.date(2000, 3, 7))
    assert transcript.text == "ANN LEE: One.\nTwo."


@pytest.mark.parametrize(("body", "reason"), [("", "empty"), ("<P>Did not air.", "did not air")])
def test_a_legacy_stub_is_skipped(body, reason):
    with pytest.raises(PageSkipped, match=reason):
        parse_page(make_legacy_page(body), LEGACY_URL)


def test_an_index_lists_segments_on_the_transcripts_host_and_marks_stubs():
    page = parse_document(
        '<div class="cnnSectBulletItems"><a href="http://edition.cnn.com/TRANSCRIPTS/2006/01/acd.01.html">News</a>'
        '<a href="/show/cnr/date/2020-06-01/segment/02">Did Not Air 3-4p ET</a></div>'
    )
    assert parse_index(page, dt.date(2020, 6, 1)) == {
        "https://transcripts.cnn.com/TRANSCRIPTS/2006/01/acd.01.html": None,
        "https://transcripts.cnn.com/show/cnr/date/2020-06-01/segment/02": "did not air",
    }
    with pytest.raises(LayoutError, match="no segment dated 2020-06-02"):
        parse_index(page, dt.date(2020, 6, 2))
