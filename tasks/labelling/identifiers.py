"""Identifiers of items, sentences and labellers."""

import difflib
import hashlib
from collections.abc import Iterable
from functools import cache

import polars as pl

from mediastance.core.storage.digests import compute_digest
from mediastance.core.text import make_text_key_column, normalise_whitespace

BLIND_ID_PATTERN = r"ms-[0-9a-f]{12}"
MIN_NAME_SIMILARITY = 0.45


@cache
def make_blind_id(text: str, hypothesis: str) -> str:
    """Return the id that labellers see. Item numbers follow the order of the draw, and would reveal the network.

    The prefix keeps a spreadsheet from reading the id as a number.
    """
    return f"ms-{compute_digest(text, hypothesis)[:12]}"


def make_sentence_id_column() -> pl.Expr:
    """Return `sentence_id`, a hash of the text key of `text`. It is the same in every workspace and export."""

    def hash_keys(keys: pl.Series) -> pl.Series:
        ids = [None if key is None else f"s-{hashlib.sha256(key.encode()).hexdigest()[:16]}" for key in keys]
        return pl.Series(ids, dtype=pl.String)

    ids = make_text_key_column().map_batches(hash_keys, return_dtype=pl.String, is_elementwise=True)
    return ids.alias("sentence_id")


def make_name_key(name: str) -> str:
    """Names that differ only in case or whitespace belong to one labeller."""
    return "".join(name.casefold().split())


class LabellerNames:
    """Maps every spelling of a labeller's name to the first one that was used."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names_by_key = {make_name_key(name): name for name in reversed(list(names))}

    def normalise_name(self, name: str) -> str:
        return self._names_by_key.setdefault(make_name_key(name), normalise_whitespace(name))

    def find_similar_names(self, name: str) -> list[str]:
        """Return the known names that `name` may be a misspelling of, most similar first."""
        keys = difflib.get_close_matches(make_name_key(name), self._names_by_key, cutoff=MIN_NAME_SIMILARITY)
        return [self._names_by_key[key] for key in keys]
