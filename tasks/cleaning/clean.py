"""Bring the corpus's sentences up to date with its transcripts and with the cleaning rules, on all cores."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import polars as pl

from mediastance.core.runtime.executors import Executor, InlineExecutor, ProcessExecutor
from mediastance.core.runtime.progress import track_progress
from mediastance.core.schemas import SENTENCE_SCHEMA
from mediastance.core.storage.corpus import Corpus, Partition
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.files import lock_path
from mediastance.tasks.cleaning.repeats import count_repeats, mark_repeats
from mediastance.tasks.cleaning.shard import CleaningLog, Shard, TranscriptRow, clean_shard
from mediastance.tasks.cleaning.versions import get_cleaning_fingerprint

TRANSCRIPTS_PER_SHARD = 32
MIN_PARALLEL_TRANSCRIPTS = 150
"""Below this count, starting the workers takes longer than the work."""


def clean_corpus(corpus: Corpus, executor: Executor | None = None) -> int:
    """Return how many transcripts needed cleaning. Without an `executor`, the work runs on this machine."""
    pending = _find_pending_transcripts(corpus)
    total_count = sum(map(len, pending.values()))
    if pending:
        executor = executor or (ProcessExecutor() if total_count >= MIN_PARALLEL_TRANSCRIPTS else InlineExecutor())
        with track_progress("Cleaning transcripts") as on_progress:
            completed_count = 0
            on_progress(completed_count, total_count)
            shards = executor.map(clean_shard, _iter_shard_arguments(corpus, pending))
            for key, partition_shards in groupby(shards, key=lambda shard: shard.partition):
                partition = Partition(*key)
                _commit_shards(corpus, partition, list(partition_shards))
                completed_count += len(pending[partition])
                on_progress(completed_count, total_count)
    mark_repeats(corpus)
    return total_count


def count_dropped(corpus: Corpus) -> Counter[str]:
    """Count what cleaning dropped or repaired in the whole corpus, by reason."""
    counts: Counter[str] = Counter()
    for partition in corpus.list_partitions():
        for _, transcript_counts in _read_log(corpus, partition).values():
            counts.update(transcript_counts)
        counts.update({f"sentence in {reason}": count for reason, count in count_repeats(corpus, partition).items()})
    return counts


def _compute_fingerprint(digests: dict[str, str]) -> str:
    return compute_digest(get_cleaning_fingerprint(), digests)


def _read_digests(corpus: Corpus, partition: Partition) -> dict[str, str]:
    return dict(corpus.read("transcripts", partition, ["transcript", "digest"]).iter_rows())


def _read_log(corpus: Corpus, partition: Partition) -> CleaningLog:
    metadata = corpus.read_metadata("sentences", partition)
    return json.loads(metadata["transcripts"]) if metadata.get("rules") == get_cleaning_fingerprint() else {}


def _get_digests(log: CleaningLog) -> dict[str, str]:
    return {transcript: digest for transcript, (digest, _) in log.items()}


def _find_pending_transcripts(corpus: Corpus) -> dict[Partition, list[str]]:
    """Return the ids to clean in each stale partition. One that only lost transcripts has an empty list."""
    pending = {}
    for partition in corpus.list_partitions():
        digests = _read_digests(corpus, partition)
        if corpus.read_fingerprint("sentences", partition) != _compute_fingerprint(digests):
            cleaned = _get_digests(_read_log(corpus, partition))
            pending[partition] = [key for key, digest in digests.items() if cleaned.get(key) != digest]
    return pending


def _iter_shard_arguments(
    corpus: Corpus, pending: dict[Partition, list[str]]
) -> Iterator[tuple[tuple[str, ...], list[TranscriptRow]]]:
    for partition, transcripts in pending.items():
        rows = corpus.read("transcripts", partition, ["transcript", "digest", "text"])
        rows = rows.filter(pl.col("transcript").is_in(transcripts))
        # A partition that only lost transcripts must be committed too, so it gets one empty shard.
        for offset in range(0, max(1, len(rows)), TRANSCRIPTS_PER_SHARD):
            yield tuple(partition), rows.slice(offset, TRANSCRIPTS_PER_SHARD).rows()


def _commit_shards(corpus: Corpus, partition: Partition, shards: list[Shard]) -> None:
    new_log = {key: entry for shard in shards for key, entry in shard.log.items()}
    new_frames = [pl.DataFrame(shard.columns, schema=SENTENCE_SCHEMA, orient="col") for shard in shards]
    with lock_path(corpus.get_path("sentences", partition)):
        retained_ids = _read_digests(corpus, partition).keys() - new_log.keys()
        old_log = {key: entry for key, entry in _read_log(corpus, partition).items() if key in retained_ids}
        old_frame = corpus.read("sentences", partition).filter(pl.col("transcript").is_in(list(old_log)))
        log = old_log | new_log
        corpus.write(
            "sentences",
            partition,
            pl.concat([old_frame, *new_frames]).sort("transcript", maintain_order=True),
            fingerprint=_compute_fingerprint(_get_digests(log)),
            metadata={"rules": get_cleaning_fingerprint(), "transcripts": json.dumps(log, sort_keys=True)},
        )
