"""Rewrite other outlets' speaker labels, such as `Dr. IDA MARSH (Historian):`, in the style `IDA MARSH, HISTORIAN:`.

This rule needs the line breaks, so it runs before whitespace is normalised.
"""

import re
from collections import Counter
from enum import Enum, auto
from functools import lru_cache

from mediastance.tasks.cleaning.marks import LABEL_START, NARRATING, NARRATION

MAX_LABEL_CHARS = 160
TITLE = (
    r"(?:(?:Dr|Mr|Mrs|Ms|Rep|Sen|Gov|Prof|Rev|Lt|Gen|Col|Sgt|Capt|Maj|Adm|Sec|Amb|Pres|Fmr)\.?|Former|Vice|President"
    r"|Senator|Representative|Governor|Mayor|Secretary|Professor|Reverend|General|Ambassador|Judge|Chief|Sheriff) "
)
CAPITALISED_WORD = r"(?:Mc|Mac|De|Di|La|Le)?[A-ZÀ-Þ][A-ZÀ-Þ'.-]*"
TITLE_CASE_WORD = r"[A-ZÀ-Þ][\w'.-]*"
JOB = r"(?: ?\((?P<qualifier>[^()]+)\))?(?:, ?(?P<job>[^?!]+))?"
CAPITALISED_NAME = re.compile(rf"(?:{TITLE})*(?P<name>{CAPITALISED_WORD}(?: {CAPITALISED_WORD}){{0,4}}){JOB}")
TITLE_CASE_NAME = re.compile(rf"(?:{TITLE})*(?P<name>{TITLE_CASE_WORD}(?: {TITLE_CASE_WORD}){{0,3}}(?: #?\d+)?){JOB}")
FULL_NAME = re.compile(r"[A-Z'-]{2,}(?: [A-Z'-]{2,}){1,2}")
ANONYMOUS = re.compile(r"Unidentified |Speaker #?\d")
HEADING = re.compile(r"\b(?:Transcript|Summary|Note|Update|Correction|Copy|Guests?|Source)\b")
LINE_LABEL = re.compile(rf"\n[ \t]*+([A-ZÀ-Þ][^\n:]{{1,{MAX_LABEL_CHARS}}}+):(?=\s)")
LABEL_COLON = re.compile(r":(?<=[a-z)A-Z]:)(?= )")
# Within a line, only a title or a full name in capitals distinguishes a label from speech.
INLINE_LABEL = re.compile(
    rf"(?<=[a-z][.?!] )(?<!\b[A-Z][a-z]\. )(?<!\b[A-Z][a-z]{{2}}\. )"
    rf"(?:(?:{TITLE})+[A-Z]{{2}}|[A-Z]{{2,}} [A-Z]{{2}}|Unidentified )[^\n:.?!]*$"
)
# What follows the comma is speech if it has a pronoun or a verb of saying, or if a sentence ends in it.
SPEECH = re.compile(r"\b(?:I|[Ww]e|you|he|she|it|they|this|here|is|was|said|says|wrote|quote)\b|\b[a-z]{3,}\.")


class Style(Enum):
    STANDARD = auto()
    MIXED_CASE = auto()
    """The name is in capitals or is anonymous, and the title or the job is not."""
    TITLE_CASE = auto()


def standardise_labels(text: str) -> str:
    text = f"\n{text}"
    labels = [(match, *parsed) for match in LINE_LABEL.finditer(text) if (parsed := _parse_label(match[1]))]
    style_counts = Counter(style for _, style, _ in labels)
    # Headings have the form of a title-case label, so that style counts only where it is the transcript's own.
    uses_title_case = style_counts[Style.TITLE_CASE] > max(1, style_counts[Style.STANDARD])
    has_turn_per_line = 2 * len(labels) > text.count("\n")
    replacements = {}
    for match, style, label in labels:
        if style is Style.STANDARD:
            # A preceding full stop already shows where a standard label starts.
            preceding = text[max(0, match.start() - 4) : match.start()].rstrip()[-1:]
            has_no_stop = preceding.islower() or preceding.isdigit()
            is_label = has_no_stop and (has_turn_per_line or bool(FULL_NAME.fullmatch(label)))
        else:
            is_label = style is Style.MIXED_CASE or uses_title_case
        if is_label:
            replacements[match.end(1)] = match.start(1), label
    # A scraper may have joined the paragraphs, but the style of the first label still shows.
    if style_counts[Style.MIXED_CASE]:
        replacements = _find_inline_labels(text) | replacements
    pieces: list[str] = []
    offset = 0
    for end, (start, label) in sorted(replacements.items()):
        pieces += text[offset:start], LABEL_START, label
        offset = end
    return "".join([*pieces, text[offset:]])


def _find_inline_labels(text: str) -> dict[int, tuple[int, str]]:
    """Map the end of each mixed-case label within a line to its start and its standard form."""
    labels, offset = {}, 0
    for colon in LABEL_COLON.finditer(text):
        match = INLINE_LABEL.search(text, max(offset, colon.start() - MAX_LABEL_CHARS), colon.start())
        if match and (parsed := _parse_label(match[0])) and parsed[0] is Style.MIXED_CASE:
            labels[colon.start()] = match.start(), parsed[1]
        offset = colon.end()
    return labels


@lru_cache(maxsize=4096)
def _parse_label(label: str) -> tuple[Style, str] | None:
    """Return the style and the standard form of the text before a colon, or None if it is no label."""
    label = label.strip()
    if match := CAPITALISED_NAME.fullmatch(label):
        name, job = match["name"], match["job"] or ""
        has_title = match.start("name") > 0
        if not has_title and not re.search(r"\b[A-Z]?[a-z]{2,}\b", re.sub(r"\(.*?\)", "", job)):
            return Style.STANDARD, label
        # "OK, here it is:" and "FBI, he said:" are speech.
        is_name = len(name) > 2 and (has_title or (" " in name and not name.endswith(".")) or job == "host")
        style = Style.MIXED_CASE if is_name else None
    elif match := TITLE_CASE_NAME.fullmatch(label):
        style = Style.MIXED_CASE if ANONYMOUS.match(label) else None if HEADING.search(label) else Style.TITLE_CASE
    if not match or not style or SPEECH.search(match["job"] or "") or (style is Style.TITLE_CASE and label.isupper()):
        return None
    qualifier = match["qualifier"] or ""
    is_narrating = bool(NARRATION.match(qualifier))
    parts = match["name"], match["job"], "" if is_narrating else qualifier
    standard = re.sub(r"[()\[\]]", "", ", ".join(filter(None, parts))).upper()
    return style, standard + (NARRATING if is_narrating else "")
