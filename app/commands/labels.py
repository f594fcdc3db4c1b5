"""Commands that import, draw and collect labels."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from mediastance.app.commands.options import PrecisionOption, WorkspaceOption, connect_to_prefect, open_workspace
lazy from mediastance.app.commands.output import fail_on_rejections, print_blocks
lazy from mediastance.app.labelling.server import serve_page
lazy from mediastance.flows.labelling import labels_next
lazy from mediastance.tasks.labelling.import_labels import LabelImport, import_labels
lazy from mediastance.tasks.labelling.sheets import check_sheet_target, write_sheet
lazy from mediastance.tasks.sampling.rounds import list_open_items

app = typer.Typer()
labels = typer.Typer(no_args_is_help=True, help="Import labels, draw the next sentences to label, or restore a backup.")
app.add_typer(labels, name="labels")


@labels.command("import")
def import_label_file(
    file: Path,
    labeller: Annotated[
        str, typer.Option(metavar="NAME", help="For rows that name none; by default the file's name.")
    ] = "",
    model_labelled: Annotated[
        bool | None,
        typer.Option(
            "--model-labelled/--human-labelled",
            help="Declare the file's labellers to be models, whose labels never count in an audit, or revoke that.",
        ),
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Add labels from a table with text and label; hypothesis, labeller, split, flagged and note are optional."""

    result = import_labels(open_workspace(workspace), file, labeller, model_labelled)
    print(*_format_import(result), sep="\n")
    fail_on_rejections(result.rejected)


@labels.command("next")
def draw_next_batch(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A blind sheet: .csv, .xlsx, or .json for Label Studio.")
    ] = None,
    strategy: Annotated[
        str | None, typer.Option(help="audit, random, certainty, inconsistency, margin or minority.")
    ] = None,
    size: Annotated[int | None, typer.Option(min=1)] = None,
    precision: PrecisionOption = None,
    contrast: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Plan the audit for this contrast: a name in study.toml, or a gap such as 'cnn - fox'."
        ),
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Draw the next sentences to label: the audit by default, or a training batch with --strategy."""

    if out:
        check_sheet_target(out)
    with connect_to_prefect(workspace) as root:
        print_blocks(labels_next(root, strategy, size, precision, contrast).blocks)
    if out and (renamed_path := write_sheet(list_open_items(open_workspace(workspace)), out)):
        print(f"{out} already existed and may hold answers, so it was renamed to {renamed_path}.")
    print(
        f"Fill in {out}, then run `mediastance labels import` on it." if out else "Label them with `mediastance label`."
    )


@labels.command("restore")
def restore_labels(
    backup: Annotated[Path | None, typer.Argument(help="By default the latest intact backup in backups/.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Replace labels.sqlite with a backup. The replaced file is kept."""

    store = open_workspace(workspace).labels
    source_path, replaced_path = store.restore_backup(backup)
    print(f"Restored {len(store.read_answers()):,} answers from {source_path}.")
    if replaced_path:
        print(f"The replaced file is now {replaced_path}.")


@app.command("label")
def open_labelling_page(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 8421,
    labeller: Annotated[str, typer.Option(metavar="NAME", help="Without it, the page asks.")] = "",
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    workspace: WorkspaceOption = None,
) -> None:
    """Open the page for labelling drawn sentences and adjudicating disputes."""

    serve_page(open_workspace(workspace), port, labeller, browser)


def _format_import(result: LabelImport) -> Iterator[str]:
    outcomes = result.outcomes
    yield f"Labels: {outcomes['new']:,} new, {outcomes['changed']:,} changed, {outcomes['known']:,} already there."
    if result.default_labellers:
        yield f"No labeller is named, so they are stored under {', '.join(map(repr, result.default_labellers))}."
    if result.model_labellers:
        yield (
            f"All labels by {', '.join(map(repr, result.model_labellers))} are model-labelled: "
            "they never count in an audit, and a person's answer overrides them."
        )
    if result.inferred_hypothesis_count:
        yield f"{result.inferred_hypothesis_count:,} name no hypothesis, and got the one their sentence was drawn for."
    if 0 < result.undrawn_count < outcomes.total():
        yield f"{result.undrawn_count:,} match no drawn sentence, unlike the rest, and are stored as they are written."
    if result.blank_count:
        yield f"{result.blank_count:,} rows have no label yet."
    for hypothesis, count in result.unknown_hypotheses.items():
        yield f"{count:,} are about '{hypothesis}', which is not in the study; they are kept, but not used."
    if result.dispute_count:
        yield f"Labellers disagree on {result.dispute_count:,} sentences; adjudicate them with `mediastance label`."
