"""HTML: the saved pages and API replies of the crawled sites, and the main text of any other page."""

import re
from collections.abc import Iterator

from parsel import Selector

from mediastance.spiders.errors import CrawlError, PageSkipped, format_error
from mediastance.spiders.markup import extract_lines, parse_document
from mediastance.spiders.sites import parse_saved_text
from mediastance.tasks.ingestion.readers.document import Document

PAGE_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(?:!doctype\s+html|html|head|body|meta|title)\b", re.I | re.S
)
BLOCK_TAG = re.compile(r"<(?:br\s*/?|/p|/div|/span|/h\d|/td|/a|/[bi]|p|(?:p|div)\s+\w+=[^<>]*)>", re.I)
NOT_CONTENT = (
    "head, title, nav, header, footer, aside, button, select, label, textarea, dialog, svg, template, h1, [hidden], "
    "[aria-hidden=true], [role=navigation], [role=banner], [role=contentinfo], [role=dialog]"
)
# A block that is nothing but links is a menu, or promotes another page.
LINK_BLOCKS = "(//p | //li | //div | //td)[a[@href] and not(.//text()[normalize-space()][not(ancestor::a)])]"
CONTAINERS = "[itemprop=articleBody]", "[class*=transcript], [id*=transcript]", "article", "main, [role=main]"
# Containers with less of the page's text than this are teasers or buttons, not the content.
MIN_CONTAINER_SHARE = 0.5
MAX_TAG_OFFSET = 5000


def is_html(head: str) -> bool:
    return bool(PAGE_START.match(head) or ("<" in head and BLOCK_TAG.search(head, endpos=MAX_TAG_OFFSET)))


def read_site_page(text: str, file_name: str) -> Iterator[Document]:
    """Yield nothing unless the parser of a crawled site recognises `text`."""
    try:
        transcripts = parse_saved_text(text, file_name)
    except (PageSkipped, CrawlError, ValueError) as error:
        raise ValueError(f"it has no transcript: {format_error(error)}") from error
    for transcript in transcripts:
        yield Document(**transcript.serialise())


def extract_main_text(markup: str) -> str:
    """Return one line for each block of the page's content."""
    try:
        page = parse_document(markup) if PAGE_START.match(markup) else Selector(f"<div>{markup}", type="html")
    except CrawlError as error:
        raise ValueError(format_error(error)) from error
    page.css(f"script, style, {NOT_CONTENT}").drop()
    page.xpath(LINK_BLOCKS).drop()
    for cell in page.root.iter("td", "th", "dt", "dd", "section", "article"):
        cell.tail = f"\n{cell.tail or ''}"
    page_chars = _count_chars(page)
    for selector in CONTAINERS:
        matches = page.css(selector)
        roots = {match.root for match in matches}
        outermost = [match for match in matches if roots.isdisjoint(match.root.iterancestors())]
        if outermost and sum(map(_count_chars, outermost)) >= MIN_CONTAINER_SHARE * page_chars:
            return "\n".join(line for match in outermost for line in extract_lines(match))
    return "\n".join(extract_lines(page))


def _count_chars(element: Selector) -> int:
    return len(element.xpath("normalize-space()").get(""))
