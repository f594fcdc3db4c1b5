"""Commands that create, inspect and serve a study."""

import os
import stat
import sys
from pathlib import Path
from typing import Annotated

import typer

from mediastance.app.commands.options import PrecisionOption, WorkspaceOption, get_workspace_root, open_workspace
from mediastance.core.defaults import DEFAULT_MODEL, SMALL_MODEL
from mediastance.core.errors import UserError
lazy from mediastance.app.commands.status_text import format_status
lazy from mediastance.app.demo.run import run_demo
lazy from mediastance.core.workspace import STUDY_FILE, Workspace
lazy from mediastance.flows.deployments import serve_flows
lazy from mediastance.flows.runtime.session import Server, find_server, run_server
lazy from mediastance.tasks.results.status import get_status

RATIOS_PAGE = "artifacts/key/entailment-ratios"

app = typer.Typer()


@app.command()
def demo(
    model: Annotated[str, typer.Option(metavar="NAME", help="The base: a hub name or a directory.")] = SMALL_MODEL,
) -> None:
    """Run the whole job on an invented sample, in a new workspace."""
    run_demo(Path.cwd(), model)


@app.command()
def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR")],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="A three-way NLI model: a hub name or a directory.")
    ] = DEFAULT_MODEL,
    corpus: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Share the transcripts of this workspace or corpus.")
    ] = None,
) -> None:
    """Start a workspace, with the example study to run or edit."""
    root = Workspace.create(directory, model, corpus).root
    advice = "run `mediastance keywords`" if corpus else "add transcripts with `mediastance import` or `backfill`"
    print(f"Wrote {root / STUDY_FILE}. Edit it to ask your own question; then, in that directory, {advice}.")


@app.command()
def status(precision: PrecisionOption = None, workspace: WorkspaceOption = None) -> None:
    """Say what the workspace holds and what to do next. Fails if the data has gone stale."""
    workspace_status = get_status(open_workspace(workspace), precision)
    print(*format_status(workspace_status), *(f"Stale: {line}" for line in workspace_status.stale), sep="\n")
    raise typer.Exit(bool(workspace_status.stale))


@app.command()
def serve(port: Annotated[int, typer.Option(min=0, max=65535)] = 4200, workspace: WorkspaceOption = None) -> None:
    """Run the Prefect server, its UI and the nightly schedule, on loopback."""
    opened = open_workspace(workspace)
    with run_server(opened.root, port) as server:
        _print_links(server, with_password=_is_stdout_private())
        print(f"The nightly run starts at {opened.study.nightly.at:%H:%M} US Eastern. Ctrl-C stops.", flush=True)
        serve_flows(opened)


@app.command()
def ui(workspace: WorkspaceOption = None) -> None:
    """Print the links that log in to the running Prefect UI. They contain its password."""
    if not (server := find_server(get_workspace_root(workspace))):
        raise UserError("This user does not serve the workspace on this host; run `mediastance serve`")
    _print_links(server, with_password=True)


def _print_links(server: Server, with_password: bool) -> None:
    for title, page in ("Prefect UI", ""), ("Latest ratios", RATIOS_PAGE):
        print(f"{title}: {server.build_login_url(page) if with_password else server.build_page_url(page)}")
    if not with_password:
        print("Other users can read this output. For links that include the password, run `mediastance ui`.")


def _is_stdout_private() -> bool:
    """True for a terminal or a pipe. False for the systemd journal, and for a log file that others can read."""
    return not os.fstat(sys.stdout.fileno()).st_mode & (stat.S_IRGRP | stat.S_IROTH)
