"""Agreement between labellers, before adjudication."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import polars as pl

# Importing scikit-learn for its kappa would take longer than the rest of `status`.
lazy from pycm import ConfusionMatrix

from mediastance.core.records import STANCES
from mediastance.core.storage.label_log import SKIP, Item
from mediastance.core.storage.labels import LabelStore

AGREEMENT_SCHEMA = pl.Schema({"first": pl.String, "second": pl.String, "items": pl.Int64, "kappa": pl.Float64})


class Agreement(NamedTuple):
    first: str
    second: str
    item_count: int
    kappa: float | None
    """None if both labellers gave the same single label throughout."""


def compute_agreement(store: LabelStore, items: Iterable[int] | None = None) -> pl.DataFrame:
    """Return `compare_labellers` as a frame, for all items or for those whose numbers are in `items`."""
    log = store.read_log()
    selected = log.items.values() if items is None else [log.items[number] for number in set(items)]
    return pl.DataFrame(compare_labellers(selected, log.model_labellers), schema=AGREEMENT_SCHEMA, orient="row")


def compare_labellers(items: Iterable[Item], model_labellers: set[str]) -> list[Agreement]:
    """Return Cohen's kappa for each pair of people with an item in common, ignoring skips."""
    counts_by_pair: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    for item in items:
        if len(item.opinions) < 2:
            continue
        opinions = sorted(
            (name, label) for name, label in item.opinions if label != SKIP and name not in model_labellers
        )
        for (first, first_label), (second, second_label) in combinations(opinions, 2):
            counts_by_pair[first, second][first_label, second_label] += 1
    return [Agreement(*pair, counts.total(), _compute_kappa(counts)) for pair, counts in sorted(counts_by_pair.items())]


def _compute_kappa(counts: Counter[tuple[str, str]]) -> float | None:
    matrix = {row: {column: counts[row, column] for column in STANCES} for row in STANCES}
    kappa = ConfusionMatrix(matrix=matrix).Kappa
    # PyCM returns the string "None" for an undefined statistic.
    return kappa if isinstance(kappa, float) else None
