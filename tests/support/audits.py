"""A study whose true labels are known, scored by imported predictions, so that no model is needed."""

import datetime as dt
import random
import string

import polars as pl

from mediastance.core.records import STANCES, Transcript
from mediastance.core.storage.imported_scores import ImportedScoreStore
from mediastance.core.storage.labels import Label
from mediastance.core.workspace import Workspace
from mediastance.tasks.estimation.estimate import read_result
from mediastance.tasks.report.write import write_report
from mediastance.tasks.sampling.rounds import list_open_items
from mediastance.tasks.scoring.scorers import ImportedScorer
from tests.support.workspaces import estimate_with_scorer

CLAIM = "Vaccines work"
PERIODS = """
[[periods]]
name = "before"
start = 2021-01-01
end = 2021-02-28
[[periods]]
name = "after"
start = 2021-03-01
end = 2021-12-31
"""
STUDY = f"""
keywords = ["vaccine"]
model = "cross-encoder/nli-MiniLM2-L6-H768"
[[hypotheses]]
text = "{CLAIM}"
{PERIODS}
[selection]
[labelling]
"""
VERBS = dict(zip(STANCES, ["helps", "exists", "harms"], strict=True))
NETWORKS = "cnn", "fox", "msnbc"


def create_known_study(directory, networks=NETWORKS):
    """Create 30 broadcasts for each network and period, with 10 sentences on "vaccine" and 5 on "booster"."""
    directory.mkdir(exist_ok=True)
    (directory / "study.toml").write_text(STUDY)
    workspace = Workspace.open(directory)
    add_broadcasts(
        workspace, [dt.date(2021, month, 1) + dt.timedelta(day) for month in (1, 3) for day in range(30)], networks
    )
    return workspace


def add_broadcasts(workspace, dates, networks=NETWORKS):
    """Half of all sentences entail the claim, except on Fox from March, where a fifth do and half contradict it."""
    transcripts, texts = [], []
    for network in networks:
        for date in dates:
            rng = random.Random(f"{network} {date}")
            weights = [2, 3, 5] if network == "fox" and date.month >= 3 else [5, 4, 1]
            sentences = [
                f"The {noun} {VERBS[stance]} {_generate_words(rng)}."
                for noun, stance in zip(
                    ["vaccine"] * 10 + ["booster"] * 5, rng.choices(STANCES, weights, k=15), strict=True
                )
            ]
            text = f"AL DAY, HOST: {' '.join(sentences)}"
            transcripts.append(Transcript(network=network, date=date, text=text, show=f"Show {date.day % 2}"))
            texts += sentences
    workspace.corpus.add(transcripts)
    for name, miss_rate in ("hard", 0.5), ("exact", 0):
        labels = ["neutral" if random.Random(text).random() < miss_rate else get_true_label(text) for text in texts]
        scores = {stance: [float(label == stance) for label in labels] for stance in STANCES}
        ImportedScoreStore.open(workspace.root, name).add(pl.DataFrame({"text": texts, "hypothesis": CLAIM} | scores))


def open_scorer(workspace, name="hard"):
    """Both scorers give 0 or 1. "hard" calls half of the sentences neutral, whatever they say."""
    return ImportedScorer.from_store(ImportedScoreStore.open(workspace.root, name))


def analyse_known_study(workspace, scorer_name="hard"):
    result = read_result(workspace, estimate_with_scorer(workspace, open_scorer(workspace, scorer_name)))
    write_report(workspace, result, [])
    return result


def get_true_label(text):
    return next(stance for stance, verb in VERBS.items() if verb == text.split()[2])


def answer_open_items(workspace, labeller="ann"):
    """Return the number of items answered."""
    pairs = list_open_items(workspace).select("text", "hypothesis").rows()
    workspace.labels.add(Label(text, hypothesis, get_true_label(text), labeller) for text, hypothesis in pairs)
    return len(pairs)


def _generate_words(rng):
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(5))
