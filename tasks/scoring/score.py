"""Score pairs of premise and hypothesis, each only once for each scorer."""

import threading
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.runtime.executors import Executor, InlineExecutor
from mediastance.core.runtime.progress import track_progress
from mediastance.core.schemas import PAIR_KEY
from mediastance.models import LABELS, Pair
from mediastance.tasks.scoring.scorers import ImportedScorer, ScorerSpec
lazy from mediastance.models.device import select_device_kind

# An interruption loses at most one shard: under a minute of the large model.
SHARD_PAIRS = {"cpu": 512, "cuda": 32768}
# A cascade's shards are larger by this factor, so that the pairs that it defers still fill the batches.
CASCADE_SHARD_FACTOR = 4

_model_lock = threading.Lock()


def make_pairs(sentences: pl.DataFrame, hypotheses: list[str]) -> pl.DataFrame:
    return sentences.join(
        pl.DataFrame({"hypothesis": hypotheses}, schema={"hypothesis": pl.String}),
        how="cross",
        maintain_order="left_right",
    )


def select_unscored(scored: pl.DataFrame) -> pl.DataFrame:
    """Sorted by length, so that a shard holds long runs of equally long pairs, which are scored fastest."""
    unscored = scored.filter(pl.col("label").is_null()).select(PAIR_KEY).unique()
    return unscored.sort(pl.col("text").str.len_bytes(), *PAIR_KEY)


def score_pairs(
    pairs: pl.DataFrame, scorer: ScorerSpec, directory: Path, executor: Executor | None = None
) -> pl.DataFrame:
    """Return `pairs` in order, with a `label` and three probabilities. Each shard is saved under `directory`."""
    store = scorer.open_store(directory)
    scored = store.attach_scores(pairs)
    unscored = select_unscored(scored)
    if unscored.is_empty():
        return scored
    if isinstance(scorer, ImportedScorer):
        text, hypothesis = unscored.row(-1)
        raise UserError(
            f"Scorer '{scorer.title}' has no prediction for {len(unscored):,} pairs, such as '{text[:60]}' under "
            f"'{hypothesis}'; score the rows of `mediastance export sentences`, and import them under the same name"
        )
    total_count = pairs.n_unique(PAIR_KEY)
    with track_progress("Scoring") as on_progress:
        done_count = total_count - len(unscored)
        on_progress(done_count, total_count)
        for shard in _score_shards(unscored, scorer, executor or InlineExecutor()):
            store.add(shard)
            done_count += len(shard)
            on_progress(done_count, total_count)
    return store.attach_scores(pairs)


def find_device_kind(executor: Executor | None = None) -> str:
    """Return the kind of device on which `executor` scores."""
    [kind] = (executor or InlineExecutor()).map(_select_local_device_kind, [()])
    return kind


def _select_local_device_kind() -> str:
    # A wrapper, so that the parent process need not import torch to send the function to a worker.
    return select_device_kind()


def _score_shards(pairs: pl.DataFrame, scorer: ScorerSpec, executor: Executor) -> Iterator[pl.DataFrame]:
    shard_size = SHARD_PAIRS[find_device_kind(executor)] * (CASCADE_SHARD_FACTOR if scorer.student else 1)
    shards = list(pairs.iter_slices(shard_size))
    jobs = ((scorer, shard.rows()) for shard in shards)
    for shard, scores in zip(shards, executor.map(_score_shard, jobs), strict=True):
        yield shard.hstack(scores)


def _score_shard(scorer: ScorerSpec, pairs: list[Pair]) -> pl.DataFrame:
    # A Dask worker may have several threads, but has one copy of the model.
    with _model_lock:
        return pl.from_numpy(scorer.load_model().score_pairs(pairs), LABELS, orient="row")
