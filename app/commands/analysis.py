"""Commands that run an analysis."""

import os
from contextlib import suppress
from typing import Annotated

import typer

from mediastance.app.commands.options import (
    ExactOption,
    ScorerOption,
    WorkspaceOption,
    connect_to_prefect,
    get_workspace_root,
    open_workspace,
)
from mediastance.core.errors import UserError
lazy from mediastance.app.commands.layout import format_table, wrap_text
lazy from mediastance.app.commands.output import get_output_width, print_blocks
lazy from mediastance.flows.analysis import analyse as analyse_flow
lazy from mediastance.flows.outcome import Analysis, find_unchanged_analysis
lazy from mediastance.flows.runtime.session import has_running_server
lazy from mediastance.flows.separability import separability as separability_flow
lazy from mediastance.flows.summary import build_summary
lazy from mediastance.tasks.report.blocks import Table
lazy from mediastance.tasks.report.sections.models import describe_training
lazy from mediastance.tasks.report.sections.outline import build_cautions
lazy from mediastance.tasks.scoring.resolve import ScorerRequest

app = typer.Typer()


@app.command()
def analyse(
    zero_shot: Annotated[
        bool, typer.Option("--zero-shot", help="Use the base model as it is; not fit to publish.")
    ] = False,
    exact: ExactOption = False,
    scorer: ScorerOption = "",
    workspace: WorkspaceOption = None,
) -> None:
    """Clean, score and publish whatever is new, after training if the labels have changed."""
    request = ScorerRequest(zero_shot=zero_shot, name=scorer, exact=exact)
    # A server that is already running costs little, and someone may be watching its UI.
    if not has_running_server(get_workspace_root(workspace)):
        # The flow reports any error, and notifies of it.
        with suppress(UserError):
            if analysis := find_unchanged_analysis(open_workspace(workspace), request):
                print_analysis(analysis)
                return
    with connect_to_prefect(workspace) as root:
        print_analysis(analyse_flow(root, zero_shot, exact=exact, scorer=scorer))


@app.command()
def separability(
    shuffle: Annotated[
        bool, typer.Option("--shuffle", help="Shuffle the networks, as a check that gives 0.5.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Measure how well a classifier tells each pair of networks apart."""
    with connect_to_prefect(workspace) as root:
        print_blocks(separability_flow(root, shuffle).blocks)


def print_analysis(analysis: Analysis | None) -> None:
    """Print the result first, then its cautions, its scorer and the report's path."""
    if not analysis:
        return
    result, width = analysis.result, get_output_width()
    notes = [caution.text for caution in build_cautions(result)]
    if analysis.training and analysis.training.outcome != "unchanged":
        notes.append(describe_training(analysis.training))
    if result.model:
        notes.append(f"Scorer: {result.model.title}")
    for block in [*build_summary(result), *notes]:
        if isinstance(block, Table):
            print(wrap_text(block.title, width), format_table(block, width), "", sep="\n")
        elif isinstance(block, str):
            print(wrap_text(block, width))
    print(f"Report: {min(str(analysis.report_path), os.path.relpath(analysis.report_path), key=len)}")
