import datetime as dt
import json

import pytest

from tests.support.importing import import_file, make_csv, read_stored

DATE = dt.date(2020, 6, 3)
ITEM = "FOXNEWSW_20200604_010000_Special_Report_With_Oda_Quill"
SRT = "1\n00:00:04,000 --> 00:00:06,000\n>> <i>THE POLICE CLOSED</i>\n\n2\n00:00:06,000 --> 00:00:09,000\nPIER\n9\n"
YOUTUBE = """WEBVTT
Kind: captions
Style:
::cue(c.colorE5E5E5) { color: rgb(229,229,229);
 }
##

00:00:00.000 --> 00:00:02.000 align:start position:0%
{space}
the<00:00:00.400><c> police</c><00:00:00.900><c.colorE5E5E5> closed</c>

00:00:02.000 --> 00:00:02.010 align:start position:0%
the police closed
{space}

00:00:02.010 --> 00:00:04.000 align:start position:0%
the police closed
the<00:00:02.400><c> pier</c>

00:00:04.000 --> 00:00:04.010
the pier
""".replace("{space}", " ")
VOICES = """WEBVTT

NOTE made by hand,
on two lines

intro-1
00:01.000 --> 00:02.000
<v Ann Lee>Fish &amp; chips?</v>

NOTE another

intro-2
00:02.000 --> 00:03.000
<v Rex Toll>No.

00:03.000 --> 00:04.000
<v Rex Toll>No.
"""
NEWSSCAPE = """TOP|20200604010002|2020-06-04_0100_US_FOX-News_The_Five
LBT|2020-06-03 18:00 America/Los_Angeles
20200604010004.000|20200604010008.000|SEG_01|Type=Commercial
20200604010004.000|20200604010008.000|CCO|BUY SOAP.
20200604010008.000|20200604010010.000|SEG_01|Type=Story start
20200604010008.000|20200604010010.000|CC1|>> THE POLICE
20200604010008.000|20200604010010.000|NER_03|POLICE/ORGANIZATION
20200604010010.000|20200604010012.000|CC1|CAME.
END|20200604020000|2020-06-04_0100_US_FOX-News_The_Five
"""


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (SRT, ">> THE POLICE CLOSED PIER 9"),
        (SRT.replace("\n", "\r\n").encode("utf-16"), ">> THE POLICE CLOSED PIER 9"),
        (SRT.replace("\n\n", "\n"), ">> THE POLICE CLOSED PIER 9"),
        (f"My captions\n\n{SRT}", ">> THE POLICE CLOSED PIER 9"),
        (YOUTUBE, "the police closed the pier"),
        (VOICES, ">> Fish & chips? >> No. No."),
        (
            '<tt xmlns="http://www.w3.org/ns/ttml"><body><div><p begin="00:00:01.000" end="00:00:02.000">'
            "Police<br/>came.</p></div></body></tt>",
            "Police came.",
        ),
        (
            json.dumps({"transcription": [{"offsets": {}, "text": text} for text in (" Pol", "ice", " came", ".")]}),
            "Police came.",
        ),
        (
            json.dumps({"text": "Not this.", "segments": [{"start": 0, "text": text} for text in ("Police", "came.")]}),
            "Police came.",
        ),
        (
            "[00:00:00.000 --> 00:00:02.000]  Police came.\n[00:00:02.000 --> 00:00:04.000]  [BLANK_AUDIO]",
            "Police came.",
        ),
    ],
)
def test_only_the_words_of_captions_are_stored(corpus, content, expected):
    assert import_file(corpus, content, "misnamed.txt", network="cnn", date=DATE).rejected == []
    [(source, text)] = read_stored(corpus, "source", "text")
    assert (source, " ".join(text.split())) == ("captions", expected)


def test_archive_file_name_gives_network_show_and_eastern_date(corpus):
    import_file(corpus, SRT, f"{ITEM}.cc5.srt")
    assert read_stored(corpus, "network", "show", "date", "url") == [
        ("fox", "Special Report", DATE, f"https://archive.org/details/{ITEM}")
    ]


def test_captions_without_metadata_are_refused_with_the_option(corpus):
    [rejection] = import_file(corpus, YOUTUBE, "2020-06-03.vtt", network="cnn").rejected
    assert "give --date" in rejection.reason


def test_newsscape_drops_commercials_and_annotations(corpus):
    import_file(corpus, NEWSSCAPE, "any.txt")
    assert read_stored(corpus, "source", "network", "show", "date", "text") == [
        ("captions", "fox", "The Five", DATE, ">> THE POLICE\nCAME.")
    ]


def test_listed_file_corrects_a_utc_date_in_its_table(corpus, tmp_path):
    (tmp_path / "show.txt").write_text(NEWSSCAPE)
    import_file(corpus, "network,date,path\nfox,2020-06-04,show.txt\n")
    assert read_stored(corpus, "source", "date") == [("captions", DATE)]


def test_archive_table_takes_its_metadata_from_the_identifier(corpus):
    import_file(corpus, make_csv("date,identifier,source,text", ["2020-06-04", ITEM, "Vale Cable", "police came."]))
    assert read_stored(corpus, "source", "network", "date") == [("captions", "fox", DATE)]


def test_gdelt_snippets_are_joined_in_order_without_overlap(corpus):
    snippets = {900: "later they left", 60: "today the police closed the pier", 70: "police closed the pier at noon"}
    rows = [
        [f"https://archive.org/details/{ITEM}#start/{start}/end/999", "6/4/2020 1:01:15", "FOXNEWS", ITEM, text]
        for start, text in snippets.items()
    ]
    assert import_file(corpus, make_csv("URL,MatchDateTime,Station,IAShowID,Snippet", *rows)).has_snippets
    assert read_stored(corpus, "date", "text") == [
        (DATE, "today the police closed the pier at noon\n>> later they left")
    ]
    assert import_file(corpus, SRT, f"{ITEM}.srt").counts == {"new": 1}
