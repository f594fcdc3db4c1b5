"""The rules in order, for official transcripts and for captions."""

import re
from collections import Counter
from typing import NamedTuple

from mediastance.core.text import normalise_whitespace
from mediastance.tasks.cleaning.characters import normalise_characters, replace_characters
from mediastance.tasks.cleaning.clips import classify_turns
from mediastance.tasks.cleaning.label_styles import standardise_labels
from mediastance.tasks.cleaning.marks import replace_marks
from mediastance.tasks.cleaning.names import NameResolver
from mediastance.tasks.cleaning.notices import strip_database_fields, strip_notices
from mediastance.tasks.cleaning.scripts import strip_scripts
from mediastance.tasks.cleaning.speakers import ON_SCREEN
from mediastance.tasks.cleaning.splitting import is_lower_case, split_lower_case, split_sentences

LEFTOVER_MARKUP = re.compile(r"[\x01-\x03\[\]]")
CAPTION_TURN = re.compile(r">{2,}")
CAPTION_ASIDE = re.compile(r"\[[^\[\]]{0,80}\]|\([^()]{0,40}\)|♪[^♪>]{0,120}♪|[♪♫]")
CAPTION_LABEL = re.compile(r" ?(?!quote)([a-z']{2,20}(?: [a-z']{2,20})?): ")


class CleanedTranscript(NamedTuple):
    sentences: list[tuple[str, str, str]]
    """Each with its speaker, kind and text."""
    counts: Counter[str]
    """What was dropped or repaired, by reason."""


def prepare_official(text: str, counts: Counter[str]) -> str:
    """Return `text` on one line, without notices and asides, and with control characters for its marks."""
    text = strip_database_fields(strip_scripts(replace_characters(text), counts), counts)
    return replace_marks(strip_notices(normalise_whitespace(standardise_labels(text)), counts), counts)


def clean_official(text: str, network: str) -> CleanedTranscript:
    counts: Counter[str] = Counter()
    text = prepare_official(text, counts)
    sentences = []
    names = NameResolver()
    split = split_lower_case if is_lower_case(text) else split_sentences
    for turn, kind in classify_turns(text, network, counts):
        counts["speaker label"] += bool(turn.name)
        if kind == "clip" or turn.name in ON_SCREEN:
            counts["turn in a clip" if kind == "clip" else "on-screen text"] += 1
            continue
        speaker = names.resolve_speaker(turn)
        sentences += [(speaker, str(kind), sentence) for sentence in split(LEFTOVER_MARKUP.sub(" ", turn.text))]
    return CleanedTranscript(sentences, +counts)


def clean_captions(text: str) -> CleanedTranscript:
    text, aside_count = CAPTION_ASIDE.subn(" ", normalise_characters(text).lower())
    counts = Counter({"aside": aside_count})
    sentences = []
    for turn in CAPTION_TURN.split(text):
        # Some captioners name the speaker, but too seldom to attribute by.
        if label := CAPTION_LABEL.match(turn):
            counts["speaker label"] += 1
        sentences += [("", "speech", sentence) for sentence in split_lower_case(turn[label.end() if label else 0 :])]
    return CleanedTranscript(sentences, +counts)
