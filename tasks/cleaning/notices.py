"""Remove unspoken text around a transcript: headlines, summaries, database fields, rush notices and copyright."""

import re
from collections import Counter

from mediastance.tasks.cleaning.marks import LABEL_START

HEAD_CHARS = 4000
TAIL_CHARS = 1500

# Old MSNBC pages lost the spaces at their line ends, hence the optional ones.
RUSH_NOTICE = re.compile(
    r"this ?is ?a ?rush ?transcript(?:.{0,200}?(?:may|will) ?be ?updated\.?|.{0,120}?\d{4}\.|\.)(?: ?END\b)?",
    re.IGNORECASE,
)
PLAYER_PROMPT = re.compile(r"You can now listen to Fox News articles!")
# The two headings come in either order, and the second may be missing.
SUMMARY = re.compile(
    r"Summary.*?Tran?script(?!s):?|Transcript.*?Summary(?= ?[A-Z(\[]{2})|Transcript(?= ?[A-Z(\[]{2})"
    r"|Summary:.*?[a-z][.?!] ?(?=[A-Z][^a-z:]{3,100}:)"
)
COPYRIGHT = re.compile(
    r"(?:END ?)?(?:<? ?Copy: ?)?(?:Content ?and ?[Pp]rogramming ?[Cc]opyright"
    r"|(?:Copyright ?(?:©|\([Cc]\))?|©) ?\d{4}.{0,80}?(?i:all ?(?:rights|materials)))"
    r"|TO ORDER A (?:VIDEO|COPY) OF THIS TRANSCRIPT|Transcript provided by |NPR transcripts are created on a rush"
)
FIRST_TURN = re.compile(rf"(?:^|[.?!\]] )[A-Z]{{3}}[^a-z:]{{0,100}}: |\(BEGIN |{LABEL_START}")
LABEL = re.compile(rf"{LABEL_START}|\b(?!RIGHTS|RESERVED)[A-Z]{{3}}[^a-z:.]{{0,100}}: ")
# The fields around a document that was copied from Nexis. The word count identifies the header.
DATABASE_HEADER = re.compile(
    r"\n(?:Length|LENGTH):\s[\d,]+ words"
    r"(?:[\s\S]*?\n(?:Body|BODY:)[ \t]*(?=\r?\n)|(?:\s*\n(?i:highlight|byline|guests|dateline):.*)*)"
)
DATABASE_FOOTER = re.compile(r"\n(?:Classification\s+Language:|Load-Date:|LOAD-DATE:|End of Document\s*$)")


def strip_database_fields(text: str, counts: Counter[str]) -> str:
    """`text` must still have its line breaks."""
    if header := DATABASE_HEADER.search(text, 0, HEAD_CHARS):
        counts["database fields"] += 1
        text = text[header.end() :]
    if footer := DATABASE_FOOTER.search(text, max(0, len(text) - HEAD_CHARS)):
        counts["database fields"] += 1
        text = text[: footer.start()]
    return text


def strip_notices(text: str, counts: Counter[str]) -> str:
    notice = COPYRIGHT.search(text, 0, TAIL_CHARS)
    # A copyright line before the first turn belongs to a heading, and must not be taken for the transcript's end.
    if notice and not LABEL.search(text, 0, notice.start()) and (label := LABEL.search(text, notice.end(), HEAD_CHARS)):
        counts["page heading"] += 1
        text = text[label.start() :]
    if tail := COPYRIGHT.search(text, max(0, len(text) - TAIL_CHARS)):
        counts["copyright notice"] += 1
        text = text[: tail.start()]
    if summary := SUMMARY.match(text, 0, HEAD_CHARS):
        counts["editor's summary"] += 1
        text = text[summary.end() :]
    for pattern in PLAYER_PROMPT, RUSH_NOTICE:
        notice = pattern.search(text, 0, HEAD_CHARS)
        if notice and notice.end() < len(text):
            counts["page heading"] += 1
            # The text above an opening notice is the page's headline, unless somebody has already spoken.
            earlier_turn = FIRST_TURN.search(text, 0, notice.start())
            text = (text[: notice.start()] if earlier_turn else "") + text[notice.end() :]
    tail_start = max(0, len(text) - TAIL_CHARS)
    ending, notice_count = RUSH_NOTICE.subn(" ", text[tail_start:])
    counts["rush notice"] += notice_count
    return text[:tail_start] + ending
