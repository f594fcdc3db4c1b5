"""A first look at claims on a small sample, to compare wordings and keywords before a full run."""

from dataclasses import dataclass
from itertools import combinations, permutations
from typing import NamedTuple

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.records import STANCES
from mediastance.core.schemas import FEED_KEY, SENTENCE_KEY
from mediastance.core.shuffling import shuffle_rows
from mediastance.core.text import make_text_key, normalise_whitespace
from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.clean import clean_corpus
from mediastance.tasks.scoring.resolve import ScorerRequest, find_general_scorer, require_scorer, resolve_scorer
from mediastance.tasks.scoring.score import make_pairs, score_pairs
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.slicing.selection import slice_corpus

EXAMPLE_COUNT = 2
# Below this share of sentences that take either side, a ratio is mostly the model's error.
MIN_RELEVANT_SHARE = 0.03
# Two wordings diverge if their entailment counts differ by at least this many sentences, and by this share.
MIN_COUNT_DIFFERENCE = 4
MIN_RELATIVE_DIFFERENCE = 1 / 3
# A claim without a second wording is compared with this one, on the sentences that come closest to entailing it.
REWORDING = "It is true that {}"
REWORDED_SENTENCE_COUNT = 30


class Divergence(NamedTuple):
    claim: str
    other_wording: str
    entailment_count: int
    other_entailment_count: int

    @property
    def is_large(self) -> bool:
        counts = self.entailment_count, self.other_entailment_count
        return max(counts) - min(counts) >= max(MIN_COUNT_DIFFERENCE, MIN_RELATIVE_DIFFERENCE * max(counts))


class ClaimPreview(NamedTuple):
    claim: str
    shares: pl.DataFrame
    """By source and network: the count of `sentences`, and the share with each label."""
    examples: dict[str, pl.DataFrame]
    """The clearest sentences under `entailment` and `contradiction`, and those under `doubtful`."""
    relevant_count: int
    is_rare: bool
    divergences: list[Divergence]


@dataclass(frozen=True)
class Preview:
    scorer: ScorerSpec
    sample_size: int
    keyword_sentence_count: int
    claims: list[ClaimPreview]


def preview_claims(workspace: Workspace, claims: list[str], sample_size: int) -> Preview:
    """Score an equal sample from each network. Without `claims`, preview the study's hypotheses."""
    study = workspace.study
    if not all(map(make_text_key, claims)):
        raise UserError('A claim is empty; write each in quotation marks, such as "Unions protect workers"')
    claims = (
        list(dict.fromkeys(study.normalise_hypothesis(normalise_whitespace(claim)) for claim in claims)) or study.claims
    )
    clean_corpus(workspace.corpus)
    sentences = slice_corpus(workspace).in_periods
    if sentences.is_empty():
        raise UserError("No sentence in the study's periods has a keyword; check `mediastance keywords`")
    feed_size = max(1, sample_size // sentences.n_unique(FEED_KEY))
    sample = shuffle_rows(sentences, SENTENCE_KEY).group_by(FEED_KEY, maintain_order=True).head(feed_size)
    scorer = _choose_scorer(workspace, claims)
    scored = score_pairs(make_pairs(sample, claims), scorer, workspace.scores)
    divergences = [item for item in _compare_wordings(workspace, scorer, scored, claims) if item.is_large]
    previews = [_summarise_claim(claim, scored.filter(hypothesis=claim), divergences) for claim in claims]
    return Preview(scorer, len(sample), len(sentences), previews)


def _choose_scorer(workspace: Workspace, claims: list[str]) -> ScorerSpec:
    current = resolve_scorer(workspace, ScorerRequest(exact=True))
    if current and current.select_claims(claims) == claims:
        return current
    return find_general_scorer(workspace) or require_scorer(workspace, ScorerRequest(zero_shot=True))


def _summarise_claim(claim: str, scored: pl.DataFrame, divergences: list[Divergence]) -> ClaimPreview:
    shares = scored.group_by(FEED_KEY).agg(
        sentences=pl.len(), **{stance: (pl.col("label") == stance).mean() for stance in STANCES}
    )
    distinct = scored.unique("text", keep="first", maintain_order=True)
    examples = {
        side: distinct.filter(label=side).sort(side, descending=True, maintain_order=True).head(EXAMPLE_COUNT)
        for side in ("entailment", "contradiction")
    }
    others = distinct.join(pl.concat(examples.values()), on="text", how="anti")
    examples["doubtful"] = others.sort(pl.max_horizontal(STANCES), maintain_order=True).head(EXAMPLE_COUNT)
    relevant_count = len(scored.filter(pl.col("label") != "neutral"))
    is_rare = relevant_count < MIN_RELEVANT_SHARE * len(scored)
    own_divergences = [item for item in divergences if item.claim == claim]
    return ClaimPreview(claim, shares.sort(FEED_KEY), examples, relevant_count, is_rare, own_divergences)


def _compare_wordings(
    workspace: Workspace, scorer: ScorerSpec, scored: pl.DataFrame, claims: list[str]
) -> list[Divergence]:
    """Claims are wordings of each other if the study says so, or if either entails the other."""

    def count_entailments(rows: pl.DataFrame) -> int:
        return len(rows.filter(label="entailment"))

    claim_pairs = pl.DataFrame(
        list(permutations(claims, 2)), {"text": pl.String, "hypothesis": pl.String}, orient="row"
    )
    entailing = (
        score_pairs(claim_pairs, scorer, workspace.scores)
        .filter(label="entailment")
        .select("text", "hypothesis")
        .rows()
    )
    counts = {claim: count_entailments(scored.filter(hypothesis=claim)) for claim in claims}
    divergences = []
    for first, second in combinations(claims, 2):
        if second in workspace.study.get_equivalent_texts(first) or {(first, second), (second, first)} & {*entailing}:
            divergences += [
                Divergence(first, second, counts[first], counts[second]),
                Divergence(second, first, counts[second], counts[first]),
            ]
    for claim in sorted(set(claims) - {item.claim for item in divergences}):
        closest = scored.filter(hypothesis=claim).sort("entailment", descending=True, maintain_order=True)
        closest, rewording = closest.head(REWORDED_SENTENCE_COUNT), REWORDING.format(claim)
        reworded = score_pairs(make_pairs(closest.select("text"), [rewording]), scorer, workspace.scores)
        change = count_entailments(reworded) - count_entailments(closest)
        divergences.append(Divergence(claim, rewording, counts[claim], counts[claim] + change))
    return divergences
