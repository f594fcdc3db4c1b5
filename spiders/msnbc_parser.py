"""Posts from MSNBC's WordPress API."""

import datetime as dt
import html
import re
from contextlib import suppress

from parsel import Selector
from pydantic import BaseModel, TypeAdapter

from mediastance.core.records import Transcript
from mediastance.core.storage.digests import compute_digest
from mediastance.core.text import make_text_key
from mediastance.spiders.errors import EMPTY, NOT_A_TRANSCRIPT, PageSkipped
from mediastance.spiders.markup import SPEAKER_LABEL, WRITTEN_DATE, SavedPage, extract_lines, find_written_date
from mediastance.spiders.shows import find_known_show, normalise_show_name
from mediastance.spiders.sites import SITES

SITE = SITES["msnbc"]
# WordPress escapes the slashes in its JSON.
POST_LINK = re.compile(r'"link"\s*:\s*"https?:[\\/]+(?:www\.)?(?:ms\.now|msnbc\.com)\b')
NUMERIC_DATE = re.compile(r"\b(\d\d?)/(\d\d?)/(\d{4}|\d\d)\b")
TITLE_SEPARATOR = re.compile(rf"\btranscripts?\b|\d+(?:[/.]+\d+)+(?:, \d\d\b)?|\d{{6}}|{WRITTEN_DATE.pattern}", re.I)
DUPLICATE = "duplicate"


class RenderedField(BaseModel):
    rendered: str


class Post(BaseModel):
    id: int
    date: dt.datetime
    link: str
    title: RenderedField
    content: RenderedField


POST_LIST = TypeAdapter(list[Post])


class PostParser:
    """Some broadcasts were posted several times under different URLs. Only the first post to be parsed is kept."""

    def __init__(self) -> None:
        self._digests: set[str] = set()

    def parse_post(self, post: Post) -> Transcript:
        title = html.unescape(post.title.rendered)
        date, text = resolve_air_date(title, post.date), _extract_speech(post.content.rendered)
        digest = compute_digest(date, make_text_key(text))
        if digest in self._digests:
            raise PageSkipped(DUPLICATE)
        self._digests.add(digest)
        return Transcript(network="msnbc", date=date, text=text, show=find_show(title), url=post.link)


def matches_saved_page(saved: SavedPage) -> bool:
    return (
        saved.text.lstrip().startswith(("[", "{")) and '"rendered"' in saved.text and bool(POST_LINK.search(saved.text))
    )


def parse_saved_page(saved: SavedPage) -> list[Transcript]:
    is_list = saved.text.lstrip().startswith("[")
    posts = POST_LIST.validate_json(saved.text) if is_list else [Post.model_validate_json(saved.text)]
    parser, transcripts = PostParser(), []
    for post in sorted(posts, key=lambda post: post.id):
        with suppress(PageSkipped):
            transcripts.append(parser.parse_post(post))
    if not transcripts:
        raise PageSkipped(f"none of its {len(posts)} posts has a speaker label")
    return transcripts


def resolve_air_date(title: str, posted_at: dt.datetime) -> dt.date:
    """Return the date of `posted_at`, since titles have typos, unless the post is a late upload.

    `posted_at` is normally set to the air time, so a time that is not on the half hour indicates a late upload.
    """
    if posted_at.minute % 30 or posted_at.second:
        title_date = _find_title_date(title)
        if title_date and 0 < (posted_at.date() - title_date).days <= SITE.provisional_days:
            return title_date
    return posted_at.date()


def find_show(title: str) -> str:
    """The date and the word "transcript" separate a title into a show and a topic, in either order."""
    first, *remaining = TITLE_SEPARATOR.sub("\n", title).split("\n")
    # A leading topic may begin with the name of another show's host, so later parts take precedence.
    for part in reversed([first, *remaining]):
        if show := find_known_show("msnbc", part):
            return show
    return normalise_show_name("msnbc", first if first.rstrip().endswith(",") else max(remaining, key=len, default=""))


def _find_title_date(title: str) -> dt.date | None:
    if match := NUMERIC_DATE.search(title):
        month, day, year = map(int, match.groups())
        with suppress(ValueError):
            return dt.date(2000 + year % 100, month, day)
    return find_written_date(title)


def _extract_speech(content: str) -> str:
    """Return the text of the post without the editor's summary."""
    paragraphs = extract_lines(Selector(content, type="html"))
    headings = [paragraph.casefold().rstrip(":") for paragraph in paragraphs]
    if "transcript" in headings and headings[0] in ("summary", "transcript"):
        paragraphs = paragraphs[headings.index("transcript") + 1 :]
    elif headings[:1] == ["summary"]:
        start = next((index for index, line in enumerate(paragraphs) if SPEAKER_LABEL.search(line)), 0)
        paragraphs = paragraphs[start:]
    text = "\n".join(paragraphs)
    if not text:
        raise PageSkipped(EMPTY)
    if not SPEAKER_LABEL.search(text):
        raise PageSkipped(NOT_A_TRANSCRIPT)
    return text
