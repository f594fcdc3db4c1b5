"""Reads the files and directories of an import as transcripts, and collects what cannot be read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from mediastance.core.errors import UserError, format_validation_error
from mediastance.core.records import Transcript
from mediastance.core.tables.files import decode_text, read_head
from mediastance.core.tables.reading import MissingColumnError, Rejection, Row, translate_read_errors
from mediastance.tasks.ingestion.readers.detection import (
    TABLE_SUFFIXES,
    get_suffix,
    is_export,
    is_json,
    may_be_table,
    read_documents,
)
from mediastance.tasks.ingestion.readers.document import Document, ImportOptions
from mediastance.tasks.ingestion.readers.table import TranscriptTable

DOCUMENT_SUFFIXES = {
    *(".html", ".htm", ".json", ".txt", ".docx", ".doc", ".rtf", ".pdf"),
    *(".srt", ".vtt", ".ttml", ".smi", ".ass", ".ssa"),
}
# In a directory, a file of these kinds that states no metadata is likelier a note than a transcript.
NOTE_SUFFIXES = {".txt", ".docx", ".rtf", ".pdf"}

type Reading = tuple[Path, Transcript, tuple[str, ...]]
"""The file that was named, a transcript from it, and the transcript's `former_ids`."""


@dataclass
class FileReader:
    options: ImportOptions
    rejected: list[Rejection] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    """The files in directories that are not transcripts."""
    has_snippets: bool = False

    def read_paths(self, paths: Sequence[Path]) -> Iterator[Reading]:
        """Raise `UserError` for a path that is missing, or for a table that cannot be read as a whole."""
        if missing := [path for path in paths if not (path.is_file() or path.is_dir())]:
            raise UserError(f"{missing[0]} is not a file")
        for path in paths:
            yield from self._read_directory(path) if path.is_dir() else self._read_file(path)

    def _read_directory(self, directory: Path) -> Iterator[Reading]:
        files = [path for path in sorted(directory.rglob("*")) if path.is_file() and not _is_asset(path, directory)]
        skipped_before = len(self.skipped)
        for path in files:
            # XML is mostly metadata that was downloaded beside the transcripts.
            if get_suffix(path) in DOCUMENT_SUFFIXES or (get_suffix(path) == ".xml" and not may_be_table(path)):
                yield from self._read_documents(path, skip_notes=get_suffix(path) in NOTE_SUFFIXES)
            else:
                self.skipped.append(path)
        if len(self.skipped) - skipped_before == len(files):
            raise UserError(
                f"{directory} holds no file that states its network and air date; "
                "name a table that lists the files in a path column, or give --network and --date"
            )

    def _read_file(self, path: Path) -> Iterator[Reading]:
        if table := self._open_table(path):
            return self._read_table(path, table)
        return self._read_documents(path)

    def _open_table(self, path: Path) -> TranscriptTable | None:
        with translate_read_errors(path):
            if not may_be_table(path):
                return None
            has_table_suffix = get_suffix(path) in TABLE_SUFFIXES
            try:
                table = TranscriptTable(path, self.options)
            except MissingColumnError:
                start = decode_text(read_head(path))
                if not start.strip() or is_export(start) or not (has_table_suffix or self.options.columns):
                    return None
                if get_suffix(path).startswith(".json") and not is_json(start):
                    raise ValueError("line 1 does not start a JSON object or an array of objects") from None
                raise
        # With --date, a line such as "Transcript" in a text file would pass for a header.
        if not (has_table_suffix or self.options.columns or sum(map(bool, table.reader.columns.values())) > 1):
            return None
        table.check_network_column()
        return table

    def _read_table(self, path: Path, table: TranscriptTable) -> Iterator[Reading]:
        self.has_snippets |= table.reader.has_snippets
        for row_number, document in table.read_documents():
            try:
                yield path, self._make_transcript(document), document.former_ids
            except ValueError as error:
                table.table.reject(Row(row_number, {}), _format_error(document, error))
        self.rejected += sorted(table.table.rejected, key=lambda rejection: rejection.row_number or 0)

    def _read_documents(self, path: Path, skip_notes: bool = False) -> Iterator[Reading]:
        try:
            with translate_read_errors(path):
                for document in read_documents(path):
                    if (
                        skip_notes
                        and not self.options.date
                        and not (document.date or document.source or document.location)
                    ):
                        self.skipped.append(path)
                        continue
                    try:
                        yield path, self._make_transcript(document), ()
                    except ValueError as error:
                        self.rejected.append(Rejection(f"{path}: {_format_error(document, error)}"))
        except (UserError, OSError) as error:
            self.rejected.append(Rejection(str(error)))

    def _make_transcript(self, document: Document) -> Transcript:
        options = self.options
        return replace(
            document,
            network=options.network or document.network,
            date=options.date or document.date,
            show=options.show or document.show,
            source=options.source or document.source,
        ).to_transcript()


def _is_asset(path: Path, directory: Path) -> bool:
    """Hidden files, Word's lock files, and the directory that a browser saves beside a page."""
    *parents, name = path.relative_to(directory).parts
    return name.startswith((".", "~$")) or any(
        part.startswith((".", "__MACOSX")) or (part.endswith("_files") and _has_page(path, part)) for part in parents
    )


def _has_page(path: Path, assets_name: str) -> bool:
    assets = next(parent for parent in path.parents if parent.name == assets_name)
    return any(assets.with_name(assets_name.removesuffix("_files") + suffix).exists() for suffix in (".html", ".htm"))


def _format_error(document: Document, error: ValueError) -> str:
    message = format_validation_error(error) if isinstance(error, ValidationError) else str(error)
    return f"{document.location}: {message}" if document.location else message
