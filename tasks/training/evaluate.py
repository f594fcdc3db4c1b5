"""The paper's Table 4: the base model beside the tuned one, on labels that neither has seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.near_duplicates import flag_near_duplicates
from mediastance.core.records import make_network_key
from mediastance.core.schemas import PAIR_KEY
from mediastance.core.storage.labels import SKIP, resolve_labels
from mediastance.core.text import make_text_key
from mediastance.core.workspace import Workspace
from mediastance.models.general import flag_training_sentences
from mediastance.tasks.labelling.import_labels import read_labels
from mediastance.tasks.scoring.resolve import ScorerRequest, require_scorer
from mediastance.tasks.scoring.score import score_pairs
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.training.metrics import (
    METRICS,
    bootstrap_metrics,
    compute_confusion_matrices,
    compute_ratio_error,
)


@dataclass(frozen=True)
class Evaluation:
    scorer: ScorerSpec
    row_count: int
    excluded_count: int
    """Rows that the model was trained or validated on, and their near-duplicates."""
    scores: pl.DataFrame
    """`metric,model,value,low,high`, where the model is `base`, `general` or `tuned`."""


def evaluate_model(workspace: Workspace, path: Path, only_test: bool = False) -> Evaluation:
    labels, scorer = (
        _read_evaluation_labels(workspace, path, only_test),
        require_scorer(workspace, ScorerRequest(exact=True)),
    )
    scorers = {"base": require_scorer(workspace, ScorerRequest(zero_shot=True))}
    texts = labels["text"].to_list()
    is_seen = flag_training_sentences(scorer.location, texts)
    if scorer.card:
        scorers["tuned"] = scorer
        is_seen |= flag_near_duplicates(texts, workspace.models.read_training_labels(scorer.card)["text"].to_list())
    else:
        scorers["general"] = scorer
    unseen = labels.filter(~is_seen)
    if unseen.is_empty():
        raise UserError(f"{path} has no labelled row that the model was not trained on; give some the split 'test'")
    rows = [
        (metric, name, *values)
        for name, compared in scorers.items()
        for metric, *values in _compute_metrics(score_pairs(unseen, compared, workspace.scores))
    ]
    scores = pl.DataFrame(rows, schema=["metric", "model", "value", "low", "high"], orient="row").fill_nan(None)
    return Evaluation(scorer, len(unseen), len(labels) - len(unseen), scores)


def _compute_metrics(scored: pl.DataFrame) -> Iterator[tuple[str, float, float, float]]:
    groups = [(scored, METRICS)]
    for (network,), rows in (
        scored.filter(pl.col("network") != "").sort("network").group_by("network", maintain_order=True)
    ):
        groups.append((rows, {f"error in the ratio, {network}": compute_ratio_error}))
    for rows, metrics in groups:
        counts = compute_confusion_matrices(
            rows["expected"].to_list(), rows["label"].to_list(), rows["cluster"].to_list()
        )
        yield from bootstrap_metrics(counts, metrics)


def _read_evaluation_labels(workspace: Workspace, path: Path, only_test: bool) -> pl.DataFrame:
    table, labels = read_labels(path, workspace.study)
    table.require_all()
    answers = pl.DataFrame(
        label._asdict()
        | {
            "network": make_network_key(row["network"]) if make_text_key(row["network"]) else "",
            "cluster": row["transcript"] or label.text,
        }
        for row, label in labels
        if label.role == "test" or not only_test
    )
    if answers.is_empty():
        raise UserError(f"{path} has no labelled {'test rows' if only_test else 'rows'}")
    origins = answers.unique(PAIR_KEY, keep="first").select(*PAIR_KEY, "network", "cluster")
    return (
        resolve_labels(answers, PAIR_KEY)
        .filter(pl.col("label") != SKIP)
        .join(origins, on=PAIR_KEY, maintain_order="left")
        .rename({"label": "expected"})
    )
