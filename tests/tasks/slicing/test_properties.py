import datetime as dt
import re
import tempfile
from collections import Counter
from pathlib import Path

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from mediastance.core.records import Transcript
from mediastance.core.study import Study
from mediastance.core.text import make_text_key
from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.clean import clean_corpus
from mediastance.tasks.slicing.selection import has_keyword, slice_corpus


@given(st.text("ab .+(", min_size=1, max_size=4).map(str.strip).filter(make_text_key), st.text("abAB .+(", max_size=12))
def test_a_keyword_is_a_whole_word_and_never_a_pattern(keyword, text):
    expected = re.search(rf"(?<!\w){re.escape(' '.join(keyword.split()))}(?!\w)", text, re.I)
    assert pl.DataFrame({"text": [text]}).select(has_keyword([keyword])).item() == bool(expected)


@settings(max_examples=15)
@given(st.lists(st.integers(0, 70), min_size=1, max_size=12), st.sets(st.integers(0, 70), min_size=4, max_size=4))
def test_every_mention_falls_in_just_the_period_of_its_day(days, edges):
    def date(day):
        return dt.date(2020, 1, 15) + dt.timedelta(day)

    first, second, third, fourth = sorted(edges)
    spans = {"one": (first, second - 1), "two": (second, third), "three": (fourth, fourth)}
    periods = [{"name": name, "start": date(start), "end": date(end)} for name, (start, end) in spans.items()]
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace(Path(directory), Study(keywords=["police"], hypotheses=[{"text": "So"}], periods=periods))
        for number, day in enumerate(days):
            workspace.corpus.add([Transcript(network="cnn", date=date(day), text=f"Police saw {number}. It rained.")])
        clean_corpus(workspace.corpus)
        found = Counter(slice_corpus(workspace).keyword_sentences["period"])
    homes = [next((name for name, (start, end) in spans.items() if start <= day <= end), None) for day in days]
    assert found == Counter(homes)
