"""Split speech that has no punctuation into pieces of about a sentence's length."""

import re
from collections.abc import Iterator
from zlib import crc32

MIN_CLAUSE_CHARS = 60
MAX_CLAUSE_CHARS = 240
# In order of preference: after punctuation, before a word that opens a clause, before a function word, anywhere.
BOUNDARIES = [
    re.compile(r"(?<=[.?!,;:]) "),
    re.compile(r" (?=(?:but|so|now|well|because|and (?:i|we|you|he|she|it|they|then|now|so|that|this|the)) )", re.I),
    re.compile(r" (?=(?:and|i|we|he|she|they|when|if|which|that|on|in|at) )", re.I),
    re.compile(r" "),
]
CONTEXT_CHARS = 20


def split_clauses(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > MAX_CLAUSE_CHARS:
        end = _find_boundary(text, start + MIN_CLAUSE_CHARS, start + MAX_CLAUSE_CHARS)
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()


def _find_boundary(text: str, start: int, end: int) -> int:
    for pattern in BOUNDARIES:
        if offsets := [match.start() for match in pattern.finditer(text, start, end)]:
            # Choosing by content, not by offset, gives a rerun the same pieces wherever its recording starts.
            return min(offsets, key=lambda offset: crc32(text[offset : offset + CONTEXT_CHARS].encode()))
    return end
