"""Uncorrected ratios by week or month, which have too few audit labels to be corrected."""

import polars as pl

from mediastance.core.schemas import FEED_KEY
from mediastance.tasks.estimation.guards import MIN_SENTENCE_COUNT
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import Block, Chart, Section, Table, format_interval, split_with_titles
from mediastance.tasks.report.evidence import encode_evidence
from mediastance.tasks.slicing.periods import TREND_WEEKS

Y_TITLE = "Uncorrected entailment ratio"
LEGEND = (
    "These ratios are uncorrected, as the model gives them. "
    f"A hollow point has fewer than {MIN_SENTENCE_COUNT} sentences, or missing days."
)
# A point of a few sentences varies from 0 to 1, and would flatten the rest of the chart.
MIN_PLOTTED_SENTENCES = 10


def build_timeline_section(result: Result) -> Section:
    marks = [(period.start, period.name) for period in result.study.timeline]
    blocks: list[Block] = [
        Chart(title, "lines", Y_TITLE, _build_points(rows, result.timeline_step, result.selection.gaps), marks)
        for title, rows in split_with_titles(result.timeline.filter(pl.col("sentences") >= MIN_PLOTTED_SENTENCES))
    ]
    unit = "week" if result.timeline_step == "1w" else "month"
    text = f"By {unit}. {LEGEND} Points with fewer than {MIN_PLOTTED_SENTENCES} are left out."
    return Section("timeline", "Timeline", [text, *blocks] if blocks else [])


def build_trend_section(result: Result) -> Section:
    charts: list[Block] = [
        Chart(title, "lines", Y_TITLE, _build_points(rows, "1w", result.selection.gaps, is_recent=True))
        for title, rows in split_with_titles(result.trend)
    ]
    text = (
        f"The last {TREND_WEEKS} weeks. {LEGEND} "
        "Captions include clips of other people, so do not compare them with ratios from official transcripts."
    )
    week, ratio = pl.col("start").alias("week of"), format_interval("share").alias("uncorrected ratio")
    rows = result.trend.select("hypothesis", "network", week, ratio, "sentences")
    table = Table("Weekly ratios, with 95% intervals", rows, folded=True)
    return Section("recent-trend", "Recent trend", [text, *charts, table] if charts else [])


def _build_points(rows: pl.DataFrame, step: str, gaps: pl.DataFrame, is_recent: bool = False) -> pl.DataFrame:
    end = pl.col("start").dt.offset_by(step).dt.offset_by("-1d")
    gap_days = gaps.select(*FEED_KEY, start=pl.date_ranges("start", "end")).explode("start")
    gap_steps = gap_days.with_columns(pl.col("start").dt.truncate(step), has_gap=True).unique()
    points = rows.join(gap_steps, on=[*FEED_KEY, "start"], how="left").select(
        "network",
        "low",
        "high",
        encode_evidence(pl.col("start"), end, "sentences", is_recent=is_recent),
        x="start",
        y="share",
        thin=(pl.col("sentences") < MIN_SENTENCE_COUNT) | pl.col("has_gap").is_not_null(),
    )
    # A step without sentences gets a null point, which breaks the line.
    spans = points.group_by("network").agg(first=pl.col("x").min(), last=pl.col("x").max())
    steps = spans.select("network", x=pl.date_ranges("first", "last", step)).explode("x")
    filled = steps.join(points, on=["network", "x"], how="left").sort("network", "x")
    return filled.with_columns(pl.col("thin").fill_null(False), pl.col("evidence").fill_null(""))
