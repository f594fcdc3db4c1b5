import datetime as dt
import gzip
import json

import polars as pl
import pytest

from mediastance.core.errors import UserError
from mediastance.core.records import MAX_TRANSCRIPT_CHARS
from mediastance.core.tables import files
from mediastance.core.tables.formats import EXCEL_CELL_CHARS
from mediastance.core.tables.writing import TABLE_SUFFIXES, write_table
from tests.support.importing import import_file, make_csv, read_stored

DATE = dt.date(2020, 6, 30)
URL = "http://transcripts.cnn.com/TRANSCRIPTS/2006/30/acd.0{}.html"
SHOW = "Anderson Cooper 360"
RECORD = {"network": "fox", "date": "2020-06-30", "text": "Café police’s day."}


def import_rows(corpus, content, name="in.csv", **options):
    assert import_file(corpus, content, name, **options).rejected == []
    return read_stored(corpus, "network", "date", "show", "text")


@pytest.mark.parametrize(
    "content",
    [
        "network,date,text\nfox,2020-06-30,Café police’s day.\n",
        "\ufeffMy title\r\n\r\n Network ;DATE;Text\r\nFox News;30/06/2020;Café police’s day.\r\n;;\r\n",
        'network,date,text\nFOXNEWS.COM,"June 30, 2020",Café police’s day.\n'.encode("cp1252"),
        "network\tdate\ttext\nFox News Network\t2020-07-01T01:00:00Z\tCafé police’s day.\n".encode("utf-16"),
        "network,date,time,timezone,text\nfox,2020-07-01,01:00,UTC,Café police’s day.\n",
        "network,date,url,show,text\nfox,2020-06-30,NA,None,<p>Café police&rsquo;s day.</p>\n",
        json.dumps(RECORD),
        json.dumps(RECORD, indent=2),
        json.dumps([RECORD]),
        json.dumps({"count": 1, "data": [RECORD]}),
    ],
)
def test_table_is_read_whatever_its_dialect(corpus, content):
    assert import_rows(corpus, content) == [("fox", DATE, "", "Café police’s day.")]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("cnn,01/02/2020,Words.,", "day or the month first"),
        ("cnn,June 2020,Words.,", "lacks its year, month or day"),
        ("cnn,3007-01-01,Words.,", "cannot be an air date"),
        ("cnn,NA,Words.,", "states no air date"),
        ("cnn,2020-01-01,NA,lost.txt", "there is no file"),
        ("cnn,2020-01-01,,in.csv", "is a table"),
        ('cnn,2020-01-01,"Never closed,\ncnn,2020-01-02,Swallowed.,', "do not pair up"),
        ("cnn,2020-01-01,NaN,", "is empty"),
        ("cnn,44012,Words.,", "day number"),
        ("WWW,2020-01-01,Words.,", "names no network"),
        (f"{'x' * 300},2020-01-01,Words.,", "limit of 60 characters"),
        ("cnn,2020-01-01,Words, with, commas", "more cells than the header"),
        ("cnn,2020-01-01,\"['One.', 'Tw\",", "truncated list"),
    ],
)
def test_bad_row_is_named_and_the_rest_are_stored(corpus, row, reason):
    result = import_file(corpus, f"network,date,text,path\ncnn,2020-01-01,Fine.,\n{row}\n")
    [rejection] = result.rejected
    assert (result.counts, rejection.row_number) == ({"new": 1}, 3)
    assert reason in rejection.reason


def test_older_dataverse_layout(corpus):
    header = "url,channel.name,program.name,uid,duration,year,month,date,time,timezone,path,wordcount,subhead,text"
    rows = [
        f"{URL.format(index)},{channel},AC 360,acd.0{index},,{year},6,30,20:00,ET,"
        f"/TRANSCRIPTS/x.html,1,Head,Words {index}."
        for index, (channel, year) in enumerate([("CNN", 2020), ("WWW", 2020), ("WWW", ""), ("CNN", 3007)])
    ]
    content = "\n".join([header, *rows[:2], header, *rows[2:]])
    assert import_rows(corpus, content) == [("cnn", DATE, SHOW, f"Words {index}.") for index in range(4)]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_newer_dataverse_layout_in_every_format(corpus, tmp_path, suffix):
    row = {"url": URL.format(1), "program": "AC 360", "aired_date": DATE, "aired_time": "23:00", "timezone": "ET"}
    write_table(pl.DataFrame([row | {"path": "/x.html", "wordcount": 1, "text": "Words."}]), tmp_path / f"in{suffix}")
    assert import_rows(corpus, (tmp_path / f"in{suffix}").read_bytes(), "misnamed") == [("cnn", DATE, SHOW, "Words.")]


def test_real_table_of_a_researcher(shared, corpus):
    rows = import_rows(corpus, (shared / "formats" / "cnn_home_made.csv").read_bytes())
    assert {(network, show) for network, _, show, _ in rows} == {("cnn", SHOW)}
    assert [date.day for _, date, _, _ in rows] == [18, 19, 20, 21, 22, 25, 25]


def test_columns_can_be_named(corpus):
    content = 'Source,When,text,Said\nThe Daily Invention,"Aired June 30, 2020 - 21:00 \xa0 ET",a summary,Words.\n'
    columns = {"network": "Source", "date": "when", "text": "Said"}
    assert import_rows(corpus, content, columns=columns) == [("the-daily-invention", DATE, "", "Words.")]


def test_show_and_network_names_are_normalised(corpus):
    names = {
        "CNN.com": "THE SITUATION ROOM",
        "Cable News Network": "Situation Room With Oda Quill",
        "cnn": "CNN_Situation_Room",
    }
    import_file(corpus, make_csv("network,show,date,text", *([*pair, DATE, str(pair)] for pair in names.items())))
    assert read_stored(corpus, "network", "show") == [("cnn", "The Situation Room")] * 3


@pytest.mark.parametrize(
    "cell",
    [
        """["It's shut.", "Why?"]""",
        """["It's shut.", 'Why?']""",
        """["It's shut."\n 'Why?']""",
        """c("It's shut.", "Why?")""",
        """[{'text': "It's shut."}, {'text': 'Why?'}]""",
    ],
)
def test_list_in_a_cell_becomes_paragraphs(corpus, cell):
    assert import_rows(corpus, make_csv("network,date,text", ["cnn", DATE, cell]))[0][-1] == "It's shut.\nWhy?"


def test_parallel_lists_give_speaker_labels(corpus):
    record = {"url": URL.format(1), "date": "2020-6-30", "utt": ["Hello.", "Hi."], "speaker": ["Ann Lee, host", "Toll"]}
    assert import_rows(corpus, json.dumps(record), "in.jsonl")[0][-1] == "ANN LEE, HOST: Hello.\nTOLL: Hi."


def test_rows_of_turns_are_grouped_by_broadcast_and_ordered(corpus):
    turns = [(1, 10, "Toll", "Three."), (2, 1, "Lee", "Other."), (1, 1, "Lee", "One."), (1, 2, "Lee", "Two.")]
    content = make_csv("network,date,episode,turn,speaker,text", *(["cnn", DATE, *turn] for turn in turns))
    assert [row[-1] for row in import_rows(corpus, content)] == ["LEE: One.\nTwo.\nTOLL: Three.", "LEE: Other."]


def test_caption_marks_set_the_source_unless_the_table_states_it(corpus):
    text = ">> police came. >> they left."
    import_file(corpus, make_csv("network,date,source,text", ["cnn", DATE, "", text], ["fox", DATE, "official", text]))
    assert read_stored(corpus, "network", "source") == [("cnn", "captions"), ("fox", "official")]


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("network,date,words", {}, "no column named 'text'.*--column text="),
        ("date,text", {}, "--network NAME"),
        ("network,date,body,content", {}, "content or body could be the text"),
        ("network,date,text", {"columns": {"show": "name"}}, "no column named 'name'"),
        ("network,date,text", {"columns": {"words": "text"}}, "takes one of"),
    ],
)
def test_ambiguous_table_is_refused_with_the_fix(corpus, header, options, message):
    with pytest.raises(UserError, match=message):
        import_file(corpus, f"{header}\n", **options)


def test_large_table_is_streamed_and_must_be_utf8(corpus, monkeypatch):
    monkeypatch.setattr(files, "MAX_IN_MEMORY_BYTES", 10)
    content = "\ufeffdate,text\n01/06/2020,Café one.\n30/06/2020,Café two.\n"
    rows = import_rows(corpus, gzip.compress(content.encode()), "in.csv.gz", network="Fox News")
    assert rows == [("fox", DATE.replace(day=1), "", "Café one."), ("fox", DATE, "", "Café two.")]
    with pytest.raises(UserError, match="save it as UTF-8"):
        import_file(corpus, content[1:].encode("cp1252"), network="fox")


def test_oversized_or_truncated_transcript_is_rejected(corpus, tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(10**9)
    cells = [",huge.txt", "x" * (MAX_TRANSCRIPT_CHARS + 1), "x" * EXCEL_CELL_CHARS]
    result = import_file(corpus, "network,date,text,path\n" + "".join(f"cnn,{DATE},{cell}\n" for cell in cells))
    assert not result.counts
    assert ["over the limit" in rejection.reason for rejection in result.rejected] == [True, True, False]
    assert "Excel cuts" in result.rejected[2].reason
