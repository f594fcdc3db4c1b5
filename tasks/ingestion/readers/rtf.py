"""The text of an RTF document."""

import re

lazy from striprtf.striprtf import rtf_to_text

SIGNATURE = re.compile(r"\s*\{\\rtf")
# striprtf writes a link's target after its text, and a bar after each table cell.
LINK_TARGET = re.compile(r'\("(?:https?|mailto):[^"\s]*"\)')
CELL_END = re.compile(r"\\(?:nest)?cell\b")
# striprtf handles one character at a time. Hiding each long run of words behind an index avoids most of that.
# A run starts after a space and two letters, and so cannot be part of a control word or of a Unicode fallback.
PLAIN_RUN = re.compile(r"(?<= [a-z]{2})[^\\{}\r\n\"]{30,}")
RUN_INDEX = re.compile("\ue000(\\d+)\ue001")


def is_rtf(head: str) -> bool:
    return bool(SIGNATURE.match(head))


def extract_rtf_text(markup: str) -> str:
    if not markup.rstrip("\0 \t\r\n").endswith("}"):
        raise ValueError("the RTF file is truncated")
    runs: list[str] = []

    def hide_run(match: re.Match[str]) -> str:
        runs.append(match[0])
        return f"\ue000{len(runs) - 1}\ue001"

    try:
        text = rtf_to_text(PLAIN_RUN.sub(hide_run, CELL_END.sub(r"\\par", markup)), errors="replace")
        text = RUN_INDEX.sub(lambda match: runs[int(match[1])], text)
    except LookupError as error:
        raise ValueError(f"it is not a valid RTF file: {error}") from error
    return LINK_TARGET.sub("", text)
