"""Commands that import, remove and inspect transcripts."""

import datetime as dt
from pathlib import Path
from typing import Annotated, Literal

import typer

from mediastance.app.commands.options import WorkspaceOption, open_workspace
from mediastance.core.errors import UserError
lazy from mediastance.app.commands.output import fail_on_rejections, print_blocks
lazy from mediastance.core.text import normalise_whitespace
lazy from mediastance.tasks.ingestion.import_transcripts import Sample, TranscriptImport, import_transcripts
lazy from mediastance.tasks.ingestion.readers.document import ImportOptions
lazy from mediastance.tasks.ingestion.remove_transcripts import (
    RemovalFilter,
    list_history,
    remove_transcripts,
    restore_transcripts,
)
lazy from mediastance.tasks.report.blocks import Table
lazy from mediastance.tasks.slicing.keywords import count_keyword_forms

app = typer.Typer()

SAMPLE_CHARS = 160

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]
SourceOption = Annotated[Literal["official", "captions"] | None, typer.Option(help="Official text or captions.")]


def _make_date_option(help_text: str) -> object:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help_text)


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...")],
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=HEADING", help="The column that holds a field; may be repeated.")
    ] = None,
    network: Annotated[str, typer.Option(metavar="NAME", help="The network of every transcript.")] = "",
    date: Annotated[dt.datetime | None, _make_date_option("The air date of every transcript.")] = None,
    show: Annotated[str, typer.Option(metavar="NAME", help="The show of every transcript.")] = "",
    source: SourceOption = None,
    dry_run: DryRunOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Add transcripts from tables, captions, database exports, documents or saved pages.

    A table has network, date, and text or path; show, url, source and speaker are optional.
    """
    if any("=" not in assignment for assignment in column or []):
        raise UserError("--column takes FIELD=HEADING, as in --column text=transcript")
    assignments = (assignment.partition("=") for assignment in column or [])
    columns = {name.strip().lower(): heading for name, _, heading in assignments}
    options = ImportOptions(columns, network, date and date.date(), show, source or "")
    result = import_transcripts(open_workspace(workspace).corpus, paths, options, dry_run)
    if dry_run and len(result.summary):
        print_blocks([Table("Transcripts", result.summary), *map(_format_sample, result.samples)])
    print(*_format_import(result), sep="\n")
    if dry_run:
        print("This was a dry run: nothing was stored.")
    fail_on_rejections(result.rejected)


def _format_sample(sample: Sample) -> str:
    """Show both ends of the text, where a header or a footer would be."""
    row, text = sample.row, normalise_whitespace(sample.text)
    fields = [sample.outcome, row.source, row.network, str(row.date), row.show, f"{len(text):,} characters"]
    if len(text) > SAMPLE_CHARS:
        text = f"{text[: SAMPLE_CHARS // 2]} ... {text[-SAMPLE_CHARS // 2 :]}"
    return f"{', '.join(filter(None, fields))}:\n  {text}"


def _format_import(result: TranscriptImport) -> list[str]:
    counts = result.counts
    lines = [f"Transcripts: {counts['new']:,} new, {counts['revised']:,} revised, {counts['known']:,} already there."]
    if counts["excerpt"]:
        lines.append(
            f"Not stored: {counts['excerpt']:,} much shorter than the transcript with the same url. "
            "To replace that one, `remove` it first."
        )
    if result.rerun_count:
        lines.append(
            f"Stored as reruns: {result.rerun_count:,} with the text of a stored transcript but another date or show. "
            "If they are corrections, `remove` the earlier import."
        )
    if result.skipped:
        lines.append(
            f"Skipped: {len(result.skipped):,} files that are tables or state no network and air date, "
            f"such as {result.skipped[0]}."
        )
    if result.has_snippets:
        lines.append("Snippets are not whole broadcasts, so their mention rates have no meaning.")
    if result.change:
        lines.append(f"To undo this import: mediastance remove --import {result.change.number}")
    return lines


@app.command()
def remove(
    imported: Annotated[
        str, typer.Option("--import", metavar="NUMBER|PATH", help="Undo this import, or the import of this file.")
    ] = "",
    network: Annotated[list[str] | None, typer.Option(metavar="NAME", help="May be repeated.")] = None,
    source: SourceOption = None,
    start: Annotated[dt.datetime | None, _make_date_option("The first air date.")] = None,
    end: Annotated[dt.datetime | None, _make_date_option("The last air date.")] = None,
    ids: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="A transcript's id; may be repeated.")
    ] = None,
    restore: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Put back what this change removed or replaced.")
    ] = None,
    list_changes: Annotated[bool, typer.Option("--list", help="List the imports and removals.")] = False,
    dry_run: DryRunOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Take out of the corpus the transcripts that meet every condition given. They can be restored."""
    corpus = open_workspace(workspace).corpus
    conditions = RemovalFilter(
        imported, network or [], source or "", start and start.date(), end and end.date(), ids or []
    )
    if sum([list_changes, restore is not None, bool(conditions.describe())]) > 1:
        raise UserError("Give only one of --list, --restore and the conditions for a removal")
    if list_changes:
        changes = list_history(corpus)
        print_blocks([Table("Changes", changes) if len(changes) else "The corpus has no recorded changes."])
        return
    if restore is None:
        result = remove_transcripts(corpus, conditions, dry_run)
    else:
        result = restore_transcripts(corpus, restore, dry_run)
    for title, summary in {"Removed": result.removed, "Restored": result.restored}.items():
        if len(summary):
            print_blocks([f"{title}: {summary['transcripts'].sum():,} transcripts.", Table(title, summary)])
    if result.change is None:
        print("This was a dry run: nothing was changed.")
    elif len(result.removed):
        print(f"To undo this: mediastance remove --restore {result.change.number}")
    elif result.restored.is_empty():
        print("No transcript was removed: another import or a crawl supplied each of them too.")


@app.command()
def keywords(
    words: Annotated[list[str] | None, typer.Argument(help="By default, the study's keywords.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Count each network's sentences with these words, and with other forms of them."""

    note = "Sentences in the study's periods. The rows below (all sentences) are related forms, which do not count."
    print_blocks([Table("Keywords", count_keyword_forms(open_workspace(workspace), words or [])), note])
