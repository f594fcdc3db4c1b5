"""The reasons why a request yields no transcript."""

from textwrap import shorten

from pydantic import ValidationError

from mediastance.core.errors import format_validation_error

# The ledger stores these skip reasons.
NOT_FOUND = "not found"
EMPTY = "empty"
NOT_A_TRANSCRIPT = "not a transcript"
MAX_MESSAGE_CHARS = 500


class PageSkipped(Exception):
    """The page is valid but has no transcript, such as a stub. The message is the reason under which it is counted."""


class CrawlError(Exception):
    """The page may have a transcript that was not obtained, so its day is recorded as failed."""


class LayoutError(CrawlError):
    """The response lacks an element that the parser requires."""

    def __init__(self, message: str) -> None:
        super().__init__(f"{message}; the layout may have changed")


class CrawlAborted(Exception):
    """The site is unavailable or is rate-limiting the crawl, so no further request may be sent."""


def format_error(error: Exception) -> str:
    """Return a one-line message of at most `MAX_MESSAGE_CHARS` characters."""
    if isinstance(error, ValidationError):
        message = format_validation_error(error)
    elif isinstance(error, PageSkipped | CrawlError | CrawlAborted):
        message = str(error)
    else:
        message = f"{type(error).__name__}: {error}"
    return shorten(message, MAX_MESSAGE_CHARS, placeholder=" ...").removesuffix(":")
