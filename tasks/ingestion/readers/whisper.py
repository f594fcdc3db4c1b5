"""Speech recognition output of whisper.cpp, OpenAI's Whisper, WhisperX and the transformers pipeline.

It counts as captions, because it has neither speakers' names nor clip marks.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from mediastance.tasks.ingestion.readers.document import Document

SEGMENT_KEYS = "transcription", "segments", "chunks"
TIME_KEYS = {"timestamps", "offsets", "start", "timestamp"}
CONSOLE_TIMING = re.compile(r"^[ \t]*\[[\d:.,]+s? -?-> [\d:.,]+s?\]", re.M)
# Such as [BLANK_AUDIO], [_BEG_], [_TT_150] and <|endoftext|>.
SPECIAL_TOKEN = re.compile(r"\[[A-Z\d]*_[A-Z_\d]*\]|<\|[^|]*\|>")


def _find_segments(value: object) -> list[dict[str, Any]] | None:
    """Return the timed segments of a parsed JSON value, or None if it is not Whisper's."""
    candidates = [value.get(key) for key in SEGMENT_KEYS] if isinstance(value, dict) else [value]
    for segments in candidates:
        if isinstance(segments, list) and all(map(_is_segment, segments)):
            return [segment for segment in segments if segment.get("text")]
    return None


def read_whisper_json(text: str) -> Iterator[Document]:
    """Yield nothing if `text` is not Whisper's JSON."""
    try:
        segments = _find_segments(json.loads(text, strict=False))
    except json.JSONDecodeError, RecursionError:
        return
    if not segments:
        return
    # whisper.cpp's segments carry their own leading space, and one without it continues a word.
    has_own_spaces = any(segment["text"].startswith(" ") for segment in segments[1:])
    separator = "" if has_own_spaces and "offsets" in segments[0] else " "
    parts, speaker = [], None
    for segment in segments:
        if segment.get("speaker", speaker) != speaker:
            speaker = segment["speaker"]
            parts.append("\n>> ")
        parts.append(segment["text"].strip() if separator else segment["text"])
        if segment.get("speaker_turn_next"):
            parts.append("\n>> ")
    yield _make_document(separator.join(parts))


def is_whisper_log(head: str) -> bool:
    return bool(CONSOLE_TIMING.match(head.lstrip()))


def read_whisper_log(text: str) -> Iterator[Document]:
    yield _make_document(CONSOLE_TIMING.sub("", text))


def _is_segment(value: object) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("text"), str | None)
        and not TIME_KEYS.isdisjoint(value)
        and "date" not in value
    )


def _make_document(text: str) -> Document:
    return Document(SPECIAL_TOKEN.sub("", text.replace("[SPEAKER_TURN]", ">>")), source="captions")
