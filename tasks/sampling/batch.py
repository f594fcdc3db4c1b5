"""From a corpus of any size to one training batch: a bounded pool, a strategy's ranking, and a balanced selection."""

from collections import Counter, deque
from collections.abc import Callable

import polars as pl

from mediastance.core.near_duplicates import NearDuplicateIndex, flag_near_duplicates
from mediastance.core.schemas import CELL_KEY, SENTENCE_KEY, STRATUM_KEY
from mediastance.core.shuffling import shuffle_rows
from mediastance.core.storage.labels import assign_split
from mediastance.core.study import Study
from mediastance.core.text import make_text_key, make_text_key_column
from mediastance.tasks.sampling.strategies import STRATEGIES
from mediastance.tasks.scoring.score import make_pairs

# About three minutes of the large model on two cores.
POOL_PAIRS = 6000
POOL_SENTENCES_PER_LABEL = 3
# Fills a batch for which a strategy has too few candidates.
FALLBACK_STRATEGY = "margin"

type PairScoreFunction = Callable[[pl.DataFrame], pl.DataFrame]


def draw_batch(
    keyword_sentences: pl.DataFrame,
    study: Study,
    name: str,
    size: int,
    excluded_texts: list[str],
    score: PairScoreFunction,
    seed: int,
    pool_pairs: int = POOL_PAIRS,
) -> pl.DataFrame:
    """Return up to `size` pairs, none of them a near-duplicate of another or of one of `excluded_texts`."""
    strategy = STRATEGIES[name]
    negations = [claim.negation for claim in study.hypotheses if claim.negation and strategy.needs_negations]
    hypotheses = [*study.claims, *negations]
    pool_size = max(pool_pairs // len(hypotheses), POOL_SENTENCES_PER_LABEL * size)
    pool = _sample_pool(keyword_sentences, pool_size, excluded_texts, seed)
    if strategy.needs_scores:
        # Validation labels represent the corpus, so only random draws may add to them.
        pool = pool.filter(pl.Series([assign_split(text) == "train" for text in pool["text"]], dtype=pl.Boolean))
    pairs = score(make_pairs(pool, hypotheses)) if strategy.needs_scores else make_pairs(pool, hypotheses)

    batch = BalancedBatch(size)
    batch.fill(strategy.rank(pairs, study), name)
    if strategy.needs_scores:
        claim_pairs = pairs.filter(pl.col("hypothesis").is_in(study.claims))
        batch.fill(STRATEGIES[FALLBACK_STRATEGY].rank(claim_pairs, study), FALLBACK_STRATEGY)
    schema = dict(keyword_sentences.schema) | {"hypothesis": pl.String, "strategy": pl.String}
    return pl.DataFrame(batch.rows, schema=schema).with_columns(probability=None)


def _sample_pool(keyword_sentences: pl.DataFrame, size: int, excluded_texts: list[str], seed: int) -> pl.DataFrame:
    """Return equally many sentences from every cell that has enough, in random order."""
    excluded_keys = pl.Series([make_text_key(text) for text in excluded_texts], dtype=pl.String).implode()
    candidates = shuffle_rows(keyword_sentences, [*SENTENCE_KEY, "text"], seed).filter(
        make_text_key_column().is_first_distinct(), ~make_text_key_column().is_in(excluded_keys)
    )
    pool = candidates.sort(pl.int_range(pl.len()).over(CELL_KEY), maintain_order=True).head(size)
    return pool.filter(~flag_near_duplicates(pool["text"].to_list(), excluded_texts))


class BalancedBatch:
    """A batch that is balanced over cells, hypotheses and kinds. An exhausted stratum's share goes to the others."""

    def __init__(self, size: int) -> None:
        self.rows: list[dict[str, object]] = []
        self._size = size
        self._counts: Counter[object] = Counter()
        self._texts = NearDuplicateIndex()

    def fill(self, ranked: pl.DataFrame, strategy: str) -> None:
        ordered = ranked.sort("priority", descending=True, maintain_order=True)
        strata = ordered.partition_by(*STRATUM_KEY, "kind", as_dict=True)
        queues = {key: deque(rows.to_dicts()) for key, rows in strata.items()}
        while queues and len(self.rows) < self._size:
            key = min(queues, key=lambda key: [self._counts[margin] for margin in _list_margins(key)])
            row = queues[key].popleft()
            if self._texts.add_if_distinct(row["text"]):
                self.rows.append(row | {"strategy": strategy})
                self._counts.update(_list_margins(key))
            if not queues[key]:
                del queues[key]


def _list_margins(key: tuple[object, ...]) -> list[object]:
    """Return the groups of a stratum whose counts are balanced, most important first."""
    source, network, period, hypothesis, kind = key
    return [
        (source, network, period),
        ("network", network),
        ("period", period),
        key,
        ("kind", kind),
        ("hypothesis", hypothesis),
    ]
