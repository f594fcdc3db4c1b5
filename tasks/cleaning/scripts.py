"""Remove the JavaScript of adverts, which scrapers copy along with a page's text."""

import re
from collections import Counter

SCRIPT_START = re.compile(
    r"(?:if ?\((?:!|typeof )?(?:window|document)\b|\(?function ?\w{0,40}\(|(?:window|document|googletag)\.[a-z]\w*[.(])"
    r"[^{}\n]{0,200}\{"
)
BLOCK_TOKEN = re.compile(r"\}\s*(?:else|catch)\b[^{}\n]{0,200}\{|(?P<open>\{)|(?P<close>\}[();]*)")


def strip_scripts(text: str, counts: Counter[str]) -> str:
    if "{" not in text:
        return text
    pieces, offset = [], 0
    while (start := SCRIPT_START.search(text, offset)) and (end := _find_block_end(text, start.end())):
        counts["advert script"] += 1
        pieces.append(text[offset : start.start()])
        offset = end
    return "\n".join([*pieces, text[offset:]])


def _find_block_end(text: str, offset: int) -> int | None:
    """Return the end of the block that is open at `offset`, or None if its braces do not balance."""
    depth = 1
    for token in BLOCK_TOKEN.finditer(text, offset):
        depth += bool(token["open"]) - bool(token["close"])
        if not depth:
            return token.end()
    return None
