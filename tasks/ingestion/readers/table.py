"""A table with a row for each transcript, turn or snippet. A row holds its text, or the path of a file."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from mediastance.core.errors import UserError
from mediastance.core.tables.reading import stream_table
from mediastance.tasks.ingestion.readers.columns import ARCHIVE_COLUMNS, list_required_columns
from mediastance.tasks.ingestion.readers.document import Document, ImportOptions
from mediastance.tasks.ingestion.readers.parts import PartCollector
from mediastance.tasks.ingestion.readers.rows import RowReader


class TranscriptTable:
    def __init__(self, path: Path, options: ImportOptions) -> None:
        """Read the header. Raise `MissingColumnError` if the table lacks a required column."""
        hint = "name yours, as in --column text=HEADING"
        self.table, self.rows = stream_table(path, list_required_columns(options), hint=hint)
        self.reader = RowReader(self.table, options)

    def check_network_column(self) -> None:
        has_identifier = not self.table.headers.keys().isdisjoint(ARCHIVE_COLUMNS)
        has_column = any(self.reader.columns[field] for field in ("network", "url", "path"))
        if not (self.reader.options.network or has_identifier or has_column):
            fix = "give --network NAME, or --column network=HEADING"
            raise UserError(f"{self.table.path} has no column named 'network'; {fix}")

    def read_documents(self) -> Iterator[tuple[int, Document]]:
        """Yield each document with the number of its first row. Rows that cannot be read go to `table.rejected`."""
        with closing(PartCollector(self.reader)) as parts:
            for row in self.rows:
                try:
                    if parts.is_part(row):
                        parts.add_row(row)
                    else:
                        yield from ((row.number, document) for document in self.reader.read_row(row))
                except (UserError, ValueError, OSError) as error:
                    self.table.reject(row, str(error))
            yield from parts.iter_documents()
