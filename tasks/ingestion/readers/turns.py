"""Text that a file holds as separate turns, written as a transcript with a speaker label on each line."""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from mediastance.core.text import normalise_whitespace

STRING_LITERAL = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
ITEM = re.compile(rf"{STRING_LITERAL}|\b(?:None|nan|NA)\b", re.S)
# As Python, NumPy and R print a list of strings.
PRINTED_LIST = re.compile(rf"(?:\[|c\(|list\(|\()(?:\s*(?:{ITEM.pattern})\s*,?)++\s*[\])]", re.S)
LIST_START = re.compile(r"""\s*(?:\[\s*[\]'"{]|(?:c|list)?\(['"])""")
JOB_IN_PARENTHESES = re.compile(r"\s*\((?![DRI]-|[DRI]\)|VOICE|ON[ -]CAM|THROUGH|VIA|PH\))([^()]*)\)")
ANONYMOUS_SPEAKER = re.compile(r"(?:SPEAKER|SPK)?[ _-]*(\d+|\b[A-Z])|(?:UNIDENTIFIED|UNKNOWN)[A-Z ]*?[ #]*\d+")
TEXT_KEYS = "text", "utterance", "utt", "content"


class Turn(NamedTuple):
    speaker: str
    text: str


def join_turns(turns: Iterable[Turn], source: str = "") -> str:
    """A turn without a speaker continues the previous one. Captions get ">>" for a label, as they have no names."""
    lines, previous = [], ""
    for speaker, text in turns:
        if not (text := text.strip()):
            continue
        label = _format_label(speaker)
        if label and label != previous and not text.upper().startswith(f"{speaker.upper().rstrip(':')}:"):
            text = f">> {text}" if source == "captions" else f"{label}: {text}"
        previous = label or previous
        lines.append(text)
    return "\n".join(lines)


def parse_list_cell(cell: str) -> list[Turn] | None:
    """Return the items of a cell that holds a list of strings or of objects, or None if it holds plain text."""
    if not LIST_START.match(cell):
        return None
    cell = cell.strip()
    with suppress(json.JSONDecodeError, RecursionError):
        return [_make_turn(item) for item in json.loads(cell)]
    with suppress(SyntaxError, RecursionError, MemoryError, TypeError), warnings.catch_warnings(action="ignore"):
        if PRINTED_LIST.fullmatch(cell):
            items = (item.replace("\n", "\\n") for item in ITEM.findall(cell))
            return [Turn("", ast.literal_eval(item) if item[0] in "'\"" else "") for item in items]
        if cell.startswith("[{"):
            return [_make_turn(item) for item in ast.literal_eval(cell)]
    if re.match(r"""\[\{|\[['"].*['"], ['"]""", cell[:5000], re.S):
        raise ValueError("the cell holds a malformed or truncated list")
    return None


def _make_turn(item: object) -> Turn:
    if item is None or isinstance(item, str):
        return Turn("", item or "")
    if isinstance(item, dict) and (key := next((key for key in TEXT_KEYS if key in item), None)):
        return Turn(str(item.get("speaker") or ""), str(item[key] or ""))
    raise ValueError("the cell holds a list whose items are neither strings nor objects with a text")


@lru_cache(maxsize=4096)
def _format_label(speaker: str) -> str:
    """Write "Dr. Ann Lee (Harbour Master)" as official transcripts do: "DR. ANN LEE, HARBOUR MASTER"."""
    label = JOB_IN_PARENTHESES.sub(r", \1", normalise_whitespace(speaker).upper().rstrip(":"))
    if ANONYMOUS_SPEAKER.fullmatch(label):
        return "UNIDENTIFIED SPEAKER"
    return re.sub(r"[:;]", ",", label).replace("_", " ").strip(" ,")
