"""Formatted columns that several sections share."""

import polars as pl

from mediastance.core.schemas import OUTCOMES
from mediastance.tasks.report.blocks import format_interval

MAX_RELATIVE_CHANGE = 10
"""An upper limit above +1,000% means that the earlier ratio is too close to 0 to divide by."""

THIN = pl.when("thin").then(pl.lit("thin")).otherwise(pl.lit("")).alias("caution")
CONTRADICTION = format_interval(*OUTCOMES["contradiction"].columns).alias("contradiction (95% interval)")
NET_STANCE = format_interval("net_stance", "net_low", "net_high", "+.3f").alias("net stance (95% interval)")


def format_basis(suffix: pl.Expr | None = None) -> pl.Expr:
    """Say whether a row is corrected, and on how many labels. `suffix` is appended to those that have labels."""
    word = pl.col("estimator").replace({"mixed": "partly corrected"})
    text = pl.concat_str(pl.format("{}, {} labels", word, "audit_labels"), pl.lit("") if suffix is None else suffix)
    return pl.when(estimator="plain").then(pl.lit("uncorrected")).otherwise(text).alias("basis")


def format_cell_basis() -> pl.Expr:
    basis = format_basis(pl.format(", up to {}", "audited_through").fill_null(""))
    return pl.when(pl.col("sentences") > 0).then(basis).alias("basis")


def format_comparison_basis() -> pl.Expr:
    return format_basis(pl.format(" (fewest in a cell: {})", "min_cell_labels"))


def format_relative_change() -> pl.Expr:
    interval = format_interval("relative", "relative_low", "relative_high", "+.0%")
    is_bounded = pl.col("relative_high") <= MAX_RELATIVE_CHANGE
    return pl.when(is_bounded).then(interval).otherwise(pl.lit("earlier ratio too near 0"))
