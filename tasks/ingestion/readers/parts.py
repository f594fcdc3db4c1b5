"""Joins the rows of a table that has a row for each turn or snippet, in any order and with bounded memory."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from mediastance.core.tables.formats import EXCEL_CELL_CHARS
from mediastance.core.tables.reading import Row
from mediastance.tasks.ingestion.readers import archive_tables
from mediastance.tasks.ingestion.readers.document import Document
from mediastance.tasks.ingestion.readers.rows import RowReader
from mediastance.tasks.ingestion.readers.turns import LIST_START, Turn, join_turns

ORDER_COLUMNS = "turn", "turn_number", "turn_index", "order", "episode_order", "position", "sequence", "line", "start"
NUMBER = re.compile(r"\d+(?:\.\d+)?")


class Part(NamedTuple):
    order: str
    speaker: str
    text: str


class PartCollector:
    """Holds the parts of each broadcast in a temporary database, which SQLite deletes when it is closed."""

    def __init__(self, reader: RowReader) -> None:
        self.reader = reader
        self.order_column = next((key for key in ORDER_COLUMNS if key in reader.table.headers), "")
        self.groups: dict[tuple[Document, str], tuple[int, Row]] = {}
        """The number and first row of each broadcast, by its metadata and its `broadcast` cell."""
        self.last_metadata: tuple[list[str | None] | None, Document] = None, Document("")
        self.database = sqlite3.connect("")
        self.database.execute("CREATE TABLE parts (group_number INTEGER, position TEXT, speaker TEXT, text TEXT)")

    def add_row(self, row: Row) -> None:
        if part := self._read_part(row):
            key = self._read_group_metadata(row), self.reader.get_cell(row, "broadcast")
            if key not in self.groups:
                self.groups[key] = len(self.groups), self._drop_text(row)
            self.database.execute("INSERT INTO parts VALUES (?, ?, ?, ?)", (self.groups[key][0], *part))

    def iter_documents(self) -> Iterator[tuple[int, Document]]:
        """Yield each broadcast with the number of its first row."""
        groups = [(metadata, row) for (metadata, _), (_, row) in self.groups.items()]
        records = self.database.execute("SELECT * FROM parts ORDER BY group_number, rowid")
        for number, group in groupby(records, itemgetter(0)):
            metadata, row = groups[number]
            yield row.number, self._join_parts(row, metadata, self._sort([Part._make(record[1:]) for record in group]))

    def close(self) -> None:
        self.database.close()

    def is_part(self, row: Row) -> bool:
        """Whether the row is one turn or snippet of a broadcast."""
        if not self.reader.columns["speaker"]:
            return self.reader.has_snippets
        is_listed_file = self.reader.get_cell(row, "path") and not self.reader.get_cell(row, "text")
        return not (is_listed_file or LIST_START.match(self.reader.get_cell(row, "speaker")))

    def _read_part(self, row: Row) -> Part | None:
        # In a turn, "None" is speech, and only an empty cell or R's NA is missing.
        if (text := row[self.reader.columns["text"]]) in {"", "NA"}:
            return None
        if "<" in text or text[0] in "[{" or len(text) == EXCEL_CELL_CHARS:
            text = "\n".join(document.text for document in self.reader.read_text_cell(row, text, ""))
        order = archive_tables.find_snippet_start(row) if self.reader.has_snippets else row[self.order_column]
        return Part(order, self.reader.get_cell(row, "speaker"), text)

    def _read_group_metadata(self, row: Row) -> Document:
        """Consecutive turns have the same metadata, so it is parsed once for them."""
        cells = [row.cells.get(key) for key in self.reader.metadata_keys]
        if cells != self.last_metadata[0]:
            metadata = self.reader.read_metadata(row).normalise_names()
            self.last_metadata = cells, replace(metadata, url=metadata.url.partition("#")[0])
        return self.last_metadata[1]

    def _drop_text(self, row: Row) -> Row:
        return Row(row.number, {key: row[key] for key in self.reader.metadata_keys})

    def _join_parts(self, row: Row, metadata: Document, parts: list[Part]) -> Document:
        texts = [part.text for part in parts]
        former_ids = tuple(
            {id for text in texts for id in self.reader.list_former_ids(row, metadata.network, partial(str, text))}
        )
        if self.reader.has_snippets:
            url = metadata.url and metadata.url + archive_tables.SNIPPETS_QUERY
            metadata = replace(metadata, url=url, source=metadata.source or "captions")
            return replace(metadata, text=archive_tables.join_snippets(texts), former_ids=former_ids)
        text = join_turns(
            (Turn(part.speaker, part.text) for part in parts), self.reader.options.source or metadata.source
        )
        return replace(metadata, text=text, former_ids=former_ids)

    def _sort(self, parts: list[Part]) -> list[Part]:
        """Sort by `order`, if it is numeric. Turn numbers that repeat belong to several broadcasts, and are ignored."""
        has_ties = len({part.order for part in parts}) < len(parts)
        if all(NUMBER.fullmatch(part.order) for part in parts) and (self.reader.has_snippets or not has_ties):
            return sorted(parts, key=lambda part: float(part.order))
        return parts
