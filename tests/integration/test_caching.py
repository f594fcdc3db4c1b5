import datetime as dt

from mediastance.core.records import Transcript
from mediastance.models.scorer import Scorer
from mediastance.tasks.slicing.selection import SentenceReader
from tests.support.workspaces import edit_study, populate_workspace, run_analysis


def test_a_change_recomputes_only_what_depends_on_it(study, monkeypatch):
    first = run_analysis(populate_workspace(study))
    scored, read_partitions = [], []
    score, read_sentences = Scorer.score_pairs, SentenceReader.read_sentences
    monkeypatch.setattr(Scorer, "score_pairs", lambda self, pairs: scored.extend(pairs) or score(self, pairs))
    monkeypatch.setattr(
        SentenceReader, "read_sentences", lambda *args: read_partitions.append(args[1]) or read_sentences(*args)
    )

    study = edit_study(study, "end = 2020-05-24", "end = 2019-06-05")
    study = edit_study(study, "[[periods]]", '[[hypotheses]]\ntext = "It rains"\n\n[[periods]]')
    assert len(run_analysis(study).scored) < len(first.scored) and not scored and not read_partitions

    study.corpus.add([Transcript(network="cnn", date=dt.date(2021, 7, 20), text="Police came late.")])
    run_analysis(study)
    assert {text for text, _ in scored} == {"Police came late."} and read_partitions == [("official", "cnn", "2021-07")]

    scored.clear()
    assert run_analysis(edit_study(study, '["police"]', '["police", "good evening"]')).model == first.model
    assert {text for text, _ in scored} == {"Good evening."}
