"""The objects of a JSON array or of JSON Lines, one at a time."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

lazy import ijson

from mediastance.core.tables.files import MAX_RECORD_BYTES, Opener, iter_lines

type Record = dict[str, Any]


@dataclass
class BoundedReader:
    """Stops the parser before it buffers a value of over `MAX_RECORD_BYTES`."""

    file: IO[bytes]
    record_bytes: int = 0

    def read(self, size: int) -> bytes:
        data = self.file.read(size)
        self.record_bytes += len(data)
        if self.record_bytes > MAX_RECORD_BYTES:
            raise ValueError(f"a JSON record is over the limit of {MAX_RECORD_BYTES:,} bytes")
        return data


def iter_json_records(opener: Opener, prefix: str = "item") -> Iterator[Record]:
    """Yield the objects at an ijson `prefix`: "item" for those of a top-level array, "" for top-level objects."""
    with opener() as file:
        reader, number = BoundedReader(file), 0
        try:
            for number, record in enumerate(ijson.items(reader, prefix, use_float=True, multiple_values=True), 1):
                if not isinstance(record, dict):
                    raise ValueError(f"record {number} is not a JSON object")
                reader.record_bytes = 0
                yield record
        except ijson.JSONError as error:
            raise ValueError(f"the JSON is invalid or truncated in record {number + 1}") from error


def iter_json_lines(opener: Opener) -> Iterator[Record]:
    """Yield an object for each line, and an empty one for a blank line."""
    for number, line in enumerate(iter_lines(opener), 1):
        try:
            yield {} if line.isspace() else {**json.loads(line)}
        except (json.JSONDecodeError, TypeError, RecursionError) as error:
            raise ValueError(f"line {number} is not a JSON object") from error
