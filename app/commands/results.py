"""Commands that export and archive results."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from mediastance.app.commands.options import OutputOption, WorkspaceOption, open_workspace
lazy from mediastance.core.errors import UserError
lazy from mediastance.core.tables.writing import check_output_path
lazy from mediastance.tasks.results.export import export_all_sentences, export_table
lazy from mediastance.tasks.results.freeze import freeze_result

app = typer.Typer()


@app.command()
def export(
    table: Literal[
        "sentences", "scores", "labels", "ratios", "differences", "changes", "contrasts", "design", "validation"
    ],
    out: OutputOption,
    all_sentences: Annotated[bool, typer.Option("--all", help="Every sentence, whatever the study selects.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write one of the workspace's tables to a file."""

    check_output_path(out)
    if not all_sentences:
        export_table(open_workspace(workspace), table, out)
    elif table == "sentences":
        export_all_sentences(open_workspace(workspace), out)
    else:
        raise UserError("--all applies only to `export sentences`")
    print(f"Wrote {out}.")


@app.command()
def freeze(
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A new .zip; by default under frozen/.")] = None,
    with_model: Annotated[bool, typer.Option("--with-model", help="Include the tuned model's weights.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Archive the result, from the full model alone, with what is needed to reproduce it."""

    print(f"Wrote {freeze_result(open_workspace(workspace), out, with_model)}.")
