"""The versions of the cleaning rules. Raise one whenever its rules give different output for some transcript."""

from functools import cache
from importlib.metadata import version

from mediastance.core.storage.digests import compute_digest

CLEANING_VERSION = 2
"""The rules that turn a transcript into sentences. Raising it cleans every corpus again."""
REPEATS_VERSION = 2
"""The rules that mark repeated sentences."""


@cache
def get_cleaning_fingerprint() -> str:
    """The sentence splitter and the encoding repair are part of the rules, so their versions count too."""
    return compute_digest(CLEANING_VERSION, version("sentencex"), version("ftfy"))


def get_repeats_fingerprint() -> str:
    return str(REPEATS_VERSION)
