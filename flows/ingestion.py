"""Crawl, then analyse: on demand for a range of days, or every night for the missing days."""

import datetime as dt
import threading
from collections.abc import Sequence

from prefect import allow_failure, get_run_logger
from prefect.client.schemas.objects import FlowRun
from prefect.deployments import run_deployment
from prefect.futures import PrefectFuture, wait

from mediastance.core.errors import UserError
from mediastance.core.records import get_today
from mediastance.core.storage.ledger import Feed
from mediastance.core.workspace import Workspace
from mediastance.flows.analysis import Analysis, run_analysis
from mediastance.flows.runtime.artifacts import publish_section
from mediastance.flows.runtime.steps import Handle, define_flow, define_task
from mediastance.tasks.ingestion.crawl import CrawlResult, DateRange, crawl_feed, resolve_date_range
from mediastance.tasks.ingestion.feeds import group_feeds_by_host, list_feeds, list_selected_feeds
from mediastance.tasks.ingestion.freshness import find_missing_range, find_stale_feeds
from mediastance.tasks.report.sections.crawls import build_crawl_section
from mediastance.tasks.scoring.resolve import ScorerRequest

type CrawlPlan = dict[Feed, DateRange]
type CrawlFutures = Sequence[PrefectFuture[CrawlResult]]


class IncompleteCrawlError(UserError):
    """Fails the task of one feed in the UI, and carries its result to the flow."""

    def __init__(self, result: CrawlResult) -> None:
        super().__init__(f"{result.feed}: " + "; ".join(result.errors))
        self.result = result


@define_flow
def backfill(
    start: dt.date, end: dt.date, networks: list[str] | None = None, workspace: str = ".", analyse_on: str = ""
) -> Analysis | None:
    """Crawl a range of days, then analyse. Running it again fetches only what is still missing.

    Args:
        start: The first air date.
        end: The last air date.
        networks: The networks to crawl, such as cnn. By default, all that the study selects.
        workspace: The study's directory.
        analyse_on: A deployment that does the analysis, such as one on a GPU pool. By default this run does it.
    """
    opened = Workspace.open(workspace)
    plan = plan_backfill(opened, start, end, networks)
    crawls = run_crawls(opened, plan)
    errors = publish_crawls(collect_results(crawls), wait_for=allow_failures(crawls))
    return analyse_crawls(opened, crawls, errors, analyse_on, keep_model=False)


@define_flow
def nightly(workspace: str = ".", analyse_on: str = "") -> Analysis | None:
    """Crawl the days that are missing, however long it has been, then analyse with the scorer of the last report.

    Args:
        workspace: The study's directory.
        analyse_on: A deployment that does the analysis, such as one on a GPU pool. By default this run does it.
    """
    opened = Workspace.open(workspace)
    plan = find_missing_days(opened)
    crawls = run_crawls(opened, plan)
    errors = publish_crawls(collect_results(crawls), wait_for=allow_failures(crawls))
    stale_feeds = check_freshness(opened, wait_for=allow_failures(crawls))
    return analyse_crawls(opened, crawls, errors + stale_feeds, analyse_on, keep_model=True)


@define_task
def plan_backfill(workspace: Workspace, start: dt.date, end: dt.date, networks: list[str] | None) -> Handle[CrawlPlan]:
    """Choose the feeds to crawl, and drop the days that are in the future."""
    date_range = resolve_date_range(start, end)
    feeds = list_feeds(workspace.study.crawl, networks) if networks else list_selected_feeds(workspace.study)
    if not feeds:
        raise UserError("No spider matches both [selection] networks and [crawl] sources; change them, or use `import`")
    return Handle(dict.fromkeys(feeds, date_range))


@define_task
def find_missing_days(workspace: Workspace) -> Handle[CrawlPlan]:
    """Find the range that each selected feed lacks, if its site still publishes."""
    feeds, today = list_selected_feeds(workspace.study), get_today()
    return Handle({feed: days for feed in feeds if (days := find_missing_range(workspace.corpus, feed, today))})


@define_task
def crawl(workspace: Workspace, plan: Handle[CrawlPlan], feed: Feed, cancel_event: threading.Event) -> CrawlResult:
    """Fetch the transcripts of one feed that the corpus lacks."""
    start, end = plan.value[feed]
    result = crawl_feed(workspace.corpus, workspace.study.crawl, feed, start, end, cancel_event)
    get_run_logger().info("%s, %s to %s: %s", feed, start, end, result.counts)
    if result.errors:
        raise IncompleteCrawlError(result)
    return result


@define_task
def publish_crawls(results: list[CrawlResult]) -> list[str]:
    """Publish the counts and errors of the crawls, and return the first error of each."""
    publish_section(build_crawl_section(results))
    return [f"{result.feed}: {result.errors[0]}" for result in results if result.errors]


@define_task
def check_freshness(workspace: Workspace) -> list[str]:
    """Return a message for each selected feed that has stopped yielding transcripts."""
    return list(map(str, find_stale_feeds(workspace.corpus, get_today(), list_selected_feeds(workspace.study))))


@define_task
def analyse_on_deployment(workspace: Workspace, deployment: str, keep_model: bool) -> None:
    """Run the analysis as another deployment, and wait for it."""
    flow_run = run_deployment(deployment, parameters={"workspace": str(workspace.root), "keep_model": keep_model})
    assert isinstance(flow_run, FlowRun) and flow_run.state
    if not flow_run.state.is_completed():
        raise UserError(f"{deployment} did not complete: {flow_run.state.message}")


def run_crawls(workspace: Workspace, plan: Handle[CrawlPlan]) -> CrawlFutures:
    """Crawl different hosts concurrently and the feeds of one host in sequence. Return the finished futures."""
    crawls: list[PrefectFuture[CrawlResult]] = []
    cancel_event = threading.Event()
    try:
        for feeds in group_feeds_by_host(plan.value, workspace.study.crawl):
            for index, feed in enumerate(feeds):
                previous = allow_failures(crawls[-1:]) if index else []
                task = crawl.with_options(task_run_name=f"crawl {feed}")
                # Prefect types wait_for only together with return_state, which it has deprecated.
                future = task.submit(workspace, plan, feed, cancel_event, wait_for=previous)  # type: ignore[call-overload]
                crawls.append(future)
        wait(crawls)
    finally:
        # Cancelling a flow interrupts only this thread. Without the event, the spiders would run to completion.
        cancel_event.set()
    return crawls


def collect_results(crawls: CrawlFutures) -> list[CrawlResult]:
    results = []
    for future in crawls:
        try:
            results.append(future.result())
        except IncompleteCrawlError as error:
            results.append(error.result)
    return results


def allow_failures(crawls: CrawlFutures) -> list[object]:
    return [allow_failure(future) for future in crawls]


def analyse_crawls(
    workspace: Workspace, crawls: CrawlFutures, errors: list[str], analyse_on: str, keep_model: bool
) -> Analysis | None:
    """Analyse and publish what was fetched, and only then fail the run if there are `errors`."""
    analysis = None
    try:
        if analyse_on:
            analyse_on_deployment(workspace, analyse_on, keep_model, wait_for=allow_failures(crawls))
        else:
            # Read study.toml again, since it may have been edited during a long crawl.
            analysis = run_analysis(Workspace.open(workspace.root), ScorerRequest(reported=keep_model), crawls)
    except UserError as error:
        errors = [*errors, str(error)]
    if errors:
        raise UserError(("The report is updated, but has gaps. " if analysis else "") + " | ".join(errors))
    return analysis
