"""Chooses the reader for a file or a table cell by its content."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from zipfile import ZipFile

from mediastance.core.tables.files import HEAD_BYTES, MAX_RECORD_BYTES, decode_text, open_binary, read_bytes, read_head
from mediastance.core.tables.formats import JSON_ARRAY, JSON_OBJECT, OLE_MAGIC, PARQUET_MAGIC, ZIP_MAGIC
from mediastance.tasks.ingestion.readers import factiva, lexis_nexis, newsscape, nexis_uni, rtf, subtitles, whisper
from mediastance.tasks.ingestion.readers.document import Document
from mediastance.tasks.ingestion.readers.file_names import fill_from_file_name
from mediastance.tasks.ingestion.readers.mediasum import is_mediasum, read_mediasum
from mediastance.tasks.ingestion.readers.pdf import PDF_MAGIC, extract_pdf_text
from mediastance.tasks.ingestion.readers.web_page import PAGE_START, extract_main_text, is_html, read_site_page
from mediastance.tasks.ingestion.readers.word import extract_docx_text

type TextReader = Callable[[str], Iterator[Document]]

# Each test takes the start of the text.
CAPTION_READERS: list[tuple[Callable[[str], bool], TextReader]] = [
    (subtitles.is_subtitles, subtitles.read_subtitles),
    (newsscape.is_newsscape, newsscape.read_newsscape),
    (whisper.is_whisper_log, whisper.read_whisper_log),
]
# Each test takes the whole text, which may have been extracted from HTML, RTF, DOCX or PDF.
EXPORT_READERS: list[tuple[Callable[[str], bool], TextReader]] = [
    (lexis_nexis.is_lexis_nexis, lexis_nexis.read_lexis_nexis),
    (nexis_uni.is_nexis_uni, nexis_uni.read_nexis_uni),
    (factiva.is_factiva_text, factiva.read_factiva_text),
]
UNSUPPORTED_MARKUP = {
    "XML of an unknown kind": re.compile(r"\s*(?:<\?xml|<([\w:]+)[^<>]*>\s*<[\w!])"),
    "Scenarist captions; convert them to SRT": re.compile(r"\s*Scenarist_SCC"),
    "a MIME archive; save the page as HTML": re.compile(r"\s*(?:From: <Saved by|MIME-Version:)"),
    "SubViewer captions; convert them to SRT": re.compile(r"\s*\d+:\d\d:\d\d\.\d+,\d+:\d\d:\d\d\.\d+\s"),
}
WORDPRESS_CONTENT = re.compile(r'"content"\s*:\s*\{\s*"rendered"')
STRAY_CUE = re.compile(r"-->[^\S\n]*\d+:\d\d")
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
MAX_CONTROL_CHARACTERS = 10
BINARY_SAMPLE_CHARS = 1000
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods"}
# A parse tree takes many times the memory of its text.
MAX_PARSED_CHARS = MAX_RECORD_BYTES
MAX_HTML_TAGS = 500_000


def get_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def may_be_table(path: Path) -> bool:
    """Return False if the start of the file shows that it is a document."""
    head = read_head(path)
    if head.startswith(ZIP_MAGIC):
        return _is_zipped_workbook(path)
    if head.startswith((OLE_MAGIC, PDF_MAGIC)):
        return head.startswith(OLE_MAGIC) and get_suffix(path) != ".doc"
    start = decode_text(head)
    if is_json(start) and not is_mediasum(start):
        return get_suffix(path) == ".jsonl" or not _is_json_document(path)
    is_document = is_mediasum(start) or rtf.is_rtf(start) or PAGE_START.match(start) or factiva.is_factiva_xml(start)
    return not (is_document or any(is_format(start) for is_format, _ in CAPTION_READERS))


def read_documents(path: Path) -> Iterator[Document]:
    """Read a file that is not a table. Raise `ValueError` with the cause if it cannot be read."""
    head = read_head(path)
    if head.startswith(PDF_MAGIC):
        documents = _read_plain_text(extract_pdf_text(read_bytes(path)))
    elif head.startswith(ZIP_MAGIC):
        documents = _read_plain_text(extract_docx_text(read_bytes(path)))
    elif head.startswith((OLE_MAGIC, PARQUET_MAGIC)):
        raise ValueError("it is a table or an old Word document; import a table directly, and save a document as DOCX")
    elif b'"utt"' in head and is_mediasum(decode_text(head)):
        documents = read_mediasum(path)
    else:
        documents = read_text_documents(decode_text(read_bytes(path)), path.name)
    is_empty = True
    for document in documents:
        is_empty = False
        yield fill_from_file_name(document, path.name)
    if is_empty:
        raise ValueError("it holds no transcript")


def read_text_documents(text: str, file_name: str = "") -> Iterator[Document]:
    """Plain text is returned unchanged, as one document."""
    head = text[:HEAD_BYTES]
    for is_format, read in CAPTION_READERS:
        if is_format(head):
            return read(_normalise_newlines(_check_size(text)))
    if rtf.is_rtf(head):
        return _read_plain_text(rtf.extract_rtf_text(text))
    if is_json(head):
        return _read_json(_check_size(text), file_name)
    if factiva.is_factiva_xml(head):
        return factiva.read_factiva_xml(text)
    if is_html(head):
        return _read_html(text, file_name)
    for kind, signature in UNSUPPORTED_MARKUP.items():
        if signature.match(head):
            raise ValueError(f"it is {kind}")
    return _read_plain_text(text, is_verbatim=True)


def is_export(text: str) -> bool:
    text = _normalise_newlines(text)
    return any(is_format(text) for is_format, _ in EXPORT_READERS)


def _read_plain_text(text: str, is_verbatim: bool = False) -> Iterator[Document]:
    if len(CONTROL_CHARACTER.findall(text, endpos=BINARY_SAMPLE_CHARS)) > MAX_CONTROL_CHARACTERS:
        raise ValueError("it is binary data, not text")
    lines = _normalise_newlines(text)
    for is_format, read in EXPORT_READERS:
        if is_format(lines):
            return read(lines)
    if cue := STRAY_CUE.search(lines, endpos=HEAD_BYTES):
        # Captions under a title, or pasted into a document.
        start = lines.rfind("\n", 0, cue.start()) + 1
        return subtitles.read_subtitles(_check_size(lines[start:]))
    return iter([Document(text, is_verbatim=is_verbatim)])


def _read_html(text: str, file_name: str) -> Iterator[Document]:
    if factiva.is_factiva_html(text):
        return factiva.read_factiva_html(text)
    if text.count("<") > MAX_HTML_TAGS:
        raise ValueError(f"it is over the limit of {MAX_HTML_TAGS:,} HTML tags; split it")
    if documents := list(read_site_page(_check_size(text), file_name)):
        return iter(documents)
    return _read_plain_text(extract_main_text(text))


def _read_json(text: str, file_name: str) -> Iterator[Document]:
    if documents := list(whisper.read_whisper_json(text)) or list(read_site_page(text, file_name)):
        return iter(documents)
    raise ValueError("it is invalid JSON, or neither Whisper's output nor a reply of MSNBC's API")


def is_json(head: str) -> bool:
    return bool(JSON_OBJECT.match(head) or JSON_ARRAY.match(head))


def _is_json_document(path: Path) -> bool:
    with open_binary(path) as file:
        text = decode_text(file.read(MAX_PARSED_CHARS))
    return bool(WORDPRESS_CONTENT.search(text)) or any(whisper.read_whisper_json(text))


def _is_zipped_workbook(path: Path) -> bool:
    with open_binary(path) as file, ZipFile(file) as archive:
        names = archive.namelist()
    return any(name.startswith("xl/") for name in names) or ("content.xml" in names and get_suffix(path) != ".odt")


def _check_size(text: str) -> str:
    if len(text) > MAX_PARSED_CHARS:
        raise ValueError(f"it is over the limit of {MAX_PARSED_CHARS:,} characters for its format; split it")
    return text


def _normalise_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
