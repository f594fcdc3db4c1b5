"""The text layer of a PDF file, without page numbers and running headers."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

lazy import pypdfium2

PDF_MAGIC = b"%PDF-"
PAGE_NUMBER = re.compile(r"(?:Page )?\d{1,4}(?:(?: of | ?/ ?)\d{1,4}(?: ©.*)?)?|- \d+ -", re.I)
PAGE_NUMBER_IN_LINE = re.compile(r"\bpage \d+|\d+ ?(?:/|of) ?\d+$|^\d+ | \d+$", re.I)
# In an export of one-page documents these recur in the margins, but its reader needs them.
DOCUMENT_DELIMITER = re.compile(r"End of Document$|Body$|Load-Date:|\d+ of \d+ DOCUMENT|\d+ words$")
# PDFium replaces the hyphen and line break inside a hyphenated word with one of these.
SOFT_HYPHEN = re.compile("[\x02\ufffe]")
MARGIN_LINES = 2
MIN_RUNNING_SHARE = 0.6


def extract_pdf_text(content: bytes) -> str:
    try:
        with closing(pypdfium2.PdfDocument(content)) as document:
            pages = [_extract_lines(page) for page in document]
    except pypdfium2.PdfiumError as error:
        raise ValueError(f"it is not a readable PDF file: {error}") from error
    if not any(pages):
        raise ValueError("the PDF file has no text layer; run OCR on it first")
    return "\n".join(_strip_margins(pages))


def _extract_lines(page: pypdfium2.PdfPage) -> list[str]:
    with closing(page), closing(page.get_textpage()) as text_page:
        text = SOFT_HYPHEN.sub("", text_page.get_text_range())
    return [stripped for line in text.splitlines() if (stripped := line.strip())]


def _strip_margins(pages: list[list[str]]) -> Iterator[str]:
    margins = [{*lines[:MARGIN_LINES], *lines[-MARGIN_LINES:]} for lines in pages]
    counts = Counter(key for margin in margins for key in set(map(_make_margin_key, margin)))
    running = {key for key, count in counts.items() if count >= max(2, MIN_RUNNING_SHARE * len(pages))}
    seen: set[str] = set()
    for lines in pages:
        for index, line in enumerate(lines):
            if MARGIN_LINES <= index < len(lines) - MARGIN_LINES or DOCUMENT_DELIMITER.match(line):
                yield line
            # Nexis Uni repeats each document's headline under the page number.
            elif index == 1 and lines[0].startswith("Page ") and PAGE_NUMBER.fullmatch(lines[0]) and line in seen:
                continue
            elif not PAGE_NUMBER.fullmatch(line) and _make_margin_key(line) not in running:
                yield line
        seen.update(lines[: MARGIN_LINES + 1])


def _make_margin_key(line: str) -> str:
    return PAGE_NUMBER_IN_LINE.sub("", line)
