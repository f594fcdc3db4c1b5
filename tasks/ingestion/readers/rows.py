"""Reads one row of a table: its metadata, and the documents in its text cell or in the file that it lists."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import get_args

from mediastance.core.records import Source, make_network_key, make_text_id, make_url_id
from mediastance.core.tables.dates import DateReader
from mediastance.core.tables.files import read_text
from mediastance.core.tables.formats import EXCEL_CELL_CHARS
from mediastance.core.tables.reading import Row, Table, stream_table, translate_read_errors
from mediastance.tasks.ingestion.readers import archive_tables
from mediastance.tasks.ingestion.readers.columns import ARCHIVE_COLUMNS, find_columns, list_required_columns
from mediastance.tasks.ingestion.readers.detection import (
    TABLE_SUFFIXES,
    get_suffix,
    read_documents,
    read_text_documents,
)
from mediastance.tasks.ingestion.readers.document import Document, ImportOptions, infer_source
from mediastance.tasks.ingestion.readers.metadata import is_placeholder, resolve_date, resolve_network, resolve_show
from mediastance.tasks.ingestion.readers.turns import Turn, join_turns, parse_list_cell

WEB_ADDRESS = re.compile(r"https?://", re.I)
DAY_OF_MONTH = re.compile(r"\d{1,2}(\.0)?")
TIME_WITHOUT_ZONE = re.compile(r"[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?$", re.I)
METADATA_FIELDS = "network", "date", "show", "url", "source"
EXTRA_METADATA_COLUMNS = "year", "month", "day", "time", "aired_time", "timezone", *ARCHIVE_COLUMNS


class RowReader:
    def __init__(self, table: Table, options: ImportOptions) -> None:
        self.table, self.options = table, options
        self.columns = find_columns(table.path, table.headers, options)
        self.dates = DateReader(self._read_date_column)
        self.has_snippets = self.columns["text"] == "snippet"
        keys = [*map(self.columns.get, METADATA_FIELDS), *EXTRA_METADATA_COLUMNS]
        self.metadata_keys = [key for key in table.headers if key in keys]
        """The columns that `read_metadata` depends on."""

    def read_row(self, row: Row) -> list[Document]:
        stated = self.read_metadata(row)
        if self.get_cell(row, "text") or not self.get_cell(row, "path"):
            cell = row.cells.get(self.columns["text"], "") if self.get_cell(row, "text") else ""
            contents, read_raw_text = self.read_text_cell(row, cell, stated.source), lambda: cell
        else:
            path = self.table.path.parent / self.get_cell(row, "path").replace("\\", "/")
            contents, read_raw_text = _read_listed_file(path), lambda: read_text(path)
        documents = [_merge_metadata(stated, content, is_only=len(contents) == 1) for content in contents]
        first = documents[0]
        if not first.is_verbatim or (first.source or infer_source(first.text)) == "captions":
            network = stated.network or first.network
            documents[0] = replace(first, former_ids=self.list_former_ids(row, network, read_raw_text))
        return documents

    def read_metadata(self, row: Row) -> Document:
        network, url, source = (self.get_cell(row, field) for field in ("network", "url", "source"))
        if WEB_ADDRESS.match(network):
            network, url = "", url or network
        source = self.options.source or source.lower()
        if item := archive_tables.find_archive_item(row, url):
            return replace(item, source=source if source in get_args(Source) else item.source)
        if source not in {"", *get_args(Source)}:
            fix = "if the column means something else, give --column source="
            raise ValueError(f"source: '{source[:40]}' is neither official nor captions; {fix}")
        date = self.options.date or resolve_date(self._compose_date(row), url, self.dates)
        network = self.options.network or network
        return Document(
            "", resolve_network(network, url), date, resolve_show(self.get_cell(row, "show"), url), url, source
        )

    def read_text_cell(self, row: Row, cell: str, source: str) -> list[Document]:
        if len(cell) == EXCEL_CELL_CHARS and cell.rstrip()[-1:] not in ".?!)":
            raise ValueError(f"the text ends at {EXCEL_CELL_CHARS:,} characters, where Excel cuts a cell; use `path`")
        if (turns := parse_list_cell(cell)) is None:
            return list(read_text_documents(cell)) or [Document("")]
        if speakers := parse_list_cell(self.get_cell(row, "speaker")):
            if len(speakers) != len(turns):
                raise ValueError(f"it has {len(turns)} utterances but {len(speakers)} speakers")
            turns = [Turn(speaker.text, turn.text) for speaker, turn in zip(speakers, turns, strict=True)]
        return [Document(join_turns(turns, source), source=source or "official")]

    def list_former_ids(self, row: Row, network: str, read_raw_text: Callable[[], str]) -> tuple[str, ...]:
        """Return the id that the row has if its text is stored unparsed, as corpora without a history hold it."""
        if url := self.get_cell(row, "url"):
            return () if self.has_snippets else (make_url_id(url),)
        if not network:
            return ()
        source = "captions" if self.get_cell(row, "source").lower() == "captions" else "official"
        return (make_text_id(source, make_network_key(network), read_raw_text()),)

    def get_cell(self, row: Row, field: str) -> str:
        value = row[self.columns[field]]
        return "" if is_placeholder(value) else value

    def _read_date_column(self) -> Iterator[str]:
        return map(self._compose_date, stream_table(self.table.path, list_required_columns(self.options))[1])

    def _compose_date(self, row: Row) -> str:
        value = self.get_cell(row, "date") if self.columns["date"] else row["day"]
        if "month" in row.cells and DAY_OF_MONTH.fullmatch(value):
            year, month, day = (part.removesuffix(".0") for part in (row["year"], row["month"], value))
            # A short year would be taken for the day.
            value = f"{year:?>4}-{month:0>2}-{day:0>2}"
        if value and not is_placeholder(zone := row["timezone"]):
            time = "" if ":" in value else row["time"] or row["aired_time"]
            if ":" in time or TIME_WITHOUT_ZONE.search(value):
                value = f"{value} {time} {zone}"
        return value


def _read_listed_file(path: Path) -> list[Document]:
    if not path.is_file():
        raise ValueError(f"there is no text, and there is no file {path}")
    with translate_read_errors(path):
        documents = list(read_documents(path))
    if get_suffix(path) in TABLE_SUFFIXES and documents[0].is_verbatim:
        raise ValueError(f"{path} is a table or invalid JSON, not a transcript; import a table directly")
    return documents


def _merge_metadata(stated: Document, content: Document, is_only: bool) -> Document:
    """The row describes a file of one document. For a file of several, it only supplies what they lack."""
    first, second = (stated, content) if is_only else (content, replace(stated, url=""))
    date = first.date or second.date
    # A difference of one day is the difference between UTC and Eastern time, which the reader has allowed for.
    if date and content.date and abs((date - content.date).days) == 1:
        date = content.date
    source = stated.source or content.source
    return replace(
        content,
        network=first.network or second.network,
        date=date,
        show=first.show or second.show,
        # The URL of a captions item must not be given to the official transcript of the same broadcast.
        url=first.url or (second.url if source == (second.source or source) else ""),
        source=source,
    )
