"""The audit's design: priority sampling on each sentence's permanent random number (after Zrnic and Candès, 2024).

A sentence is in the sample if its `random_number` is below its inclusion probability, which is the largest product of
its weight and a threshold that covers it. Thresholds belong to a feed and a date range, and weights to sentences, so
neither depends on the study's periods, selection or scorer.
"""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from mediastance.core.schemas import FEED_KEY, STRATUM_KEY
from mediastance.core.storage.audit_design import Threshold, read_frozen_weights, read_thresholds
from mediastance.core.storage.labels import LabelStore
from mediastance.core.study import Study
from mediastance.tasks.slicing.random_keys import assign_random_keys
from mediastance.tasks.training.metrics import FloatArray

# The lower bound keeps a confident error from dominating an estimate.
STANCE_SCORE_RANGE = 0.05, 0.5
# Entailment is the headline, and NLI models call much of what is unrelated a contradiction. So contradiction scores
# are scaled down until their sum is at most this share of the entailment scores' sum.
MAX_CONTRADICTION_MASS = 0.5
# Keeps rounding from moving the sentence that defines a threshold to its other side.
RELATIVE_MARGIN = 1e-9
RANDOM_HEX_DIGITS = 13


@dataclass(frozen=True)
class AuditDesign:
    study: Study
    sentences: pl.DataFrame
    """The keyword sentences in the study's periods, each with its `random_number`."""
    thresholds: dict[int, list[Threshold]]
    """By round number."""
    weights: pl.DataFrame

    @classmethod
    def load(cls, store: LabelStore, study: Study, keyword_sentences: pl.DataFrame) -> Self:
        digits = assign_random_keys(keyword_sentences)["random_key"].str.head(RANDOM_HEX_DIGITS)
        sentences = keyword_sentences.with_columns(
            random_number=(digits.str.to_integer(base=16) + 0.5) / 16**RANDOM_HEX_DIGITS
        )
        thresholds = _recover_simple_random_thresholds(store, study, sentences) | read_thresholds(store)
        return cls(study, sentences, thresholds, read_frozen_weights(store))

    def trace_probabilities(self, claim: str) -> list[pl.DataFrame]:
        """Return `sentences` before the first round and after each that raised a threshold for `claim`.

        Each frame adds `inclusion_probability`, and the `last_air_date` of the thresholds that cover the sentence.
        """
        texts = self.study.get_equivalent_texts(claim)
        frames = [self.sentences.with_columns(inclusion_probability=0.0, last_air_date=pl.lit(None, pl.Date))]
        for number, thresholds in sorted(self.thresholds.items()):
            for text in texts:
                if selected := [threshold for threshold in thresholds if threshold.hypothesis == text]:
                    frames.append(_apply_thresholds(frames[-1], selected, self.get_weights(text, number)))
        return frames

    def get_weights(self, hypothesis: str, last_round: int | None = None) -> pl.Series:
        """Return each sentence's frozen weight, or null if it had none by `last_round`."""
        frozen = self.weights.filter(hypothesis=hypothesis).unique("random_number", keep="first")
        if last_round is not None:
            frozen = frozen.filter(pl.col("round") <= last_round)
        return self.sentences.select("random_number").join(frozen, "random_number", "left", maintain_order="left")[
            "weight"
        ]


def compute_weights(entailment: FloatArray, contradiction: FloatArray) -> FloatArray:
    """Return sampling weights that grow with the score of either stance, for all sentences of one claim."""
    scale = min(1.0, MAX_CONTRADICTION_MASS * entailment.sum() / max(contradiction.sum(), 1e-9))
    return np.sqrt(np.clip(entailment + scale * contradiction, *STANCE_SCORE_RANGE))


def find_threshold(random_numbers: FloatArray, weights: FloatArray, count: int) -> float:
    """Return the largest threshold that samples `count` of these sentences."""
    if count >= len(weights):
        return (1 + RELATIVE_MARGIN) / float(weights.min())
    return float(np.partition(random_numbers / weights, count)[count]) * (1 - RELATIVE_MARGIN)


def _apply_thresholds(sentences: pl.DataFrame, thresholds: list[Threshold], weights: pl.Series) -> pl.DataFrame:
    probabilities, dates = [pl.col("inclusion_probability")], [pl.col("last_air_date")]
    for threshold in thresholds:
        covered = pl.when(
            pl.col("date").is_between(threshold.start, threshold.end),
            source=threshold.source,
            network=threshold.network,
        )
        probabilities.append(covered.then(threshold.value * pl.col("weight").fill_null(threshold.default_weight)))
        dates.append(covered.then(pl.lit(threshold.last_air_date)))
    return (
        sentences.with_columns(weight=weights)
        .with_columns(
            inclusion_probability=pl.max_horizontal(probabilities).clip(0, 1), last_air_date=pl.max_horizontal(dates)
        )
        .drop("weight")
    )


def _recover_simple_random_thresholds(
    store: LabelStore, study: Study, sentences: pl.DataFrame
) -> dict[int, list[Threshold]]:
    """Release 0.1.0 drew each cell's lowest random numbers, which is this design with equal weights."""
    rounds = store.read_rounds().filter(strategy="audit", design="")
    if rounds.is_empty():
        return {}
    # Positions change with the cleaning rules, so draws are matched by text.
    located = sentences.group_by("transcript", "text").agg(pl.col("random_number", "date").min())
    strata = (
        store.read_draws()
        .select("round", "item", *FEED_KEY, "period", "transcript", "probability")
        .join(rounds, on="round", how="semi")
        .join(store.read_items().select("item", "text", "hypothesis"), on="item")
        .join(located, on=["transcript", "text"])
        .group_by("round", *STRATUM_KEY)
        .agg(
            start=pl.col("date").min(),
            end=pl.col("date").max(),
            value=pl.when(pl.col("probability").min() >= 1).then(1.0).otherwise(pl.col("random_number").max()),
        )
        .with_columns(pl.col("value") * (1 + RELATIVE_MARGIN), last_air_date="end")
    )
    thresholds: dict[int, list[Threshold]] = {}
    for (number, *_), rows in strata.partition_by("round", "hypothesis", *FEED_KEY, as_dict=True).items():
        spans = [Threshold.model_validate(row) for row in rows.iter_rows(named=True)]
        thresholds.setdefault(number, []).extend([*spans, *_extend_to_periods(spans, study)])
    return thresholds


def _extend_to_periods(spans: list[Threshold], study: Study) -> Iterator[Threshold]:
    """Those rounds stored no dates, so a period's days outside the spans of its draws get their lowest threshold."""
    for period in study.periods:
        if inside := [span for span in spans if span.start <= period.end and period.start <= span.end]:
            last_air_date: dt.date = max(span.end for span in inside)
            lowest = min(inside, key=lambda span: span.value)
            yield lowest.model_copy(update={"start": period.start, "end": period.end, "last_air_date": last_air_date})
