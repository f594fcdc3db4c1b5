"""Commands that crawl the sources."""

import datetime as dt
from typing import Annotated

import typer

from mediastance.app.commands.options import WorkspaceOption, connect_to_prefect, open_workspace
lazy from mediastance.app.commands.analysis import print_analysis
lazy from mediastance.flows.ingestion import backfill as backfill_flow
lazy from mediastance.flows.ingestion import nightly as nightly_flow
lazy from mediastance.tasks.ingestion.check import FeedCheck, check_feeds

app = typer.Typer()

DateOption = Annotated[dt.datetime, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD")]


@app.command()
def backfill(
    start: DateOption,
    end: DateOption,
    network: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A network, such as cnn; may be repeated.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Crawl a range of days, then analyse. Run it again to resume."""
    with connect_to_prefect(workspace) as root:
        print_analysis(backfill_flow(start.date(), end.date(), network, root))


@app.command()
def nightly(workspace: WorkspaceOption = None) -> None:
    """Crawl the days that are missing, then analyse with the scorer of the last report."""
    with connect_to_prefect(workspace) as root:
        print_analysis(nightly_flow(root))


@app.command()
def check(workspace: WorkspaceOption = None) -> None:
    """Fetch a page or two from each source, and say whether its parser still works."""
    has_failed = False
    for result in check_feeds(open_workspace(workspace).study.crawl):
        print(format_feed_check(result), flush=True)
        has_failed |= result.sample is None
    raise typer.Exit(has_failed)


def format_feed_check(result: FeedCheck) -> str:
    if (sample := result.sample) is None:
        return f"FAILED {result.feed}: {result.error}"
    word_count = len(sample.text.split())
    return f"ok     {result.feed}: {sample.show or 'Unnamed show'}, {sample.date}, {word_count:,} words: {sample.url}"
