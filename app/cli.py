"""The `mediastance` command."""

import io
import os
import sqlite3
import sys

import typer

from mediastance.app.commands import analysis, crawling, labels, models, results, study, transcripts
from mediastance.app.commands.options import WorkspaceOption, global_workspace
from mediastance.core.errors import UserError
from mediastance.models import ModelError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for group in study, transcripts, crawling, labels, models, analysis, results:
    app.add_typer(group.app)


@app.callback()
def _workspace_first(workspace: WorkspaceOption = None) -> None:
    """Measure how much news outlets endorse a claim, and how that changes around events."""
    global_workspace.set(workspace)


def main(arguments: list[str] | None = None) -> None:
    os.environ["HF_HUB_VERBOSITY"] = "error"
    # Transcripts hold characters that an old terminal's encoding may lack.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="mediastance")
    except Exception as error:
        if not is_expected(error):
            raise
        sys.exit(f"Error: {' '.join(str(error).split())}")


def is_expected(error: Exception) -> bool:
    # Polars, safetensors and tokenizers each report a full disk in a type of their own, but in Rust's words.
    return isinstance(error, UserError | ModelError | OSError | sqlite3.DatabaseError) or "(os error " in str(error)
