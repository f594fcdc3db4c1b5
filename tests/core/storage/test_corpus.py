import datetime as dt

import pytest

from mediastance.core.errors import UserError
from mediastance.core.records import Transcript
from mediastance.core.storage.corpus import DamagedDerivedFileError
from mediastance.core.workspace import Workspace
from tests.support.workspaces import clean_and_slice

DATE = dt.date(2020, 6, 30)


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path)


def make_transcript(text, date=DATE, **fields):
    return Transcript(network="cnn", date=date, text=text, **fields)


def test_page_under_two_urls_counts_once_and_a_corrected_date_moves_it(workspace):
    old_url = "http://www.cnn.com/TRANSCRIPTS/2006/30/ACD.01.html"
    new_url = "https://transcripts.cnn.com/show/acd/date/2020-06-30/segment/01"
    next_date = DATE + dt.timedelta(1)
    assert workspace.corpus.add([make_transcript("Police came.", url=old_url)]) == {"new": 1}
    assert clean_and_slice(workspace).keyword_sentences["text"].to_list() == ["Police came."]
    assert workspace.corpus.add([make_transcript("Police left.", next_date, url=new_url)]) == {"revised": 1}
    assert clean_and_slice(workspace).keyword_sentences.select("text", "date").rows() == [("Police left.", next_date)]


def test_transcript_that_is_imported_and_then_crawled_counts_once(workspace):
    text = " ".join(f"The police spoke of rain for the {number}th time." for number in range(10))
    workspace.corpus.add([make_transcript(text), make_transcript(f"AL DAY, HOST: {text}", url="http://a.test/1")])
    selection = clean_and_slice(workspace)
    assert (len(selection.keyword_sentences), selection.transcripts["url"].to_list()) == (10, ["http://a.test/1"])


@pytest.mark.parametrize("table", ["sentences"])
def test_truncated_derived_file_is_rebuilt(workspace, table):
    workspace.corpus.add([make_transcript("Police came.")])
    clean_and_slice(workspace)
    path = workspace.corpus.get_path(table, *workspace.corpus.list_partitions())
    content = path.read_bytes()
    path.write_bytes(content[:100])
    assert clean_and_slice(workspace).keyword_sentences["text"].to_list() == ["Police came."]
    assert len(path.read_bytes()) == len(content)


def test_derived_file_with_damaged_rows_is_deleted(workspace):
    corpus = workspace.corpus
    corpus.add([make_transcript("Police came.")])
    clean_and_slice(workspace)
    [partition] = corpus.list_partitions()
    path = corpus.get_path("sentences", partition)
    path.write_bytes(b"PAR1" + b"\xff" * 60 + path.read_bytes()[64:])
    with pytest.raises(DamagedDerivedFileError):
        corpus.read("sentences", partition)
    assert not path.exists()


def test_truncated_transcripts_are_reported_and_left_as_they_are(workspace):
    workspace.corpus.add([make_transcript("Police came.")])
    path = workspace.corpus.get_path("transcripts", *workspace.corpus.list_partitions())
    path.write_bytes(content := path.read_bytes()[:100])
    for step in lambda: clean_and_slice(workspace), lambda: workspace.corpus.add([make_transcript("Police left.")]):
        with pytest.raises(UserError, match=r"2020-06\.parquet is damaged; restore it"):
            step()
    assert path.read_bytes() == content
