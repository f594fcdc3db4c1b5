"""Invented studies, and ways to run them."""

import datetime as dt
from functools import cache

from mediastance.app.demo.sample import generate_broadcasts
from mediastance.core.example import load_example_study
from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.clean import clean_corpus
from mediastance.tasks.estimation.estimate import estimate_study, read_result
from mediastance.tasks.estimation.planning import draw_audit_round
from mediastance.tasks.sampling.rounds import RoundPlan
from mediastance.tasks.scoring.score_study import score_study
from mediastance.tasks.slicing.selection import slice_corpus
from mediastance.tasks.training.train import train_model
from mediastance.tasks.training.training_set import build_training_set, load_starter_labels

PROTECT, SAFE = "Police protect us", "Police make us safe"


def create_workspace(directory, model):
    return edit_study(
        Workspace.create(directory, model), "[training]", "[training]\nstarter_labels = false\nepochs = 2"
    )


def edit_study(workspace, old, new):
    path = workspace.root / "study.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    return Workspace.open(workspace.root)


@cache
def load_invented_labels():
    return load_starter_labels(load_example_study())


def populate_workspace(workspace, labels=120, days=4):
    """Add labels, and `days` broadcasts of six keyword sentences for each network and period."""
    invented = load_invented_labels()
    workspace.labels.add(invented[:labels])
    dates = [period.start + dt.timedelta(9 * day) for period in workspace.study.periods for day in range(days)]
    workspace.corpus.add(generate_broadcasts(invented[500:], dates, "official"))
    return workspace


def clean_and_slice(workspace, executor=None):
    clean_corpus(workspace.corpus, executor)
    return slice_corpus(workspace)


def estimate_with_scorer(workspace, scorer):
    selection = clean_and_slice(workspace)
    return estimate_study(workspace, selection, scorer, score_study(workspace, selection, scorer))


def run_analysis(workspace):
    return read_result(workspace, estimate_with_scorer(workspace, train_model(build_training_set(workspace)).scorer))


def draw_audit(workspace, size=None, scorer=None, **options):
    """Draw as `labels next --strategy audit` does. Without a `scorer`, all sentences of a cell have equal weights."""
    return draw_audit_round(workspace, estimate_with_scorer(workspace, scorer), RoundPlan("audit", size, **options))
