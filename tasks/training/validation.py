"""A scorer's quality on validation labels."""

from typing import NamedTuple

import polars as pl

from mediastance.core.records import STANCES
from mediastance.core.schemas import PAIR_KEY
from mediastance.core.workspace import Workspace
from mediastance.tasks.scoring.score import score_pairs
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.training.metrics import compute_macro_f1

MIN_PROBABILITY = 1e-4


class ValidationScores(NamedTuple):
    label_count: int
    macro_f1: float
    log_loss: float


def validate_scorer(labels: pl.DataFrame, scorer: ScorerSpec, workspace: Workspace) -> ValidationScores:
    if labels.is_empty():
        return ValidationScores(0, 0.0, 0.0)
    scored = score_pairs(labels.select(*PAIR_KEY, expected="label"), scorer, workspace.scores)
    probability = pl.coalesce(pl.when(pl.col("expected") == stance).then(stance) for stance in STANCES)
    log_loss = scored.select(-probability.clip(MIN_PROBABILITY).log().mean()).item()
    return ValidationScores(
        len(labels), compute_macro_f1(scored["expected"].to_list(), scored["label"].to_list()), log_loss
    )
