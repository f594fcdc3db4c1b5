"""What a reader returns, and what the user can add to it."""

import datetime as dt
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mediastance.core.records import Source, Transcript, make_network_key
from mediastance.spiders.shows import normalise_show_name

MIN_CAPTION_MARKS = 2
MAX_CHARS_PER_CAPTION_MARK = 3000


@dataclass(frozen=True, slots=True)
class Document:
    """A transcript with the metadata that its file states. Any of that may be missing."""

    text: str
    network: str = ""
    date: dt.date | None = None
    show: str = ""
    url: str = ""
    source: str = ""
    location: str = ""
    """Where it is in a file that has several, such as "document 3"."""
    error: str = ""
    """Why it cannot be read. The file's other documents are still imported."""
    is_verbatim: bool = False
    """Whether `text` is the whole input, with no markup to remove."""
    former_ids: tuple[str, ...] = ()
    """The ids under which a corpus without a history may hold the same input, unparsed."""

    def to_transcript(self) -> Transcript:
        if self.error:
            raise ValueError(self.error)
        if not self.text.strip():
            raise ValueError("the transcript is empty")
        if not self.network:
            raise ValueError("it names no network; give --network NAME, or a network column in a table")
        if not self.date:
            raise ValueError("it states no air date; give --date YYYY-MM-DD, or a date column in a table")
        names = self.normalise_names()
        text = unicodedata.normalize("NFC", self.text)
        fields = {"network": names.network, "date": self.date, "text": text, "show": names.show, "url": self.url}
        return Transcript.model_validate(fields | {"source": self.source or infer_source(text)})

    def normalise_names(self) -> Document:
        """Give the network and the show the names that a crawl would."""
        network = self.network and make_network_key(self.network)
        return replace(
            self, network=network, show=normalise_show_name(network, unicodedata.normalize("NFKC", self.show))
        )


@dataclass(frozen=True)
class ImportOptions:
    """What the user states about the files. Each value overrides that of every transcript."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The table heading for a field. An empty heading means that the table lacks the field."""
    network: str = ""
    date: dt.date | None = None
    show: str = ""
    source: str = ""


def infer_source(text: str) -> Source:
    """Captions mark each change of speaker with ">>", which official transcripts never use."""
    mark_count = text.count(">>") if ">" in text else 0
    is_captions = mark_count >= max(MIN_CAPTION_MARKS, len(text) / MAX_CHARS_PER_CAPTION_MARK)
    return "captions" if is_captions else "official"
