"""Factiva exports: HTML with or without field codes, XML, and the text of the RTF and PDF forms."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from parsel import Selector

from mediastance.core.tables.dates import DateReader
from mediastance.core.text import normalise_whitespace
from mediastance.spiders.markup import extract_lines, extract_text
from mediastance.tasks.ingestion.readers.document import Document
from mediastance.tasks.ingestion.readers.vendors import parse_date_line, split_source

HTML_ARTICLE = re.compile(r"""<div\b[^<>]*\bclass=\s*["']article\s+[\w-]+Article\b""", re.I)
XML_ARTICLE = re.compile(r"<((?:\w+:)?article)[\s>].*?</\1>", re.S)
XML_NAMESPACE = "global.factiva.com/pps"
ACCESSION_NUMBER = re.compile(r"Do[ck]umento? \w{4,10}(?:19|20)\d{6}\w{8,10}[^\S\n]*$", re.M)
WORD_COUNT = re.compile(r"(?:WC )?[\d,. ]+ (?:words|mots|Wörter|palabras|parole|palavras|woorden)")
FIELD_CODE = re.compile(r"(?:PD|ET|SN|SC|ED|PG|VOL|LA|CY|LP|TD)(?: |$)")
INDEXING_FIELD = re.compile(r"(?:CO|IN|NS|RE|IPC|IPD|PUB|RF|ART|CT|AN)(?:$| \w+ : )")
TIME = re.compile(r"\d\d?:\d\d.{0,10}")
COPYRIGHT = re.compile(r"copyright\b|\(c\)|©", re.I)
MAX_HEADER_LINES = 10


def is_factiva_html(text: str) -> bool:
    return "articleParagraph" in text and bool(HTML_ARTICLE.search(text))


def read_factiva_html(text: str) -> Iterator[Document]:
    # Parsing one article at a time bounds the size of the tree.
    for number, markup in enumerate(HTML_ARTICLE.split(text)[1:], 1):
        article = Selector(f'<div class="{markup}', type="html")
        fields = {
            extract_text(cell): extract_text(value)
            for cell in article.css("td.index")
            if extract_text(cell) in {"PD", "SN"}
            for value in cell.xpath("following-sibling::td[1]")
        }
        paragraphs = article.css(".articleParagraph")
        body = [normalise_whitespace(" ".join(extract_lines(paragraph))) for paragraph in paragraphs]
        if not fields:
            paragraphs.drop()
            fields, _ = _parse_header(list(map(normalise_whitespace, extract_lines(article))))
        yield _make_document(fields, body, number)


def is_factiva_xml(head: str) -> bool:
    return head.lstrip().startswith("<") and XML_NAMESPACE in head and "<html" not in head.lower()


def read_factiva_xml(text: str) -> Iterator[Document]:
    for number, match in enumerate(XML_ARTICLE.finditer(text), 1):
        article = Selector(re.sub(r"(</?)\w+:", r"\1", match[0]), type="xml")
        article.remove_namespaces()
        paragraphs = article.xpath("(//leadParagraph | //tailParagraphs)//paragraph")
        network, show = split_source(article.xpath("normalize-space(//sourceName)").get(""))
        date = None
        with suppress(ValueError):
            date = DateReader().read(article.xpath("normalize-space(//publicationDate)").get(""))
        yield Document("\n".join(map(extract_text, paragraphs)), network, date, show, location=f"document {number}")


def is_factiva_text(text: str) -> bool:
    return bool(ACCESSION_NUMBER.search(text))


def read_factiva_text(text: str) -> Iterator[Document]:
    for number, part in enumerate(ACCESSION_NUMBER.split(text)[:-1], 1):
        lines = list(filter(None, map(normalise_whitespace, part.split("\n"))))
        fields, start = _parse_header(lines)
        end = next((index for index in range(start, len(lines)) if INDEXING_FIELD.match(lines[index])), len(lines))
        body = [re.sub(r"^(?:LP|TD)(?: |$)", "", line) for line in lines[start:end]]
        yield _make_document(fields, body, number)


def _parse_header(lines: list[str]) -> tuple[dict[str, str], int]:
    """Return the date and source, which follow the word count, and the index of the line after the copyright."""
    start = next((index + 1 for index, line in enumerate(lines) if WORD_COUNT.fullmatch(line)), len(lines))
    header = [
        (index, value)
        for index, line in enumerate(lines[start : start + 2 * MAX_HEADER_LINES], start)
        if (value := line[code.end() :] if (code := FIELD_CODE.match(line)) else line) and not TIME.fullmatch(value)
    ][:MAX_HEADER_LINES]
    end = next((index + 1 for index, value in header if COPYRIGHT.search(value)), len(lines))
    return dict(zip(("PD", "SN"), (value for _, value in header), strict=False)), end


def _make_document(fields: Mapping[str, str], body: list[str], number: int) -> Document:
    network, show = split_source(fields.get("SN", ""))
    date = parse_date_line(fields.get("PD", ""))
    error = "" if any(body) else "it has no body; export the full articles, not the headlines"
    return Document("\n".join(filter(None, body)), network, date, show, location=f"document {number}", error=error)
