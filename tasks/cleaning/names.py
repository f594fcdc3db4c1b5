"""Give a speaker the same full name in every turn, although labels after the first hold only a surname."""

import re
from collections import defaultdict

from rapidfuzz import fuzz

from mediastance.tasks.cleaning.speakers import Turn

ABBREVIATED_NAME = re.compile(r"\w\.? \S+")
MIN_FIRST_NAME_SIMILARITY = 76
MAX_NAMES_PER_SURNAME = 20
"""Bounds the comparisons in a transcript with very many labels."""


class NameResolver:
    def __init__(self) -> None:
        self._full_names: dict[str, list[str]] = defaultdict(list)
        self._current = self._narrator = ""

    def resolve_speaker(self, turn: Turn) -> str:
        """Take the turns in order. A surname that could be either of two people is returned as it is."""
        if not turn.name:
            self._current = (turn.is_narrating and self._narrator) or self._current
        elif turn.surname and (turn.job or (" " in turn.name and not ABBREVIATED_NAME.fullmatch(turn.name))):
            self._current = turn.name
            others = [name for name in self._full_names[turn.surname] if not _is_same_person(name, turn.name)]
            self._full_names[turn.surname] = [*others[-MAX_NAMES_PER_SURNAME:], turn.name]
        else:
            initial = turn.name[0] if " " in turn.name else ""
            candidates = [name for name in self._full_names[turn.surname] if name.startswith(initial)]
            self._current = candidates[0] if len(candidates) == 1 else turn.name
        if turn.is_narrating:
            self._narrator = self._current
        return self._current


def _is_same_person(name: str, other_name: str) -> bool:
    """Compare two names with one surname, allowing for a middle name, a shortened first name or a typo."""
    words, other_words = sorted((name.replace(".", "").split(), other_name.replace(".", "").split()), key=len)
    first = words[0]
    return any(
        word.startswith(first) or fuzz.ratio(first, word) >= MIN_FIRST_NAME_SIMILARITY for word in other_words
    ) or first.startswith(other_words[0])
