"""Text normalisation, and the rule that decides whether two texts are the same sentence."""

import re

lazy import polars as pl

_NON_ALPHANUMERIC = re.compile(r"[\W_]+")


def normalise_whitespace(text: str) -> str:
    """Collapse each run of whitespace, including non-breaking spaces, to one space."""
    return " ".join(text.split())


def make_text_key(text: str) -> str:
    """Return the case-folded letters and digits of `text`. Two texts with equal keys are the same sentence.

    The split of labels into training and validation hashes this key, so a change needs a migration.
    """
    return _NON_ALPHANUMERIC.sub("", text.casefold())


def make_text_key_column(column: str = "text") -> pl.Expr:
    """Return an expression that applies `make_text_key` to `column`."""
    return pl.col(column).map_batches(_make_text_keys, return_dtype=pl.String, is_elementwise=True)


def _make_text_keys(texts: pl.Series) -> pl.Series:
    keys = texts.str.to_lowercase().str.replace_all(r"[^a-z0-9]+", "")
    # Polars agrees with Python on case folding and on word characters only within ASCII.
    indices = texts.str.contains(r"[^\x00-\x7f]").arg_true()
    if indices.is_empty():
        return keys
    return keys.scatter(indices, [make_text_key(text) for text in texts.gather(indices)])
