"""The headline numbers of a result, as tables narrow enough for a terminal and for an artifact's key page."""

import polars as pl

from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import NETWORK_NAMES, SOURCE_NAMES, Block, Table

THIN_MARK, PLAIN_MARK = "*", "†"
FOOTNOTES = {
    THIN_MARK: "Thin coverage: few sentences, transcripts or weeks, or gaps. See the report.",
    PLAIN_MARK: "Not corrected by the audit.",
}
SOURCE_NAME = pl.col("source").replace(SOURCE_NAMES)


def build_summary(result: Result) -> list[Block]:
    """Return a table of periods by networks for each source and hypothesis, or of mentions if there is no ratio."""
    cells = _describe_mentions(result) if result.ratios.is_empty() else _describe_ratios(result)
    cells = cells.sort("source", descending=True, maintain_order=True).with_columns(
        pl.col("network").replace(NETWORK_NAMES), text=pl.col("text") + _add_if(pl.col("thin") != "", THIN_MARK)
    )
    tables = [
        Table(title, _pivot_networks(part)) for (title,), part in cells.partition_by("title", as_dict=True).items()
    ]
    footnotes = [f"{mark} {note}" for mark, note in FOOTNOTES.items() if cells["text"].str.contains_any([mark]).any()]
    return [*tables, *_build_contrast_tables(result), *footnotes]


def _describe_mentions(result: Result) -> pl.DataFrame:
    return result.mentions.with_columns(
        title=pl.format("Keyword mentions, in {}", SOURCE_NAME),
        text=pl.col("mentions").map_elements("{:,}".format, pl.String),
    )


def _describe_ratios(result: Result) -> pl.DataFrame:
    is_corrected = pl.col("estimator") == "corrected"
    has_correction = is_corrected.any().over("source", "hypothesis")
    estimator = pl.when(has_correction).then(pl.lit("corrected")).otherwise(pl.lit("plain"))
    return result.ratios.with_columns(
        title=pl.format("“{}”, in {}: {} entailment ratio (95% CI)", "hypothesis", SOURCE_NAME, estimator),
        text=_format_estimate("entailment_ratio", ".3f", "–")
        + (" to " + pl.col("audited_through").cast(pl.String)).fill_null("")
        + _add_if(has_correction & ~is_corrected, PLAIN_MARK),
    )


def _build_contrast_tables(result: Result) -> list[Table]:
    if result.ratios.is_empty() or not result.study.contrasts:
        return []
    rows = result.contrasts.filter(kind="difference in differences").drop_nulls("estimate")
    rows = rows.select(
        "contrast",
        "outcome",
        _format_estimate("estimate", "+.3f", " to ").alias("estimate (95% interval)"),
        "estimator",
        title=pl.format("“{}”, in {}: difference in differences", "hypothesis", SOURCE_NAME),
    )
    return [
        Table(title, part) for (title,), part in rows.partition_by("title", as_dict=True, include_key=False).items()
    ]


def _add_if(condition: pl.Expr, mark: str) -> pl.Expr:
    return pl.when(condition).then(pl.lit(mark)).otherwise(pl.lit(""))


def _pivot_networks(cells: pl.DataFrame) -> pl.DataFrame:
    # The blank heading cannot collide with a network's name.
    return cells.rename({"period": " "}).pivot("network", index=" ", values="text")


def _format_estimate(column: str, number_format: str, separator: str) -> pl.Expr:
    def format_column(name: str) -> pl.Expr:
        return pl.col(name).map_elements(lambda value: format(value, number_format), pl.String)

    interval = " (" + format_column("low") + separator + format_column("high") + ")"
    return format_column(column) + interval.fill_null("")
