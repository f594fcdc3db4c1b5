"""Restore the space beside a keyword where the source lost a line break, as in "ofunions" and "unionleaders"."""

import re
from collections import Counter
from functools import cache

import polars as pl
lazy from spellchecker import SpellChecker

MIN_KEYWORD_LETTERS = 4
"""A shorter keyword is too often part of a name."""
MIN_NEIGHBOUR_LETTERS = 4
"""The word list has many abbreviations, so a shorter neighbour must be in `SHORT_WORDS`."""
SHORT_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a all an and any are as at but by can did do for had has he her his how if in is it its my new no not now of
        on one or our own say she so the to two was we who why you""",
    )
)
AFFIXES = frozenset(
    re.findall(
        r"\w+",
        """anti corona counter cyber hyper inter mega micro mini multi over post pseudo semi super trans ultra under
        able hood less like ness ship wide""",
    )
)
MIN_COMPOUND_COUNT = 3
"""Two content words that are joined this often in a month are a compound that the word list lacks."""


def separate_glued_keywords(texts: pl.Series, keywords: list[str]) -> pl.Series:
    """Return `texts` with a space between each keyword and an English word that is joined to it."""
    words = sorted((word for word in keywords if len(word) >= MIN_KEYWORD_LETTERS), key=len, reverse=True)
    if not words:
        return texts
    alternatives = "|".join(map(re.escape, words))
    pattern = re.compile(rf"\b([a-z]{{0,20}}?)({alternatives})([a-z]{{0,20}})\b", re.IGNORECASE)
    counts = Counter(match[0].lower() for text in texts for match in pattern.finditer(text))

    def separate(match: re.Match[str]) -> str:
        before, _, after = parts = match.groups()
        token = match[0].lower()
        is_compound = counts[token] >= MIN_COMPOUND_COUNT
        # Names end in one or two letters that happen to be words, as "Capitola" does.
        is_glued = len(after) not in {1, 2} and all(
            _is_neighbour(part, is_compound) for part in (before, after) if part
        )
        return " ".join(filter(None, parts)) if is_glued and token not in _load_word_list() else match[0]

    return pl.Series(texts.name, [pattern.sub(separate, text) for text in texts], dtype=pl.String)


def _is_neighbour(word: str, is_compound: bool) -> bool:
    word = word.lower()
    if len(word) < MIN_NEIGHBOUR_LETTERS:
        return word in SHORT_WORDS
    return not is_compound and word not in AFFIXES and word in _load_word_list()


@cache
def _load_word_list() -> SpellChecker:
    return SpellChecker()
