import datetime as dt

from mediastance.core.records import Transcript
from mediastance.core.storage.corpus import Corpus
from mediastance.tasks.cleaning import clean


def test_only_new_transcripts_are_cleaned_until_the_rules_change(tmp_path, monkeypatch):
    corpus = Corpus(tmp_path)
    transcripts = [Transcript(network="cnn", date=dt.date(2020, 6, 30), text=text) for text in ("One.", "Two.", "Six.")]
    corpus.add(transcripts[:2])
    assert clean.clean_corpus(corpus) == 2
    corpus.add(transcripts[2:])
    assert clean.clean_corpus(corpus) == 1
    monkeypatch.setattr(clean, "get_cleaning_fingerprint", lambda: "other")
    assert clean.clean_corpus(corpus) == 3
