"""MediaSum: one JSON array of 4.5 GB, with parallel lists of utterances and speakers in each record."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from mediastance.core.errors import format_validation_error
from mediastance.core.tables.dates import DateReader
from mediastance.core.tables.files import make_utf8_opener
from mediastance.core.tables.json_records import iter_json_records
from mediastance.tasks.ingestion.readers.document import Document
from mediastance.tasks.ingestion.readers.metadata import resolve_date, resolve_show
from mediastance.tasks.ingestion.readers.turns import Turn, join_turns

SIGNATURE = re.compile(r'\s*\[\s*\{(?=.*?"id"\s*:\s*"(?:CNN|NPR)-\d)(?=.*?"utt"\s*:\s*\[)', re.S)


class Interview(BaseModel):
    id: str
    program: str | None = None
    date: str | None = None
    url: str | None = None
    utt: list[str]
    speaker: list[str]


def is_mediasum(head: str) -> bool:
    return bool(SIGNATURE.match(head))


def read_mediasum(path: Path) -> Iterator[Document]:
    dates = DateReader()
    for number, record in enumerate(iter_json_records(make_utf8_opener(path)), 1):
        location = f"record {number}"
        try:
            interview = Interview.model_validate(record)
            if len(interview.utt) != len(interview.speaker):
                raise ValueError(f"it has {len(interview.utt)} utterances but {len(interview.speaker)} speakers")
            url = interview.url or ""
            yield Document(
                join_turns(map(Turn, interview.speaker, interview.utt, strict=True)),
                network=interview.id.partition("-")[0],
                date=resolve_date(interview.date or "", url, dates),
                show=resolve_show(interview.program or "", url),
                url=url,
                source="official",
                location=location,
            )
        except ValidationError as error:
            yield Document("", location=location, error=format_validation_error(error))
        except ValueError as error:
            yield Document("", location=location, error=str(error))
