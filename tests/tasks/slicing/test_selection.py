import datetime as dt

import pytest

from mediastance.core.records import Transcript
from mediastance.core.storage.ledger import Feed, Ledger
from mediastance.tasks.slicing.coverage import find_gaps
from tests.support.workspaces import clean_and_slice, edit_study

DAY = dt.date(2020, 6, 30)


def make_transcript(text, date=DAY, network="cnn", **fields):
    return Transcript(network=network, date=date, text=text, **fields)


def test_keywords_are_whole_words_and_periods_include_both_ends(study):
    text = "POLICE CHIEF AL DAY: Hello. The Police's car. A policeman. Non-police staff. Law  enforcement came."
    days = [dt.date(2019, 5, 24), dt.date(2020, 5, 24), dt.date(2020, 5, 25), dt.date(2021, 7, 24)]
    study.corpus.add(make_transcript(f"{text} Day {day}.", day) for day in days)
    sentences = clean_and_slice(edit_study(study, '["police"]', '["police", "law enforcement"]')).keyword_sentences
    assert set(sentences["text"]) == {"The Police's car.", "Non-police staff.", "Law enforcement came."}
    assert sentences["period"].unique(maintain_order=True).to_list() == [None, "pre-floyd", "floyd", "trial"]


def test_a_study_chooses_its_shows_and_packages(study):
    tape = "(BEGIN VIDEOTAPE) DI FOX, CNN CORRESPONDENT (voice-over): Police on tape. (END VIDEOTAPE)"
    abroad = make_transcript("Police abroad.", url="https://transcripts.cnn.com/show/ampr/date/2020-06-30/segment/01")
    study.corpus.add([abroad, make_transcript(f"Police live. {tape}")])
    assert clean_and_slice(study).keyword_sentences["text"].to_list() == ["Police live.", "Police on tape."]
    assert clean_and_slice(edit_study(study, "# packages", "packages")).keyword_sentences["text"].to_list() == [
        "Police live."
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A story ofpolice reform.", ["A story of police reform."]),
        ("Thepolice came.", ["The police came."]),
        ("Ask the localpolice.", ["Ask the local police."]),
        ("Two policeofficers left.", ["Two police officers left."]),
        ("It is thevirus.", ["It is the virus."]),
        ("A policeman and some policewomen policed it. They overpolice us. Coronavirus and insecurity.", []),
    ],
)
def test_glued_keyword_is_separated_but_a_longer_word_is_not(study, text, expected):
    study.corpus.add([make_transcript(text)])
    selection = clean_and_slice(edit_study(study, '["police"]', '["police", "virus", "security"]'))
    assert selection.keyword_sentences["text"].to_list() == expected


def test_shows_match_in_any_spelling_and_unmatched_entries_are_listed(study):
    shows = "First Move", "THE BRIEF", "Evening Desk"
    study.corpus.add(make_transcript(f"Police on {show}.", show=show) for show in shows)
    selection = clean_and_slice(edit_study(study, '"ampr",', '"ampr", "Evning Desk",'))
    assert selection.transcripts["show"].to_list() == ["Evening Desk"]
    assert "Evning Desk" in selection.unmatched_shows["exclude_shows"]
    assert "First Move with Julia Chatterley" not in selection.unmatched_shows["exclude_shows"]


def test_gaps_are_the_empty_months_within_the_periods(study):
    dates = dt.date(2018, 1, 5), dt.date(2019, 6, 5), dt.date(2021, 5, 5)
    study.corpus.add(make_transcript(f"Police on {date}.", date) for date in dates)
    study.corpus.add([make_transcript("later captions.", dt.date(2024, 1, 5), source="captions")])
    assert clean_and_slice(study).gaps.select("start", "end").rows() == [
        (dt.date(2019, 5, 25), dt.date(2019, 5, 31)),
        (dt.date(2019, 7, 1), dt.date(2021, 4, 30)),
        (dt.date(2021, 6, 1), dt.date(2021, 7, 24)),
    ]


def test_stale_feed_is_a_gap(study):
    date, today = dt.date(2024, 1, 5), dt.date(2024, 1, 20)
    study.corpus.add([make_transcript("Police came.", date)])
    Ledger(study.corpus).record_days(Feed("official", "cnn"), [(date, "provisional", "")], today=date)
    gaps = find_gaps(study.corpus, study.study, study.corpus.read_catalog(), today)
    assert gaps.select("network", "start", "end").rows() == [("cnn", dt.date(2024, 1, 6), today)]
