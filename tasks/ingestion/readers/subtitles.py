"""SRT and WebVTT, including YouTube's automatic captions; also TTML, SAMI and SubStation."""

import html
import re
import warnings
from collections.abc import Iterator
from itertools import pairwise
from xml.etree.ElementTree import ParseError

lazy import pysubs2

from mediastance.core.text import normalise_whitespace
from mediastance.tasks.ingestion.readers.document import Document

SIGNATURES = {
    "vtt": re.compile(r"\s*WEBVTT\b"),
    "srt": re.compile(r"\s*(?:\d+\s+)?\d+:\d\d:\d\d[,.]\d+[^\S\n]*-->"),
    "ttml": re.compile(r"\s*(?:<[?!][^>]*>\s*)*<tt\b[^>]*/ns/ttml"),
    "sami": re.compile(r"\s*<SAMI>"),
    "ass": re.compile(r"\s*\[Script Info\]"),
}
# pysubs2 reads both formats as SRT: it would return comments, styles and cue identifiers as text, and would take a
# line with two word timestamps for the start of a cue.
WORD_TIMESTAMP = re.compile(r"<[\d:]+\.\d+>")
VTT_COMMENT = re.compile(r"\n\n(?:NOTE|STYLE|REGION)\b(?![^\n]*-->)[^\n]*(?:\n(?![^\n]*-->)[^\n]+)*")
CUE_IDENTIFIER = re.compile(r"(?:\n\n[^\n]+|\n ?\d+ *\n?)(?=\n[ \d:.,]+-->)")
VOICE = re.compile(r"<v[. ]([^>]{1,200})>")
SPEAKER_DASH = re.compile(r"^- ?(?=[^\W\d])")
# Roll-up captions repeat lines in most cues. In other files a repeated line was said twice.
MIN_ROLL_UP_SHARE = 0.3
# A day of captions has about 50,000.
MAX_CUES = 200_000


def is_subtitles(head: str) -> bool:
    return any(signature.match(head) for signature in SIGNATURES.values())


def read_subtitles(text: str) -> Iterator[Document]:
    format_name = next((name for name, signature in SIGNATURES.items() if signature.match(text)), "vtt")
    if text.count("-->") > MAX_CUES:
        raise ValueError(f"it is over the limit of {MAX_CUES:,} cues; split it into broadcasts")
    has_word_timestamps = bool(WORD_TIMESTAMP.search(text))
    if format_name in {"srt", "vtt"}:
        text = CUE_IDENTIFIER.sub("\n", VTT_COMMENT.sub("", _mark_voices(WORD_TIMESTAMP.sub("", text))))
    try:
        with warnings.catch_warnings(action="ignore"):
            events = pysubs2.SSAFile.from_string(text.lstrip(), format_name)
    except (pysubs2.Pysubs2Error, ParseError, LookupError) as error:
        raise ValueError(f"it is not valid {format_name.upper()}: {error}") from error
    cues = [lines for event in events if not event.is_comment and (lines := _split_lines(event.plaintext))]
    text = "\n".join(SPEAKER_DASH.sub(">> ", line) for line in _drop_rolled_lines(cues, has_word_timestamps))
    if "-->" in text:
        raise ValueError(f"it has a malformed cue timing: {next(line for line in text.split('\n') if '-->' in line)!r}")
    yield Document(text, source="captions")


def _mark_voices(text: str) -> str:
    """Replace each `<v Name>` that changes the speaker with the captioners' mark for that."""
    previous = ""

    def replace_voice(match: re.Match[str]) -> str:
        nonlocal previous
        is_change, previous = match[1] != previous, match[1]
        return ">> " if is_change else ""

    return VOICE.sub(replace_voice, text)


def _split_lines(cue: str) -> list[str]:
    return [stripped for line in html.unescape(cue).split("\n") if (stripped := normalise_whitespace(line))]


def _drop_rolled_lines(cues: list[list[str]], is_roll_up: bool) -> Iterator[str]:
    overlaps = [
        next((count for count in range(min(len(previous), len(cue), 4), 0, -1) if previous[-count:] == cue[:count]), 0)
        for previous, cue in pairwise([[], *cues])
    ]
    is_roll_up |= sum(map(bool, overlaps)) >= MIN_ROLL_UP_SHARE * len(cues) and any(len(cue) > 1 for cue in cues)
    for cue, overlap in zip(cues, overlaps, strict=True):
        yield from cue[overlap:] if is_roll_up else cue
