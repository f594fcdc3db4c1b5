"""The records that pass between steps."""

import datetime as dt
import re
import unicodedata
from functools import lru_cache
from typing import Annotated, Any, Literal, get_args
from urllib.parse import parse_qsl, urlencode, urlsplit
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from mediastance.core.storage.digests import compute_digest
from mediastance.core.text import normalise_whitespace

Source = Literal["official", "captions"]
Stance = Literal["entailment", "neutral", "contradiction"]
Role = Literal["train", "validation", "test", "audit"]

STANCES: tuple[Stance, ...] = get_args(Stance)
EASTERN = ZoneInfo("America/New_York")
# A day-long special is about 1 million characters.
MAX_TRANSCRIPT_CHARS = 5_000_000
# A network's key is a directory name, which file systems limit to 255 bytes.
MAX_NETWORK_CHARS = 60
MAX_SHOW_CHARS = 300
MAX_URL_CHARS = 4000

NETWORK_ALIASES = {
    "fox-news": "fox",
    "foxnews": "fox",
    "foxnewsw": "fox",
    "fox-news-channel": "fox",
    "fnc": "fox",
    "cnnw": "cnn",
    "msnbcw": "msnbc",
    "msnow": "msnbc",
    "ms-now": "msnbc",
}
# Full names, domains and station codes, as vendors' exports and caption archives write them.
NETWORK_PATTERNS = {
    "cnn": r"cable-news-network(?:-cnn)?|(?:transcripts-|edition-)?cnn(?:-cable-news-network|-us|-news)?",
    "fox": r"fox(?:-?news(?:-channel|-network)?)?(?:-fnc)?",
    "msnbc": r"msnbc|ms-?now",
    "npr": r"national-public-radio(?:-npr)?|npr(?:-national-public-radio)?",
}
HOST_ALIASES = {"msnbc.com": "ms.now"}
CNN_SEGMENT = re.compile(r"/show/(?P<code>[\w-]+)/date/(?P<date>\d{4}-\d\d-\d\d)/segment/(?P<segment>\d+)", re.I)
OLD_CNN_SEGMENT = re.compile(r"/TRANSCRIPTS/(\d\d)(\d\d)/(\d\d)/([\w-]+)\.(\d+)\.html", re.I)


def get_today() -> dt.date:
    return dt.datetime.now(EASTERN).date()


@lru_cache(maxsize=1024)
def make_network_key(name: str) -> str:
    """Return the outlet's canonical key, which is safe as a directory name."""
    key = re.sub(r"[\W_]+", "-", unicodedata.normalize("NFKC", name).casefold()).strip("-")
    if not key:
        raise ValueError("the network has no name")
    if len(key) > MAX_NETWORK_CHARS:
        raise ValueError(f"'{name[:30]}...' is over the limit of {MAX_NETWORK_CHARS} characters for a network's name")
    for network, pattern in NETWORK_PATTERNS.items():
        if re.fullmatch(rf"(?:www-|the-)?(?:{pattern})(?:-com|-org|-llc|-inc|-transcripts?)?", key):
            return network
    return NETWORK_ALIASES.get(key, key)


Network = Annotated[str, AfterValidator(make_network_key)]


@lru_cache(maxsize=16)
def canonicalise_url(url: str) -> str:
    """Return the same string for every URL of one page."""
    parts = urlsplit(url if "//" in url else f"//{url}")
    path = OLD_CNN_SEGMENT.sub(r"/show/\4/date/20\1-\2-\3/segment/\5", parts.path)
    if segment := CNN_SEGMENT.search(path):
        code, date, number = segment.groups()
        return f"transcripts.cnn.com/show/{code.lower()}/date/{date}/segment/{int(number):02}"
    host = parts.netloc.lower().removeprefix("www.")
    query = urlencode(sorted((key, value) for key, value in parse_qsl(parts.query) if not key.startswith("utm_")))
    return HOST_ALIASES.get(host, host) + re.sub(r"/+", "/", path).rstrip("/") + (f"?{query}" if query else "")


class Transcript(BaseModel):
    """One broadcast or segment, with its text as fetched. `date` is the air date in US Eastern time."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    network: Network
    date: dt.date
    text: str
    source: Source = "official"
    show: Annotated[str, Field(max_length=MAX_SHOW_CHARS), AfterValidator(normalise_whitespace)] = ""
    url: Annotated[str, Field(max_length=MAX_URL_CHARS)] = ""

    @field_validator("date")
    @classmethod
    def _validate_date(cls, date: dt.date) -> dt.date:
        if not dt.date(1900, 1, 1) <= date <= get_today() + dt.timedelta(days=1):
            raise ValueError(f"{date} cannot be an air date")
        return date

    @field_validator("text")
    @classmethod
    def _validate_text(cls, text: str) -> str:
        if not text:
            raise ValueError("the transcript is empty")
        if len(text) > MAX_TRANSCRIPT_CHARS:
            raise ValueError(f"the transcript is over the limit of {MAX_TRANSCRIPT_CHARS:,} characters")
        if "\0" in text:
            raise ValueError("the transcript is binary data, not text")
        return text

    def serialise(self) -> dict[str, Any]:
        """Return the fields under their stored names. The digest of this dict detects a revised transcript."""
        return {
            "network": self.network,
            "date": self.date,
            "text": self.text,
            "source": self.source,
            "show": self.show,
            "url": self.url,
        }

    @property
    def id(self) -> str:
        return make_url_id(self.url) if self.url else make_text_id(self.source, self.network, self.text)

    @property
    def show_code(self) -> str:
        """CNN's code for the show, which is more stable than its name. Empty for other outlets."""
        segment = CNN_SEGMENT.search(canonicalise_url(self.url))
        return segment["code"] if segment else ""


def make_url_id(url: str) -> str:
    return compute_digest(canonicalise_url(url))


def make_text_id(source: str, network: str, text: str) -> str:
    # The network is part of the id, because two outlets can air the same text.
    return compute_digest(source, network, normalise_whitespace(text))
