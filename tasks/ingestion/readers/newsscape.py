"""UCLA NewsScape caption files: `KEY|value` header lines, then `start|end|TAG|text` lines."""

import datetime as dt
import re
from collections.abc import Iterator
from dataclasses import replace

from mediastance.core.records import EASTERN
from mediastance.tasks.ingestion.readers.document import Document
from mediastance.tasks.ingestion.readers.file_names import parse_file_name

TOP = re.compile(r"^[ \t]*TOP\|(\d{14})[\d.]*\|?(.*)", re.M)
# Other tags hold annotations, such as named entities, or a second language on channel CC3.
LINE = re.compile(r"^[ \t]*[\d.]{14,}\|[\d.]{14,}\|(CC[O01]|SEG(?:_\d+)?)\|(.*)", re.M)
DISPLAY_MODE = re.compile(r"^(?:RU[234]|POP|PAI)\|")
SEGMENT_TYPE = re.compile(r"Type=(\w+)", re.I)


def is_newsscape(head: str) -> bool:
    return bool(TOP.match(head.lstrip()))


def read_newsscape(text: str) -> Iterator[Document]:
    """Yield one document for each `TOP` line, since files are often concatenated."""
    parts = TOP.split(text)
    for start, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        date = dt.datetime.strptime(start, "%Y%m%d%H%M%S").replace(tzinfo=dt.UTC).astimezone(EASTERN).date()
        metadata = parse_file_name(name.strip()) or Document("", source="captions")
        # Recordings from tape have a tape number where others have the network.
        if metadata.network.isdigit():
            metadata = replace(metadata, network="", show="")
        yield replace(metadata, text="\n".join(_iter_speech(body)), date=date, location=name.strip())


def _iter_speech(body: str) -> Iterator[str]:
    in_commercial = False
    for tag, value in LINE.findall(body):
        if tag.startswith("SEG"):
            if segment_type := SEGMENT_TYPE.search(value):
                in_commercial = segment_type[1].lower() == "commercial"
        elif not in_commercial:
            yield DISPLAY_MODE.sub("", value).strip()
