"""A worker's part in cleaning. It imports little, so that workers start quickly."""

from collections.abc import Sequence
from typing import NamedTuple

from mediastance.tasks.cleaning.transcript import clean_captions, clean_official

type TranscriptRow = tuple[str, str, str]
"""A transcript's id, digest and text."""
type CleaningLog = dict[str, tuple[str, dict[str, int]]]
"""Maps the id of each cleaned transcript to its digest and to the counts of what was dropped."""


class Shard(NamedTuple):
    partition: tuple[str, ...]
    log: CleaningLog
    columns: list[Sequence[object]]
    """The columns of `SENTENCE_SCHEMA`."""


def clean_shard(partition: tuple[str, ...], transcripts: Sequence[TranscriptRow]) -> Shard:
    source, network, _ = partition
    log: CleaningLog = {}
    rows = []
    for transcript, digest, text in transcripts:
        cleaned = clean_captions(text) if source == "captions" else clean_official(text, network)
        log[transcript] = digest, dict(cleaned.counts)
        rows += [(transcript, position, *sentence) for position, sentence in enumerate(cleaned.sentences)]
    return Shard(partition, log, list(zip(*rows, strict=True)) or [[]] * 5)
