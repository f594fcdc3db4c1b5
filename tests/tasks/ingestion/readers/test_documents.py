import datetime as dt
import gzip
import json

import pytest

from mediastance.core.errors import UserError
from mediastance.tasks.ingestion.import_transcripts import import_transcripts
from mediastance.tasks.ingestion.readers.vendors import split_source
from tests.support.importing import import_file, make_docx, make_pdf, make_rtf, make_zip, read_stored

DATE = dt.date(2020, 6, 3)
BODY = ["ODA QUILL, HOST: The police closed the pier.", "TOLL: Nobody was hurt."]
LEXIS = f"""Download Request: Selected Items: 1-2
Terms: (police)

                               1 of 2 DOCUMENTS

                                Fox News Network

                            June 3, 2020 Wednesday

                         SHOW: THE FIVE 5:00 PM EST

Police Close Pier; Ferry Is Late on
May 1, 2020

BYLINE: Oda Quill

GUESTS: Rex Toll

LENGTH: 9 words

HIGHLIGHT: Police protect the pier.

ODA QUILL, HOST: The police closed
the pier.

{BODY[1]}

LOAD-DATE: June 20, 2020

TRANSCRIPT: 060301cb.258

                       Copyright 2020 Fox News Network
                              All Rights Reserved

                               2 of 2 DOCUMENTS

Fox News Network
"""
NEXIS = [
    *("Documents (1)", "1. Police Close Pier", "Narrowed by:", "May 1, 2020", "Police Close Pier"),
    *("Fox News Network THE FIVE 5:00 PM EST", "June 3, 2020 Wednesday", "Copyright 2020 Fox", "Section: NEWS"),
    *("Length: 9 words", "Highlight: Police protect the pier.", "Body", *BODY, "Load-Date: June 20, 2020"),
    "End of Document",
]
FACTIVA_HEADER = ["Police Close Pier", "9 words", "3 June 2020", "17:00", "Fox News: The Five", "FIVE", "English"]
FACTIVA_TEXT = [*FACTIVA_HEADER, "(c) 2020 Fox", *BODY, "Document FIVE000020200603eg6300001", "Search Summary"]
PARAGRAPHS = "".join(f'<p class="articleParagraph enarticleParagraph">{line}</p>' for line in BODY)
FACTIVA_FIELDS = {"HD": "Police Close Pier", "PD": "3 juin 2020", "SN": "Fox News: The Five", "LP": PARAGRAPHS}


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(LEXIS.partition("2 of 2")[0].replace("\n", "\r\n").encode("utf-8-sig"), id="lexis"),
        pytest.param(make_docx([line.replace("h: ", "h:\xa0") for line in NEXIS]), id="nexis-docx"),
        pytest.param(make_rtf(NEXIS), id="nexis-rtf"),
        pytest.param(make_pdf([NEXIS[:4], NEXIS[4:13], ["Page 2 of 2", NEXIS[4], *NEXIS[13:]]]), id="nexis-pdf"),
        pytest.param(make_rtf(FACTIVA_TEXT), id="factiva-rtf"),
        pytest.param(
            '<html><div class="article frArticle"><table>'
            + "".join(
                f'<tr><td class="index"><b>{code}</b>&nbsp;</td><td>{value}</td></tr>'
                for code, value in FACTIVA_FIELDS.items()
            )
            + "</table></div></html>",
            id="factiva-html",
        ),
        pytest.param(
            f'<html><div class="article enArticle"><div>{"</div><div>".join(FACTIVA_HEADER)}</div>{PARAGRAPHS}</div>',
            id="factiva-html-without-codes",
        ),
        pytest.param(
            '<ppsarticle xmlns="http://global.factiva.com/pps/2.0"><article><headline><paragraph>Pier</paragraph>'
            f"</headline><leadParagraph><paragraph>{BODY[0]}</paragraph></leadParagraph><tailParagraphs><paragraph>"
            f"{BODY[1]}</paragraph></tailParagraphs><publicationDate><dateTime>2020-06-04T01:00:00Z</dateTime>"
            "</publicationDate><sourceName>Fox News: The Five</sourceName></article></ppsarticle>",
            id="factiva-xml",
        ),
    ],
)
def test_export_gives_its_metadata_and_only_its_body(corpus, content):
    assert import_file(corpus, content, "export.doc").rejected == []
    assert read_stored(corpus, "source", "network", "show", "date", "text") == [
        ("official", "fox", "The Five", DATE, "\n".join(BODY))
    ]


def test_truncated_document_is_named_and_the_others_are_stored(corpus):
    result = import_file(corpus, LEXIS, "export.TXT")
    assert result.counts == {"new": 1}
    assert ["document 2" in rejection.reason for rejection in result.rejected] == [True]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("CNN THE SITUATION ROOM 5:00 PM EST", ("CNN", "THE SITUATION ROOM")),
        ("CNN International", ("CNN International", "")),
        ("Fox Business Network", ("Fox Business Network", "")),
        ("NBC News: Meet the Press", ("NBC News", "Meet the Press")),
        ("The Rachel Maddow Show 9:00 PM EST", ("msnbc", "The Rachel Maddow Show")),
        ("Fox News Sunday", ("Fox News", "Fox News Sunday")),
        ("CNN International AMANPOUR 1:00 PM EST", ("CNN International", "AMANPOUR")),
        ("The Story", ("The Story", "")),
    ],
)
def test_source_is_split_into_network_and_show(source, expected):
    assert split_source(source) == expected


@pytest.mark.parametrize(
    "content",
    [
        make_docx(BODY),
        make_rtf(BODY),
        make_pdf([["Harbour Tonight", line, f"Page {number}"] for number, line in enumerate(BODY, 1)]),
        gzip.compress("\n".join(BODY).encode()),
        "<html><head><title>Police</title><script>var police;</script></head><body><nav>Police news</nav>"
        f'<p>{BODY[0]}<br>{BODY[1]}</p><p><a href="/x">More police</a></p><footer>Police</footer></body></html>',
        f"<p>{BODY[0]}</p><p>{BODY[1]}</p>",
    ],
    ids=["docx", "rtf", "pdf", "gzip", "html", "html-fragment"],
)
def test_listed_document_is_stored_without_markup(corpus, tmp_path, content):
    (tmp_path / "show").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert import_file(corpus, f"network,date,path\ncnn,{DATE},show\n").rejected == []
    assert read_stored(corpus, "text") == ["\n".join(BODY)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (make_pdf([[]]), "no text layer"),
        (make_pdf([BODY])[:200], "not a readable PDF"),
        (make_docx(BODY)[:300], "not a zip file"),
        (make_zip({"a.docx": b""}), "unzip it"),
        (make_rtf(BODY)[:-5].encode(), "truncated"),
        (b"\xd0\xcf\x11\xe0", "save a document as DOCX"),
        (b'{"words": "Police came."}', "neither Whisper"),
        (b'<?xml version="1.0"?><show>Police came.</show>', "XML of an unknown kind"),
        (b"Scenarist_SCC V1.0\n\n00:00:01:00\t9420", "convert them to SRT"),
        (bytes(range(256)), "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_file_is_refused_with_the_cause(corpus, tmp_path, content, cause):
    (tmp_path / "show").write_bytes(content)
    result = import_file(corpus, f"network,date,path\ncnn,{DATE},show\n")
    assert not result.counts
    assert cause in result.rejected[0].reason


def test_mediasum_labels_its_speakers_and_keeps_the_records_before_a_truncation(corpus):
    record = {"id": "NPR-1", "program": "Morning Edition", "date": "2020-6-3", "url": None}
    record |= {
        "utt": ["Hello.", "It is shut.", "Yes."],
        "speaker": ["ODA QUILL, host", "Dr. REX TOLL (Captain)", "TOLL"],
    }
    result = import_file(corpus, json.dumps([record, record | {"speaker": []}, record])[:-20], "news_dialogue.json")
    assert read_stored(corpus, "network", "date", "text") == [
        ("npr", DATE, "ODA QUILL, HOST: Hello.\nDR. REX TOLL, CAPTAIN: It is shut.\nTOLL: Yes.")
    ]
    assert "record 2: it has 3 utterances but 0 speakers" in result.rejected[0].reason
    assert "truncated in record 3" in result.rejected[1].reason


@pytest.mark.parametrize("encode", [lambda page: page.encode("cp1252"), lambda page: gzip.compress(page.encode())])
def test_saved_page_is_read_by_its_sites_parser_unless_truncated(corpus, encode):
    paragraphs = ["Aired June 3, 2020 - 20:00 ET", "THIS IS A RUSH TRANSCRIPT.", "ANN LEE: It’s the café."]
    body = "".join(f'<p class="cnnBodyText">{paragraph}</p>' for paragraph in paragraphs)
    page = f'<html><p class="cnnTransStoryHead">NEW DAY</p>{body}</html>'
    assert "truncated" in import_file(corpus, encode(page[:-20]), "page.HTM").rejected[0].reason
    import_file(corpus, encode(page), "page.HTM")
    assert read_stored(corpus, "network", "show", "date", "text") == [("cnn", "New Day", DATE, paragraphs[2])]


def test_directory_imports_documents_and_reports_other_files(corpus, tmp_path):
    (directory := tmp_path / "files").mkdir()
    (directory / "README.txt").write_text("My notes on the police.")
    with pytest.raises(UserError, match="path column"):
        import_transcripts(corpus, [directory])
    (directory / "export.DOCX").write_bytes(make_docx(NEXIS))
    (directory / "~$export.DOCX").write_bytes(b"\0")
    result = import_transcripts(corpus, [directory])
    assert (result.counts, result.rejected, result.skipped) == ({"new": 1}, [], [directory / "README.txt"])
