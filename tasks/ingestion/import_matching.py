"""Compares two texts, to tell a corrected transcript or an excerpt from a different broadcast."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

WORD = re.compile(r"[^\W_](?:\S*[^\W_])?")
NON_DIGITS = re.compile(r"\D+")
MIN_LENGTH_RATIO = 0.8
# Two spellings of a passage differ in at most this share of their characters: "po1ice", "tirne", "donâ€™t".
MAX_RESPELLED_SHARE = 0.45
MAX_RESPELLED_CHARS = 200
MIN_CONTAINED_SHARE = 0.8
# A pair of words that many transcripts share identifies none of them.
MAX_POSTINGS = 20
MIN_VOTE_RATIO = 0.8


def split_words(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def have_similar_length(first: list[str], second: list[str]) -> bool:
    shorter, longer = sorted([len(first), len(second)])
    return longer - shorter <= 1 or shorter >= MIN_LENGTH_RATIO * longer


def measure_retained_share(old: list[str], new: list[str]) -> float:
    """Return the share of the words of `old` that `new` has too, in order, as they are or respelled."""
    if not have_similar_length(old, new):
        return measure_contained_share(old, new)
    lost_count = old_end = new_end = 0
    for block in Levenshtein.editops(old, new, score_hint=64).as_matching_blocks():
        if not _is_respelling("".join(old[old_end : block.a]), "".join(new[new_end : block.b])):
            lost_count += block.a - old_end
        old_end, new_end = block.a + block.size, block.b + block.size
    return 1 - lost_count / max(len(old), 1)


def measure_contained_share(part: list[str], whole: list[str]) -> float:
    """Return the share of the word pairs of `part` that occur anywhere in `whole`."""
    pairs = set(pairwise(part))
    return len(pairs.intersection(pairwise(whole))) / len(pairs) if pairs else 0


def is_excerpt(part: list[str], whole: list[str]) -> bool:
    is_shorter = len(part) < len(whole) and not have_similar_length(part, whole)
    return is_shorter and measure_contained_share(part, whole) >= MIN_CONTAINED_SHARE


class SimilarityIndex[T]:
    """Finds the few texts that are worth comparing with a query, in time linear in the query's length."""

    def __init__(self, entries: Iterable[tuple[T, list[str]]]) -> None:
        self.postings: dict[int, list[T]] = defaultdict(list)
        for key, words in entries:
            for feature in _hash_features(words):
                self.postings[feature].append(key)

    def find_candidates(self, words: list[str]) -> list[T]:
        postings = sorted(filter(None, map(self.postings.get, _hash_features(words))), key=len)
        max_postings = max(MAX_POSTINGS, len(postings[0])) if postings else 0
        votes = Counter(key for keys in postings if len(keys) <= max_postings for key in keys)
        ranked = votes.most_common(MAX_POSTINGS)
        return [key for key, count in ranked if count >= MIN_VOTE_RATIO * ranked[0][1]]


def _hash_features(words: list[str]) -> set[int]:
    # In a text of a few words, one misspelling can alter every pair.
    return {*map(hash, pairwise(words)), *map(hash, words[:2])}


def _is_respelling(old: str, new: str) -> bool:
    old_digits, new_digits = NON_DIGITS.sub("", old), NON_DIGITS.sub("", new)
    length = max(len(old), len(new))
    if not 1 < length <= MAX_RESPELLED_CHARS or (old_digits and new_digits and old_digits != new_digits):
        return False
    return Levenshtein.distance(old, new) <= max(1, MAX_RESPELLED_SHARE * length)
