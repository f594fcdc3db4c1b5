"""Options and setup that several command groups share."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated

import typer

lazy from mediastance.core.workspace import Workspace
lazy from mediastance.flows.runtime.recipients import resolve_recipients
lazy from mediastance.flows.runtime.session import connect_to_server

# Typer does not resolve `type` statements, so these aliases are assignments.
WorkspaceOption = Annotated[
    Path | None,
    typer.Option("--workspace", "-w", metavar="DIR", help="The study's directory; by default the current one."),
]
OutputOption = Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .tsv, .jsonl, .parquet or .xlsx file.")]
ExactOption = Annotated[bool, typer.Option("--exact", help="Use the full model alone, and no student.")]
ScorerOption = Annotated[
    str, typer.Option(metavar="NAME", help="Use this scorer: general, a model's name, or the name of imported scores.")
]
PrecisionOption = Annotated[
    float | None, typer.Option(min=0.001, max=0.5, help="The half-width that every corrected ratio should reach.")
]

global_workspace: ContextVar[Path | None] = ContextVar("global_workspace", default=None)
"""A workspace that was named before the command."""


def get_workspace_root(directory: Path | None) -> Path:
    return (directory or global_workspace.get() or Path()).resolve()


def open_workspace(directory: Path | None) -> Workspace:
    return Workspace.open(get_workspace_root(directory))


@contextmanager
def connect_to_prefect(directory: Path | None) -> Iterator[str]:
    """Yield the workspace's path, as flows take it. Use a lazily imported flow only inside the block."""
    root = get_workspace_root(directory)
    # If the study names recipients, an invalid study must fail inside a flow run, which notifies them.
    if not resolve_recipients(root).block_names:
        Workspace.open(root)
    with connect_to_server(root):
        yield str(root)
