"""The source registry. The entry NAME has its spider in `NAME.py` and its parser in `NAME_parser.py`."""

from importlib import import_module
from typing import NamedTuple, Protocol, cast

from mediastance.core.records import Source, Transcript
from mediastance.core.study import CrawlSettings
lazy from mediastance.spiders.markup import SavedPage, check_complete


class Site(NamedTuple):
    name: str
    base_url: str
    source: Source
    networks: tuple[str, ...]
    is_publishing: bool
    """Whether the site still adds transcripts. A nightly run crawls only such sites."""
    provisional_days: int
    """For how many days after an air date the site may still add transcripts to it."""


SITES = {
    site.name: site
    for site in (
        Site("cnn", "https://transcripts.cnn.com", "official", ("cnn",), is_publishing=True, provisional_days=3),
        Site("fox", "https://www.foxnews.com", "official", ("fox",), is_publishing=False, provisional_days=90),
        Site("msnbc", "https://www.ms.now", "official", ("msnbc",), is_publishing=False, provisional_days=180),
        Site(
            "archive",
            "https://archive.org",
            "captions",
            ("cnn", "fox", "msnbc"),
            is_publishing=True,
            provisional_days=7,
        ),
    )
}


class Parser(Protocol):
    """The functions that every parser module defines."""

    def matches_saved_page(self, saved: SavedPage) -> bool: ...

    def parse_saved_page(self, saved: SavedPage) -> list[Transcript]: ...


def get_request_base_url(site: Site, settings: CrawlSettings) -> str:
    """Return the base URL of the site's mirror if `settings` has one, and otherwise the site's own."""
    return str(settings.mirrors.get(site.name, site.base_url)).rstrip("/")


def parse_saved_text(text: str, filename: str) -> list[Transcript]:
    """Parse a saved page or API response of any registered site. Return [] if no site's parser matches it.

    A matching page without a transcript raises `PageSkipped`, `CrawlError` or `ValueError`.
    """
    saved = SavedPage(text, filename)
    for name in SITES:
        parser = cast(Parser, import_module(f"{__package__}.{name}_parser"))
        if parser.matches_saved_page(saved):
            check_complete(text)
            return parser.parse_saved_page(saved)
    return []
