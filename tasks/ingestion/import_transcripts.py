"""Imports the transcripts that a researcher already holds."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mediastance.core.runtime.progress import track_progress
from mediastance.core.storage.corpus import Corpus
from mediastance.core.storage.history import ENTRY_SCHEMA, Change
from mediastance.core.storage.spool import CatalogRow, Spool, open_spool, summarise_rows
from mediastance.core.tables.reading import Rejection
from mediastance.tasks.ingestion.import_files import FileReader
from mediastance.tasks.ingestion.import_plan import Arrival, ImportPlan, plan_import
from mediastance.tasks.ingestion.readers.columns import check_field_names
from mediastance.tasks.ingestion.readers.document import ImportOptions

SAMPLE_COUNT = 5


@dataclass(frozen=True)
class Sample:
    row: CatalogRow
    outcome: str
    text: str


@dataclass(frozen=True)
class TranscriptImport:
    counts: Counter[str]
    """The number of transcripts that were `new`, `revised`, `known`, or an `excerpt` of a stored one."""
    rejected: list[Rejection]
    skipped: list[Path]
    rerun_count: int
    has_snippets: bool
    summary: pl.DataFrame
    """The `summarise_rows` of the transcripts that were read."""
    samples: list[Sample]
    change: Change | None
    """None for a dry run, and for an import that repeats an earlier one."""


def import_transcripts(
    corpus: Corpus, paths: Sequence[Path], options: ImportOptions | None = None, dry_run: bool = False
) -> TranscriptImport:
    """Store what can be read, and list the rest. For an unreadable table, raise `UserError` and store nothing."""
    reader = FileReader(options or ImportOptions())
    check_field_names(reader.options)
    arrivals: dict[str, Arrival] = {}
    resolved_paths: dict[Path, str] = {}
    read_count = 0
    with open_spool(corpus.root) as spool, track_progress("Importing transcripts") as on_progress:
        for read_count, (path, transcript, former_ids) in enumerate(reader.read_paths(paths), 1):
            row = spool.add(transcript)
            resolved_path = resolved_paths.get(path) or resolved_paths.setdefault(path, str(path.resolve()))
            arrivals.setdefault(row.digest, Arrival(row, resolved_path, former_ids))
            on_progress(read_count, 0)
        with corpus.history.lock():
            plan = plan_import(corpus, spool, list(arrivals.values()))
            change = None if dry_run else _record_import(corpus, paths, arrivals, plan)
            if change:
                corpus.apply_edit(plan.edit, spool.read_frame, lambda: change, on_progress)
        rows = [arrival.row for arrival in arrivals.values()]
        samples = _make_samples(spool, rows, plan)
    counts = Counter[str](plan.outcomes.values()) + Counter(known=read_count - len(arrivals))
    return TranscriptImport(
        counts,
        reader.rejected,
        reader.skipped,
        plan.rerun_count,
        reader.has_snippets,
        summarise_rows(rows),
        samples,
        change,
    )


def _record_import(
    corpus: Corpus, paths: Sequence[Path], arrivals: dict[str, Arrival], plan: ImportPlan
) -> Change | None:
    written = {row.digest for row in plan.edit.incoming}
    entries = pl.DataFrame(
        {
            "digest": list(arrivals),
            "path": [arrival.path for arrival in arrivals.values()],
            "written": [digest in written for digest in arrivals],
        },
        ENTRY_SCHEMA,
    )
    if not (plan.edit.incoming or plan.edit.outgoing):
        earlier = corpus.history.read_entries()
        if entries.join(earlier, on=["digest", "path"], how="anti").is_empty():
            return None
    description = str(paths[0]) + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
    return corpus.history.record_change("import", description, entries)


def _make_samples(spool: Spool, rows: list[CatalogRow], plan: ImportPlan) -> list[Sample]:
    """Take up to `SAMPLE_COUNT` rows at even intervals."""
    step = max(1, math.ceil(len(rows) / SAMPLE_COUNT))
    return [Sample(row, plan.outcomes[row.digest], spool.read_text(row.digest)) for row in rows[::step]]
