"""Sections that need no model: mentions and coverage."""

import polars as pl

from mediastance.core.schemas import FEED_KEY
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import SOURCE_NAMES, Block, Chart, Section, Table, format_quoted_list
from mediastance.tasks.report.evidence import encode_evidence, encode_period_evidence
from mediastance.tasks.slicing.coverage import count_monthly_transcripts

MEASURES = {"period_share": "Share of the network's mentions", "per_1000": "Mentions per 1,000 sentences"}


def build_mention_table(result: Result) -> Table:
    headings = {"all_sentences": "all sentences", "per_1000": "per 1,000", "period_share": "share of mentions"}
    return Table("Mentions", result.mentions.rename(headings))


def build_mention_section(result: Result) -> Section:
    blocks: list[Block] = []
    for (source,), cells in result.mentions.partition_by("source", as_dict=True).items():
        for column, title in MEASURES.items():
            sentences = encode_period_evidence(result.study, "mentions", with_hypothesis=False)
            points = cells.select("network", sentences, x="period", y=column, thin=pl.col("thin") != "")
            blocks.append(Chart(f"{title}, in {SOURCE_NAMES[source]}", "bars", title, points))
    text = f"Sentences with {format_quoted_list(result.study.keywords)}."
    return Section("mentions", "Mentions", [text, *blocks, build_mention_table(result)] if blocks else [])


def build_coverage_section(result: Result) -> Section:
    sentence_counts = result.selection.in_periods.group_by(*FEED_KEY, month=pl.col("date").dt.month_start()).len()
    months = (
        count_monthly_transcripts(result.selection.transcripts)
        .join(sentence_counts, on=[*FEED_KEY, "month"], how="left")
        .fill_null(0)
    )
    months = months.sort("source", "network", "month", descending=[True, False, False])
    marks = [(period.start, period.name) for period in result.study.timeline]
    blocks: list[Block] = []
    for (source,), rows in months.partition_by("source", as_dict=True).items():
        sentences = encode_evidence(pl.col("month"), pl.col("month").dt.month_end(), "len", with_hypothesis=False)
        points = rows.select("network", sentences, x="month", y="transcripts")
        source_marks = marks if len(result.mentions.filter(source=source)) else []
        blocks.append(
            Chart(f"Transcripts per month, in {SOURCE_NAMES[source]}", "lines", "Transcripts", points, source_marks)
        )
    gaps = result.selection.gaps
    blocks.append(Table("Gaps", gaps) if len(gaps) else "No month is empty, and no download has failed.")
    return Section("coverage", "Coverage", blocks)
