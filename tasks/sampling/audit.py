"""The state of the audit: which cells its labels cover, and what the others still need. It uses no scores."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from mediastance.core.records import STANCES
from mediastance.core.schemas import CELL_KEY, SENTENCE_KEY, STRATUM_KEY
from mediastance.core.storage.labels import SKIP, LabelStore
from mediastance.core.text import make_text_key_column
from mediastance.tasks.sampling.design import AuditDesign

MIN_LABEL_COUNT = 10
# Leaves room for skipped sentences.
MIN_DRAW_COUNT = MIN_LABEL_COUNT + 2
MAX_PENDING_SHARE = 0.1
# In a small sample, one or two sentences exceed MAX_PENDING_SHARE.
TOLERATED_PENDING_COUNT = 2
MAX_MISSING_SHARE = 1 / 3

AUDIT_STATES = pl.Enum(["settled", "disputed", "open", "skipped", "undrawn"])
"""From the most informative to the least. An `undrawn` sentence is in the sample, but no round has listed it yet."""
VOTE_COLUMNS = [f"audit_{stance}" for stance in STANCES]
"""A label as shares that add up to 1. A disputed label is divided between its labellers' answers."""
NOT_DRAWN = "no audit has been drawn"

IS_SAMPLED = pl.col("random_number") < pl.col("inclusion_probability")
IS_LABELLED = pl.col("audit_state").is_in(["settled", "disputed"]).fill_null(False)


@dataclass(frozen=True)
class Audit:
    """Both frames have rows for the canonical claims only."""

    sample: pl.DataFrame
    """Every sentence, with `inclusion_probability`, `audit_state`, `audit_label` and VOTE_COLUMNS.

    A cell has the latest design whose labels are complete, so a round that is being labelled voids nothing.
    `is_audited` marks the sentences that a corrected ratio describes.
    """
    strata: pl.DataFrame
    """Each stratum's `audit_problem` and `audited_through`, and the counts of its latest design."""


def assess_audit(store: LabelStore, design: AuditDesign) -> Audit:
    labels = read_audit_labels(store)
    parts = [_assess_claim(design, labels, claim) for claim in design.study.canonical_claims]
    return Audit(pl.concat(part.sample for part in parts), pl.concat(part.strata for part in parts))


def read_audit_labels(store: LabelStore) -> pl.DataFrame:
    """Return the items that an audit round drew, with people's answers as they now stand."""
    drawn = store.read_draws().filter(strategy="audit").select("item")
    opinions = store.read_answers().filter(~pl.col("model_labelled"), ~pl.col("adjudication"), pl.col("label") != SKIP)
    votes = opinions.group_by("item").agg((pl.col("label") == stance).mean().alias(stance) for stance in STANCES)
    return (
        store.read_items()
        .join(drawn, on="item", how="semi")
        .join(votes, on="item", how="left", maintain_order="left")
        .select(
            "item",
            "hypothesis",
            *(
                pl.when(state="disputed")
                .then(stance)
                .otherwise((pl.col("label") == stance).cast(pl.Float64))
                .alias(name)
                for stance, name in zip(STANCES, VOTE_COLUMNS, strict=True)
            ),
            text_key=make_text_key_column(),
            audit_state=pl.col("state").cast(AUDIT_STATES),
            audit_label="label",
        )
    )


def attach_audit_labels(sentences: pl.DataFrame, labels: pl.DataFrame, hypotheses: list[str]) -> pl.DataFrame:
    """Give the sampled `sentences` their label under any of the equivalent `hypotheses`. The others get nulls."""
    best = (
        labels.filter(pl.col("hypothesis").is_in(hypotheses))
        .sort("audit_state", "item")
        .unique("text_key", keep="first")
        .drop("hypothesis")
    )
    sampled = (
        sentences.filter(IS_SAMPLED)
        .select(*SENTENCE_KEY, text_key=make_text_key_column())
        .join(best, on="text_key", how="left")
        .with_columns(pl.col("audit_state").fill_null("undrawn"))
    )
    return sentences.join(sampled.drop("text_key"), on=SENTENCE_KEY, how="left", maintain_order="left")


def summarise_coverage(sample: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """Count the audit in each group, and give the `audit_problem` that prevents its correction, or an empty string.

    `missing_share` is the share of the group that unlabelled draws stand for, or that no threshold covers.
    """
    state, probability = pl.col("audit_state"), pl.col("inclusion_probability")
    uncovered_share = (probability == 0).mean()

    def compute_share(*states: str) -> pl.Expr:
        weights = 1 / probability
        share = weights.filter(state.is_in(states)).sum() / weights.filter(state.is_not_null()).sum()
        return uncovered_share + (1 - uncovered_share) * share.fill_nan(0)

    counts = sample.group_by(by, maintain_order=True).agg(
        sentences=pl.len().cast(pl.Int64),
        audit_labels=IS_LABELLED.sum().cast(pl.Int64),
        uncovered=(probability == 0).sum().cast(pl.Int64),
        **{name: (state == name).sum().cast(pl.Int64) for name in ("disputed", "open", "skipped", "undrawn")},
        pending_share=compute_share("open", "undrawn"),
        missing_share=compute_share("open", "undrawn", "skipped"),
    )
    sentences, uncovered, undrawn = pl.col("sentences"), pl.col("uncovered"), pl.col("undrawn")
    is_pending = (pl.col("pending_share") > MAX_PENDING_SHARE) & (
        (pl.col("open") + undrawn > TOLERATED_PENDING_COUNT) | (uncovered > MAX_PENDING_SHARE * sentences)
    )
    # A cell below the minimum is drawn whole, and may lose one sentence to a skip.
    is_small = pl.col("audit_labels") < (sentences - 1).clip(1, MIN_LABEL_COUNT)
    is_incomplete = pl.col("missing_share") > MAX_MISSING_SHARE
    problems = {
        NOT_DRAWN: uncovered == sentences,
        "new sentences need a top-up": (is_pending | is_incomplete) & (uncovered + undrawn > 0),
        "drawn sentences await a label": (is_pending | is_incomplete | is_small) & (pl.col("open") > 0),
        f"there are fewer than {MIN_LABEL_COUNT} audit labels": is_small,
        "over a third of the audit was skipped": is_incomplete,
    }
    first_problem = pl.coalesce(*(pl.when(holds).then(pl.lit(text)) for text, holds in problems.items()), pl.lit(""))
    return counts.with_columns(audit_problem=first_problem)


def _assess_claim(design: AuditDesign, labels: pl.DataFrame, claim: str) -> Audit:
    hypotheses = design.study.get_equivalent_texts(claim)
    history = [
        attach_audit_labels(sentences, labels, hypotheses).drop("text")
        for sentences in reversed(design.trace_probabilities(claim))
    ]
    strata = summarise_coverage(history[0], CELL_KEY)
    remaining, parts = strata.select(CELL_KEY), []
    for candidate in _iter_candidates(history[:-1]):
        candidate = candidate.join(remaining, on=CELL_KEY, how="semi")
        covered = summarise_coverage(candidate.filter("is_audited"), CELL_KEY).filter(audit_problem="")
        parts.append(candidate.join(covered, on=CELL_KEY, how="semi"))
        remaining = remaining.join(covered, on=CELL_KEY, how="anti")
    parts.append(history[0].with_columns(is_audited=False).join(remaining, on=CELL_KEY, how="semi"))
    sample = pl.concat(parts).with_columns(hypothesis=pl.lit(claim))

    is_audited = pl.col("is_audited")
    extents = sample.group_by(CELL_KEY).agg(
        is_whole=is_audited.all(),
        audited_through=pl.when(~is_audited.all()).then(pl.col("date").filter(is_audited).max()),
    )
    strata = strata.join(extents, on=CELL_KEY, maintain_order="left").with_columns(
        hypothesis=pl.lit(claim),
        audit_problem=pl.when("is_whole").then(pl.lit("")).otherwise("audit_problem"),
        top_up=pl.col("undrawn") + _count_missing_draws(),
    )
    columns = *STRATUM_KEY, *SENTENCE_KEY, "inclusion_probability", "is_audited", "item", "audit_state", "audit_label"
    return Audit(sample.select(*columns, *VOTE_COLUMNS), strata.drop("is_whole", "pending_share", "missing_share"))


def _iter_candidates(history: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Yield the designs in order of preference: for whole cells, then for cells up to their last audited date."""
    for sample in history:
        yield sample.with_columns(is_audited=True)
    last_date = pl.col("last_air_date").max().over(CELL_KEY)
    for sample in history:
        yield sample.with_columns(is_audited=(pl.col("date") <= last_date).fill_null(False))


def _count_missing_draws() -> pl.Expr:
    """The draws beyond the present thresholds that give a cell its minimum, and its uncovered dates an equal rate."""
    usable = pl.col("audit_labels") + pl.col("open") + pl.col("undrawn")
    sampled, uncovered = usable + pl.col("skipped"), pl.col("uncovered")
    for_minimum = pl.when(usable < MIN_LABEL_COUNT).then(MIN_DRAW_COUNT - usable).otherwise(0)
    for_dates = (uncovered * sampled / (pl.col("sentences") - uncovered).clip(1)).ceil().cast(pl.Int64)
    return pl.min_horizontal(pl.max_horizontal(for_minimum, for_dates), pl.col("sentences") - sampled)
