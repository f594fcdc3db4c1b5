import datetime as dt
import random
from collections import Counter

import pytest

from mediastance.core.records import Transcript
from mediastance.core.workspace import Workspace
from mediastance.tasks.slicing.selection import iter_selected_sentences
from tests.support.workspaces import clean_and_slice, edit_study

FIRST_DATE = dt.date(2020, 6, 30)


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path / "study")


def make_lines(topic, count=10):
    return [f"The police spoke of {topic} for the {number}th time." for number in range(count)]


def make_transcript(lines, day=0, **fields):
    return Transcript(network="cnn", date=FIRST_DATE + dt.timedelta(day), text=" ".join(lines), **fields)


def count_texts(workspace, *transcripts):
    workspace.corpus.add(transcripts)
    return Counter(clean_and_slice(workspace).keyword_sentences["text"])


@pytest.mark.parametrize("whole_url", ["", "https://example.org/a"])
def test_whole_show_and_its_segments_count_once(workspace, whole_url):
    first, second = make_lines("rain", 30), make_lines("snow", 30)
    segments = make_transcript(first, url="https://example.org/b"), make_transcript(second, url="https://example.org/c")
    assert count_texts(workspace, make_transcript(first + second, url=whole_url), *segments) == Counter(first + second)


@pytest.mark.parametrize("day", [1, 40, 330])
def test_rerun_adds_only_its_new_part(workspace, day):
    old, new = make_lines("rain", 80), make_lines("a fire", 6)
    rerun = [*new[:2], *old[40:], *new[2:4], *old[:20], new[4], *old[20:40], new[5]]
    assert count_texts(workspace, make_transcript(rerun, day), make_transcript(old)) == Counter(old + new)
    dates = clean_and_slice(workspace).keyword_sentences["date"]
    assert clean_and_slice(workspace).dropped == {"sentence in a rerun or copy": 80}
    assert Counter(dates) == {FIRST_DATE: 80, FIRST_DATE + dt.timedelta(day): 6}


def test_second_transcription_counts_once_but_a_replaced_sentence_is_new(workspace):
    first = make_lines("rain", 20)
    second = [*first]
    second[5] = "Well, the police spoke of rain. For the fifth time."
    second[12] = update = "Officials now say that two police boats have sunk."
    assert count_texts(workspace, make_transcript(first), make_transcript(second, 1)) == Counter([*first, update])


def test_package_and_handover_count_once_but_a_quotation_counts_each_time(workspace):
    handover = ["Over to you, with news of the police budget vote.", "Thank you."]
    package, quotation = make_lines("a package", 3), make_lines("a quotation", 2)
    first = [*make_lines("rain", 20), *package, *make_lines("sun", 20), *quotation, *make_lines("ice", 20), *handover]
    second = [*handover, *make_lines("snow", 20), *quotation, *make_lines("fog", 20), *package, "Good night."]
    counts = count_texts(workspace, make_transcript(first), make_transcript(second))
    assert counts == Counter({*first, *second} - {"Thank you.", "Good night."}) + Counter(quotation)


def test_passage_that_one_transcript_holds_twice_counts_once(workspace):
    package, other = make_lines("a package", 4), make_lines("rain")
    assert count_texts(workspace, make_transcript(package + other + package)) == Counter(package + other)


def test_first_airing_is_among_the_selected_shows(workspace):
    shows = ["Amanpour", "Morning Desk", "Evening Desk"]
    lines = make_lines("rain")
    workspace.corpus.add(make_transcript([*lines, f"{show}."], day, show=show) for day, show in enumerate(shows))
    for expected in shows[1:]:
        assert clean_and_slice(workspace).keyword_sentences["show"].to_list() == [expected] * 10
        assert sum(len(rows.filter(show=expected)) for rows in iter_selected_sentences(workspace)) == 11
        workspace = edit_study(workspace, '"ampr",', f'"ampr", "{expected}",')


def test_adverts_and_reruns_are_dropped_in_any_order_of_arrival(tmp_path):
    advert = "our alarm calls the police for you in seconds. order today and get a second alarm for free."
    quotation = "as the mayor said, the police answer to all of us."
    shows = [[quotation, *make_lines(f"day {day}"), ">>", advert, *make_lines(f"night {day}")] for day in range(3)]
    transcripts = [make_transcript(lines, day, source="captions") for day, lines in enumerate(shows)]
    transcripts += [make_transcript([*shows[0], f"stray line {day}."], day, source="captions") for day in (1, 2)]
    results = []
    for seed in range(2):
        workspace = Workspace.create(tmp_path / str(seed))
        for transcript in random.Random(seed).sample(transcripts, len(transcripts)):
            workspace.corpus.add([transcript])
            sentences = clean_and_slice(workspace).keyword_sentences
        results.append(sentences.rows())
    assert results[0] == results[1]
    assert (len(sentences), sentences["text"].str.contains("alarm").sum()) == (3 * 21, 0)
