"""Score the study's keyword sentences, and check a cascade against its full model."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from mediastance.core.runtime.executors import Executor
from mediastance.core.schemas import SCORE_SCHEMA, SENTENCE_KEY
from mediastance.core.storage.scores import join_scores
from mediastance.core.study import Study
from mediastance.core.workspace import Workspace
from mediastance.tasks.scoring.score import make_pairs, score_pairs
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.scoring.verification import select_verification_sample
from mediastance.tasks.slicing.periods import is_recent
from mediastance.tasks.slicing.selection import CorpusSelection

type ScoreFunction = Callable[[pl.DataFrame, ScorerSpec, Path, Executor | None], pl.DataFrame]


def build_study_pairs(study: Study, selection: CorpusSelection, model: ScorerSpec | None) -> pl.DataFrame:
    requested = selection.keyword_sentences.filter(pl.col("period").is_not_null() | is_recent(selection.as_of))
    return make_pairs(requested, model.select_claims(study.claims) if model else [])


def score_study(
    workspace: Workspace,
    selection: CorpusSelection,
    model: ScorerSpec | None,
    executor: Executor | None = None,
    get_scores: ScoreFunction = score_pairs,
) -> pl.DataFrame:
    """Return every pair with its scores. Those that verify a cascade also have the `full_label`."""
    pairs = build_study_pairs(workspace.study, selection, model)
    scored = (
        get_scores(pairs, model, workspace.scores, executor) if model else join_scores(pairs, SCORE_SCHEMA.to_frame())
    )
    if not (model and model.student):
        return scored.with_columns(full_label=pl.lit(None, pl.String))
    sample = pairs.join(select_verification_sample(selection.in_periods), on=SENTENCE_KEY, how="semi")
    full = get_scores(sample, model.full_scorer, workspace.scores, executor).select(
        *SENTENCE_KEY, "hypothesis", full_label="label"
    )
    return scored.join(full, on=[*SENTENCE_KEY, "hypothesis"], how="left", maintain_order="left")
