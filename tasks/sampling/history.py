"""The history of labelling: labels by round and class, and the learning curve."""

import polars as pl

from mediastance.core.near_duplicates import flag_near_duplicates
from mediastance.core.records import STANCES
from mediastance.core.schemas import PAIR_KEY
from mediastance.core.workspace import Workspace
from mediastance.tasks.scoring.score import score_pairs
from mediastance.tasks.scoring.scorers import TunedScorer
from mediastance.tasks.training.metrics import METRICS, bootstrap_metrics, compute_confusion_matrices
from mediastance.tasks.training.training_set import TrainingSet


def count_labels_by_round(workspace: Workspace) -> pl.DataFrame:
    """An item counts in the round that first drew it."""
    store = workspace.labels
    items = store.read_draws().unique("item", keep="first").select("round", "item").join(store.read_items(), on="item")
    counts = items.group_by("round").agg(
        drawn=pl.len(),
        **{stance: (pl.col("label") == stance).sum() for stance in STANCES},
        **{state: (pl.col("state") == state).sum() for state in ("open", "skipped", "disputed")},
    )
    return (
        store.read_rounds().select("round", "strategy").join(counts, on="round", how="left").fill_null(0).sort("round")
    )


def compute_learning_curve(labels: TrainingSet) -> pl.DataFrame:
    """Score the models so far on the same validation labels. Test and audit labels may not steer labelling."""
    workspace, registry = labels.workspace, labels.workspace.models
    cards = [card for card in registry.list_cards() if card.setup == labels.setup]
    training_texts = [
        text for card in cards for text in registry.read_training_labels(card).filter(role="train")["text"].unique()
    ]
    held_out = labels.validation.filter(~flag_near_duplicates(labels.validation["text"].to_list(), training_texts))
    # Invented sentences would hide what real labels add.
    held_out = held_out.filter(~pl.col("starter"))
    rows = []
    for card in cards if len(held_out) else []:
        predicted = score_pairs(held_out.select(PAIR_KEY), TunedScorer.from_card(registry, card), workspace.scores)[
            "label"
        ]
        counts = compute_confusion_matrices(held_out["label"].to_list(), predicted.to_list())
        rows.append(
            (
                card.name,
                card.own_label_count,
                len(held_out),
                *bootstrap_metrics(counts, {"": METRICS["macro-F1"]})[0][1:],
            )
        )
    schema = {"model": pl.String, "labels": pl.Int64, "validation": pl.Int64} | dict.fromkeys(
        ["f1", "low", "high"], pl.Float64
    )
    return pl.DataFrame(rows, schema=schema, orient="row").fill_nan(None).sort("labels", maintain_order=True)
