"""Estimates for subsets of a network's sentences: quarters, shows and speakers."""

import polars as pl

from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import Block, Section, Table, format_interval, split_with_titles
from mediastance.tasks.report.sections.columns import CONTRADICTION, NET_STANCE, format_basis
from mediastance.tasks.sampling.audit import MIN_LABEL_COUNT

MAX_SPEAKER_COUNT = 12
MIN_SPEAKER_SENTENCES = 20
MAX_UNFOLDED_ROWS = 40


def build_breakdown_section(result: Result) -> Section:
    quarter = pl.format("{} Q{}", pl.col("start").dt.year(), pl.col("start").dt.quarter()).alias("quarter")
    speakers = (
        result.by_speaker.filter(pl.col("sentences") >= MIN_SPEAKER_SENTENCES)
        .sort("network", "sentences", "speaker", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("source", "hypothesis", "network") < MAX_SPEAKER_COUNT)
    )
    blocks = [
        *_build_tables("By show", result.by_show, "show", "period"),
        *_build_tables("By quarter", result.by_quarter, quarter),
        *_build_tables("By speaker, over all periods", speakers, "speaker"),
    ]
    text = (
        f"A row is corrected if the audit covers it with at least {MIN_LABEL_COUNT} labels. Speakers are each "
        f"network's {MAX_SPEAKER_COUNT} most frequent, among those with {MIN_SPEAKER_SENTENCES} keyword sentences."
    )
    return Section("breakdowns", "Shows, quarters and speakers", [text, *blocks] if blocks else [])


def _build_tables(heading: str, subsets: pl.DataFrame, *key: str | pl.Expr) -> list[Block]:
    ratio = format_interval("share").alias("ratio (95% interval)")
    return [
        Table(
            f"{heading}: {title}",
            rows.select("network", *key, ratio, CONTRADICTION, NET_STANCE, format_basis(), "sentences"),
            folded=index > 0 or len(rows) > MAX_UNFOLDED_ROWS,
        )
        for index, (title, rows) in enumerate(split_with_titles(subsets))
    ]
