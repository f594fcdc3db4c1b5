"""Near-duplicates: the same speech, transcribed or split into sentences slightly differently."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from mediastance.core.text import make_text_key

MIN_SIMILARITY = 90
"""The `fuzz.ratio` of two text keys, out of 100, from which they are near-duplicates."""
MIN_SUBSTRING_LENGTH = 40
"""A text key of this length is also a near-duplicate of any key that contains it."""


class NearDuplicateIndex:
    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._keys: list[str] = []
        self._keys_by_prefix: dict[str, list[str]] = defaultdict(list)
        for key in set(map(make_text_key, texts)):
            self._add_key(key)

    def add_if_distinct(self, text: str) -> bool:
        """Add `text` unless the index has a near-duplicate of it. Return whether it was added."""
        if self.flag_matches([text])[0]:
            return False
        self._add_key(make_text_key(text))
        return True

    def flag_matches(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """Return, for each of `texts`, whether the index has a near-duplicate of it."""
        if not texts or not self._keys:
            return np.zeros(len(texts), dtype=bool)
        keys = [make_text_key(text) for text in texts]
        worker_count = -1 if len(keys) > 1 else 1
        similarities = process.cdist(
            keys, self._keys, scorer=fuzz.ratio, score_cutoff=MIN_SIMILARITY, dtype=np.uint8, workers=worker_count
        )
        # No key contains whitespace, so a substring cannot span two of them.
        joined_keys = " ".join(self._keys)
        overlaps = [
            len(key) >= MIN_SUBSTRING_LENGTH and (key in joined_keys or self._contains_indexed_key(key)) for key in keys
        ]
        return np.asarray(similarities.any(axis=1) | np.array(overlaps))

    def _add_key(self, key: str) -> None:
        self._keys.append(key)
        if len(key) >= MIN_SUBSTRING_LENGTH:
            self._keys_by_prefix[key[:MIN_SUBSTRING_LENGTH]].append(key)

    def _contains_indexed_key(self, key: str) -> bool:
        return any(
            key.startswith(candidate, offset)
            for offset in range(len(key) - MIN_SUBSTRING_LENGTH + 1)
            for candidate in self._keys_by_prefix.get(key[offset : offset + MIN_SUBSTRING_LENGTH], ())
        )


def flag_near_duplicates(texts: Sequence[str], references: Iterable[str]) -> NDArray[np.bool_]:
    """Return, for each of `texts`, whether one of `references` is a near-duplicate of it."""
    return NearDuplicateIndex(references).flag_matches(texts)
