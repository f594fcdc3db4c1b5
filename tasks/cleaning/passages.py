"""Align a transcript with an earlier one, to find the passages that it repeats.

A passage starts from one shared sentence and is extended in both directions, as in sequence alignment.
"""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from rapidfuzz import fuzz

from mediastance.core.text import make_text_key

MAX_GAP_SENTENCES = 12
"""Two transcriptions of one passage may differ in this many consecutive sentences."""
MIN_MATCHED_SHARE = 0.3
MIN_VARIANT_SIMILARITY = 75
"""The `fuzz.partial_ratio` from which a sentence in a gap is a variant of the earlier text, and not new speech."""
MIN_ALIGNED_SIMILARITY = 85
MIN_DISTINCTIVE_SENTENCES = 3
"""Fewer shared sentences are a catchphrase or a quotation, which is spoken anew each time."""
RECENT_DAYS = 7
MIN_DISTINCTIVE_SENTENCES_AFTER_RECENT = 5
MIN_RERUN_SENTENCES = 20

RERUN = "a rerun or copy"
PASSAGE = "a repeated passage"
HANDOVER = "a hand-over"

type Match = tuple[int, int]
"""A sentence's position in the later transcript, and in the earlier one."""


@dataclass
class Airing:
    """One transcript. The hash of a distinctive sentence, one too long to recur by chance, is odd."""

    date: dt.date
    hashes: list[int]
    read_texts: Callable[[], list[str]]

    @cached_property
    def texts(self) -> list[str]:
        return self.read_texts()


def find_repeated_positions(later: Airing, earlier: Airing, seeds: Iterable[Match]) -> Iterator[tuple[int, str]]:
    """Yield each position of `later` that repeats `earlier`, with the reason. `seeds` are known matches."""
    visited: set[int] = set()
    for seed in seeds:
        if seed[0] in visited:
            continue
        before, after = (list(_extend(later, earlier, seed, step)) for step in (-1, 1))
        matches = [*reversed(before), seed, *after]
        visited.update(position for position, _ in matches)
        for passage in _split_if_sparse(matches):
            if reason := _classify_passage(later, earlier, passage):
                yield from ((position, reason) for position, _ in passage)
                yield from ((position, reason) for position in _find_variants(later, earlier, passage))


def _split_if_sparse(matches: list[Match]) -> list[list[Match]]:
    """Return `matches` as one passage, or as their unbroken runs if they are too sparse to be one."""
    if len(matches) >= MIN_MATCHED_SHARE * (matches[-1][0] - matches[0][0] + 1):
        return [matches]
    runs = groupby(enumerate(matches), key=lambda item: item[1][0] - item[0])
    return [[match for _, match in run] for _, run in runs]


def _extend(later: Airing, earlier: Airing, match: Match, step: int) -> Iterator[Match]:
    """Yield the matches that follow `match` in the direction of `step`."""
    hashes, other_hashes = later.hashes, earlier.hashes
    position, other = match
    while 0 <= (position := position + step) < len(hashes) and 0 <= (other := other + step) < len(other_hashes):
        if hashes[position] != other_hashes[other]:
            candidates = _get_window(other_hashes, other, step)
            for offset, value in enumerate(_get_window(hashes, position, step)):
                if value % 2 and value in candidates:
                    position, other = position + step * offset, other + step * candidates.index(value)
                    break
            else:
                return
        if later is earlier and other >= position:
            return
        yield position, other


def _get_window(hashes: list[int], start: int, step: int) -> list[int]:
    if step > 0:
        return hashes[start : start + MAX_GAP_SENTENCES + 1]
    return hashes[max(0, start - MAX_GAP_SENTENCES) : start + 1][::-1]


def _classify_passage(later: Airing, earlier: Airing, matches: list[Match]) -> str | None:
    if not any(second == (first[0] + 1, first[1] + 1) for first, second in pairwise(matches)):
        return None
    day_count = (later.date - earlier.date).days
    distinctive_count = sum(value % 2 for value in {later.hashes[position] for position, _ in matches})
    if distinctive_count >= (
        MIN_DISTINCTIVE_SENTENCES if day_count <= RECENT_DAYS else MIN_DISTINCTIVE_SENTENCES_AFTER_RECENT
    ):
        return RERUN if distinctive_count >= MIN_RERUN_SENTENCES or 2 * len(matches) >= len(later.hashes) else PASSAGE
    # Hours are cut by the clock, so one transcript can open with the sentences that close another. The order within
    # a day is unknown, so either of the two may be the one that opens.
    position, other = matches[0]
    overlap = min(position + len(earlier.hashes) - other, other + len(later.hashes) - position)
    is_partial = overlap < max(len(later.hashes), len(earlier.hashes))
    return HANDOVER if day_count <= 1 and later is not earlier and is_partial and 2 * len(matches) > overlap else None


def _find_variants(later: Airing, earlier: Airing, matches: list[Match]) -> Iterator[int]:
    """Yield the positions between `matches` that hold the earlier speech, transcribed or split differently."""
    for (start, other_start), (end, other_end) in pairwise(matches):
        if end > start + 1 and other_end > other_start + 1:
            other_texts, reference = earlier.texts[other_start + 1 : other_end], None
            for offset, text in enumerate(later.texts[start + 1 : end]):
                position = start + 1 + offset
                # Most variants differ from their counterpart by a word, which is cheaper to test than the whole gap.
                if offset < len(other_texts) and fuzz.ratio(
                    text, other_texts[offset], score_cutoff=MIN_ALIGNED_SIMILARITY
                ):
                    yield position
                    continue
                reference = reference or make_text_key(" ".join(other_texts))
                key = make_text_key(text)
                # `partial_ratio` slides the shorter string, so a short reference would match any long new sentence.
                compare = fuzz.partial_ratio if len(key) < len(reference) else fuzz.ratio
                if compare(key, reference, score_cutoff=MIN_VARIANT_SIMILARITY):
                    yield position
