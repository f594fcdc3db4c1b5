"""The sampling strategies. Each ranks candidates; a batch then takes the best of every stratum."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from mediastance.core.records import STANCES
from mediastance.core.schemas import SENTENCE_KEY
from mediastance.core.study import Study

_SORTED_SCORES = pl.concat_list(STANCES).list.sort(descending=True)
CERTAINTY = _SORTED_SCORES.list.get(0)
MARGIN = CERTAINTY - _SORTED_SCORES.list.get(1)


@dataclass(frozen=True)
class Strategy:
    rank: Callable[[pl.DataFrame, Study], pl.DataFrame]
    """Takes pairs in random order. Keeps the candidates, with a `priority`, and a `kind` to balance the batch over."""
    needs_scores: bool = True
    needs_negations: bool = False


def _rank_randomly(pairs: pl.DataFrame, study: Study) -> pl.DataFrame:
    return pairs.with_columns(priority=0.0, kind=pl.lit(""))


def _rank_by_certainty(pairs: pl.DataFrame, study: Study) -> pl.DataFrame:
    """The most confident entailments and contradictions, where an error shows a blind spot (Sindhwani et al., 2009)."""
    return pairs.filter(pl.col("label") != "neutral").with_columns(priority=CERTAINTY, kind="label")


def _rank_by_margin(pairs: pl.DataFrame, study: Study) -> pl.DataFrame:
    """The smallest margins between the two likeliest labels (Scheffer et al., 2001)."""
    return pairs.with_columns(priority=-MARGIN, kind=pl.lit(""))


def _rank_by_minority(pairs: pl.DataFrame, study: Study) -> pl.DataFrame:
    """Likely but uncertain entailments and contradictions, which enlarge the rare classes and are informative."""
    return pl.concat(
        pairs.with_columns(priority=-(pl.col(stance) - 0.6).abs().cast(pl.Float64), kind=pl.lit(stance))
        for stance in ("entailment", "contradiction")
    )


def _rank_by_inconsistency(pairs: pl.DataFrame, study: Study) -> pl.DataFrame:
    """Equivalent hypotheses get different labels, or one and its negation get the same label that is not neutral."""
    links = [(claim.text, claim.negation, "negation") for claim in study.hypotheses if claim.negation]
    links += [
        (text, other.text, "equivalent")
        for text in study.claims
        for other in study.get_equivalents(text)
        if other.text != text
    ]
    partners = pl.DataFrame(links, schema=dict.fromkeys(["hypothesis", "partner", "kind"], pl.String), orient="row")
    partner_labels = pairs.select(*SENTENCE_KEY, partner="hypothesis", partner_label="label")
    is_same = pl.col("label") == pl.col("partner_label")
    return (
        pairs.join(partners, on="hypothesis", maintain_order="left")
        .join(partner_labels, on=[*SENTENCE_KEY, "partner"], maintain_order="left")
        .filter(
            pl.when(pl.col("kind") == "equivalent").then(~is_same).otherwise(is_same & (pl.col("label") != "neutral"))
        )
        .with_columns(priority=0.0)
    )


STRATEGIES = {
    "random": Strategy(_rank_randomly, needs_scores=False),
    "certainty": Strategy(_rank_by_certainty),
    "inconsistency": Strategy(_rank_by_inconsistency, needs_negations=True),
    "margin": Strategy(_rank_by_margin),
    "minority": Strategy(_rank_by_minority),
}
