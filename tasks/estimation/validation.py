"""The scorer's precision, recall and F1 on the audit, weighted by the design so that they describe the corpus."""

import polars as pl

from mediastance.core.records import STANCES
from mediastance.core.storage.labels import SKIP, LabelStore
from mediastance.tasks.estimation.intervals import compute_exact_interval
from mediastance.tasks.labelling.agreement import compute_agreement
from mediastance.tasks.sampling.audit import IS_LABELLED

VALIDATION_KEY = ["source", "hypothesis", "network", "class"]


def compute_validation(audited: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each claim, network and class. A null `network` stands for all networks together."""
    labelled = audited.filter(IS_LABELLED)
    by_network = pl.concat([labelled.with_columns(network=pl.lit(None, pl.String)), labelled])
    rows = pl.concat(
        by_network.select(
            *VALIDATION_KEY[:-1],
            pl.lit(stance).alias("class"),
            weight=1 / pl.col("inclusion_probability"),
            predicted=(pl.col("label") == stance).cast(pl.Float64),
            actual=pl.col(f"audit_{stance}"),
        )
        for stance in STANCES
    )
    weight, predicted, actual = pl.col("weight"), pl.col("predicted"), pl.col("actual")
    true_positives = (weight * predicted * actual).sum()
    denominators = {"precision": predicted, "recall": actual}
    metrics = (
        rows.group_by(VALIDATION_KEY, maintain_order=True)
        .agg(
            audit_labels=pl.len().cast(pl.Int64),
            class_labels=actual.sum(),
            **{name: true_positives / (weight * count).sum() for name, count in denominators.items()},
            f1=2 * true_positives / (weight * (predicted + actual)).sum(),
            # Kish's effective sample sizes.
            **{
                f"{name}_size": (weight * count).sum() ** 2 / (weight**2 * count).sum()
                for name, count in denominators.items()
            },
        )
        .sort("hypothesis", "network", maintain_order=True)
    )
    for name in denominators:
        low, high = compute_exact_interval(metrics[name].to_numpy(), metrics[f"{name}_size"].to_numpy())
        limits = {f"{name}_low": low, f"{name}_high": high}
        metrics = metrics.drop(f"{name}_size").with_columns(
            pl.when(pl.col(name).is_not_nan()).then(pl.Series(values)).alias(column)
            for column, values in limits.items()
        )
    return metrics.fill_nan(None)


def summarise_labellers(store: LabelStore, items: list[int]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the number of `items` that each person answered, and the agreement of each pair of people on them."""
    answers = store.read_answers().filter(
        pl.col("item").is_in(items), ~pl.col("model_labelled"), pl.col("label") != SKIP
    )
    counts = answers.group_by("labeller").agg(items=pl.col("item").n_unique().cast(pl.Int64)).sort("labeller")
    return counts, compute_agreement(store, items)
