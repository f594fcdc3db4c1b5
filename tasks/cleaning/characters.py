"""Normalise characters, so that no transcriber's typographic conventions reach the model."""

import html
import re
from functools import lru_cache

from ftfy import fix_encoding

from mediastance.core.text import normalise_whitespace

REPLACEMENTS = {
    **dict.fromkeys("`‘’‚´", "'"),
    **dict.fromkeys("“”„", '"'),
    **dict.fromkeys("–—", " -- "),
    **dict.fromkeys("\u00ad\u200b\ufeff", ""),
    # Later rules use control characters as marks.
    **dict.fromkeys(map(chr, [*range(9), *range(14, 28)]), " "),
    "…": "...",
    "‑": "-",
}
MOJIBAKE = re.compile("â€.|[ÂÃ].")
ENTITY = re.compile(r"&#?\w{2,8};")
BROKEN_HYPHEN = re.compile(r"- (?<=\w- )(?!(?:and|or|to) )(?=\w)")
LOOSE_PUNCTUATION = re.compile(r" (?=[,;?!]|\.(?![.\d]))")

_fix_encoding = lru_cache(maxsize=256)(fix_encoding)


def normalise_characters(text: str) -> str:
    return normalise_whitespace(replace_characters(text))


def replace_characters(text: str) -> str:
    # UTF-8 that was decoded as Windows-1252 joins letters to the word after a quotation mark, which hides a keyword.
    if "â€" in text:
        text = MOJIBAKE.sub(lambda match: _fix_encoding(match[0]), text.replace("â€\ufffd", "”"))
    text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    for character, replacement in REPLACEMENTS.items():
        text = text.replace(character, replacement)
    return text


def repair_spacing(text: str) -> str:
    """Remove the spaces that line wraps and deleted marks leave."""
    return LOOSE_PUNCTUATION.sub("", BROKEN_HYPHEN.sub("-", normalise_whitespace(text)))
