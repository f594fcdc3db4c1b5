import csv
import json

import polars as pl
import pytest

from mediastance.core.records import STANCES
from mediastance.models.scorer import Scorer
from mediastance.tasks.scoring import score as scoring
from mediastance.tasks.scoring.score import score_pairs
from mediastance.tasks.scoring.score_table import score_table
from mediastance.tasks.scoring.scorers import PretrainedScorer
from tests.support.workspaces import PROTECT


def test_scoring_resumes_and_scores_each_pair_once(tiny_model, tmp_path, monkeypatch):
    pairs = pl.DataFrame({"text": [f"Sentence {number % 10}." for number in range(30)], "hypothesis": PROTECT})
    batches, original = [], Scorer.score_pairs

    def record_batch(self, batch):
        batches.append(batch)
        if len(batches) == 2:
            raise KeyboardInterrupt
        return original(self, batch)

    monkeypatch.setattr(Scorer, "score_pairs", record_batch)
    monkeypatch.setattr(scoring, "SHARD_PAIRS", {"cpu": 4, "cuda": 4})
    with pytest.raises(KeyboardInterrupt):
        score_pairs(pairs, PretrainedScorer.from_location(tiny_model), tmp_path)
    scored = score_pairs(pairs, PretrainedScorer.from_location(tiny_model), tmp_path)
    assert [len(batch) for batch in batches] == [4, 4, 4, 2]
    assert scored["text"].equals(pairs["text"])
    assert scored["label"].to_list() == [STANCES[column] for column in scored.select(STANCES).to_numpy().argmax(1)]


def test_a_scored_table_keeps_its_rows_and_runs_no_formula(study, tiny_model, tmp_path):
    (tmp_path / "in.csv").write_text("ID,Text,label\n007,=police(),mine\n008,Police came.,\n007,=police(),\n")
    score_table(tmp_path / "in.csv", tmp_path / "out.csv", PretrainedScorer.from_location(tiny_model), study)
    with (tmp_path / "out.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["ID"], row["text"], row["given_label"], row["hypothesis"]) for row in rows[:2]] == [
        ("007", "'=police()", "mine", PROTECT),
        ("008", "Police came.", "", PROTECT),
    ]
    score_table(tmp_path / "out.csv", tmp_path / "again.jsonl", PretrainedScorer.from_location(tiny_model), None)
    assert json.loads((tmp_path / "again.jsonl").read_text().splitlines()[0])["text"] == "=police()"
