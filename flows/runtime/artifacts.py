"""Publish the report's sections as artifacts, under keys that stay the same from run to run."""

from dataclasses import replace

from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import ArtifactFilter, ArtifactFilterKey, ArtifactFilterTaskRunId
from prefect.client.schemas.sorting import ArtifactSort

from mediastance.flows.summary import build_summary
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import Block, Chart, Section, Table
from mediastance.tasks.report.render.markdown import escape_markdown, render_markdown
from mediastance.tasks.report.sections.outline import build_cautions
from mediastance.tasks.report.sections.ratios import build_ratio_table

RATIOS_KEY = "entailment-ratios"
NO_RATIOS_NOTICE = "The latest analysis produced no ratios."
WITHDRAWN_NOTICE = "The latest report does not have this section. Earlier versions are out of date."


def publish_section(section: Section) -> None:
    """The page of a key, which can be bookmarked, shows only the description. A version's page adds the data."""
    tables: list[Block] = [block for block in section.blocks if isinstance(block, Table)]
    has_chart = any(isinstance(block, Chart) for block in section.blocks)
    shown = [block for block in section.blocks if not (isinstance(block, Table) and block.folded and has_chart)]
    create_markdown_artifact(
        render_markdown(tables or shown), key=section.key, description=_render_description(section.title, shown)
    )


def publish_result(result: Result, sections: list[Section]) -> None:
    """Publish a new version of every key of the previous report too, so that no stale number stays the latest."""
    withdrawn_keys = _read_previous_keys() - {RATIOS_KEY, *(section.key for section in sections)}
    # An artifact is read alone, so each repeats the cautions from the top of the report.
    cautions = build_cautions(result)
    has_ratios = not result.ratios.is_empty()
    summary = build_summary(result) if has_ratios else [NO_RATIOS_NOTICE]
    create_table_artifact(
        build_ratio_table(result).cells() if has_ratios else [],
        key=RATIOS_KEY,
        description=_render_description(result.study.title, [*summary, *cautions]),
    )
    for section in sections:
        blocks = [block for block in section.blocks if not (isinstance(block, Table) and block.wide)]
        publish_section(replace(section, blocks=[*cautions, *blocks]))
    for key in sorted(withdrawn_keys):
        create_markdown_artifact(WITHDRAWN_NOTICE, key=key, description=WITHDRAWN_NOTICE)


def _render_description(title: str, blocks: list[Block]) -> str:
    return f"## {escape_markdown(title)}\n\n{render_markdown(blocks)}"


def _read_previous_keys() -> set[str]:
    """Return the keys of the sections that were published together with the latest ratios."""
    with get_client(sync_client=True) as client:
        ratios_filter = ArtifactFilter(key=ArtifactFilterKey(any_=[RATIOS_KEY]))
        latest = client.read_artifacts(artifact_filter=ratios_filter, sort=ArtifactSort.CREATED_DESC, limit=1)
        if not latest or not latest[0].task_run_id:
            return set()
        task_filter = ArtifactFilter(task_run_id=ArtifactFilterTaskRunId(any_=[latest[0].task_run_id]))
        artifacts = client.read_artifacts(artifact_filter=task_filter)
    return {artifact.key for artifact in artifacts if artifact.key and artifact.description != WITHDRAWN_NOTICE}
