"""Contrasts, differences between networks, and changes between periods."""

import polars as pl

from mediastance.tasks.estimation.comparisons import GAP
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import NETWORK_NAMES, Block, Section, Table, format_interval, split_with_titles
from mediastance.tasks.report.sections.columns import THIN, format_comparison_basis, format_relative_change

SIMULTANEOUS = format_interval("", "simultaneous_low", "simultaneous_high", "+.3f").alias("simultaneous interval")
DIFFERENCE = format_interval("difference", style="+.3f").alias("difference (95% interval)")
SIMULTANEOUS_NOTE = (
    "An interval that includes zero does not show a difference. Use the simultaneous intervals for a comparison that "
    "you picked after seeing its table: they hold together 95% of the time, for one outcome."
)


def build_contrast_section(result: Result) -> Section:
    gap_name = pl.col("contrast").str.split(" - ").list.eval(pl.element().replace(NETWORK_NAMES)).list.join(" minus ")
    blocks: list[Block] = []
    for index, (title, contrasts) in enumerate(split_with_titles(result.contrasts.drop_nulls("estimate"))):
        rows = contrasts.sort(pl.col("kind") == GAP, "contrast", maintain_order=True).select(
            pl.when(kind=GAP).then(gap_name).otherwise("contrast").alias("contrast"),
            pl.col("outcome").str.replace("_", " "),
            format_interval("estimate", style="+.3f").alias("estimate (95% interval)"),
            SIMULTANEOUS,
            format_comparison_basis(),
            THIN,
        )
        blocks.append(Table(title, rows, folded=index > 0))
    definitions = [
        f"“{contrast.name}” is the change of {_format_mean(contrast.treated)} from {_format_mean(contrast.before)} to "
        f"{_format_mean(contrast.after)}, minus that of {_format_mean(contrast.control)}."
        for contrast in result.study.contrasts
    ]
    gap_definition = "The gap between two networks is their difference, averaged over the periods that both have."
    text = " ".join([*definitions, gap_definition, SIMULTANEOUS_NOTE])
    return Section("contrasts", "Contrasts", [text, *blocks] if blocks else [])


def build_comparison_section(result: Result) -> Section:
    network_columns = "period", "network", pl.col("other").alias("minus")
    period_columns = "network", pl.col("before").alias("from"), pl.col("period").alias("to")
    relative = format_relative_change().alias("relative change")
    blocks = [
        *_build_tables("Between networks", result.differences, network_columns, [SIMULTANEOUS]),
        *_build_tables("Between periods", result.changes, period_columns, [SIMULTANEOUS, relative]),
    ]
    return Section("comparisons", "Differences and changes", [SIMULTANEOUS_NOTE, *blocks] if blocks else [])


def _build_tables(
    heading: str, comparisons: pl.DataFrame, key: tuple[str | pl.Expr, ...], extra_columns: list[pl.Expr]
) -> list[Block]:
    other_outcomes = [
        format_interval(f"{prefix}_difference", f"{prefix}_low", f"{prefix}_high", "+.3f").alias(
            f"{name} (95% interval)"
        )
        for prefix, name in (("contradiction", "contradiction"), ("net", "net stance"))
    ]
    tables: list[Block] = []
    for index, (title, rows) in enumerate(split_with_titles(comparisons)):
        entailment = rows.select(*key, DIFFERENCE, *extra_columns, format_comparison_basis(), THIN)
        others = rows.select(*key, *other_outcomes, format_comparison_basis(), THIN)
        tables += [
            Table(f"{heading}: {title}", entailment, folded=index > 0),
            Table(f"{heading}, in contradiction and net stance: {title}", others, folded=True),
        ]
    return tables


def _format_mean(names: list[str]) -> str:
    text = " and ".join(NETWORK_NAMES.get(name, name) for name in names)
    return f"the mean of {text}" if len(names) > 1 else text
