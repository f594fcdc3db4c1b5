"""The section on labelling rounds and the learning curve."""

import polars as pl

from mediastance.tasks.report.blocks import Block, Chart, Section, Table, format_interval
from mediastance.tasks.training.train import MIN_VALIDATION_LABELS


def build_rounds_section(counts: pl.DataFrame, curve: pl.DataFrame) -> Section:
    blocks: list[Block] = [Table("Labels by round and class", counts)]
    if len(curve):
        # A bootstrap of a handful of labels can give an interval of no width.
        curve = curve.with_columns(pl.when(pl.col("validation") >= MIN_VALIDATION_LABELS).then(pl.col("low", "high")))
        points = curve.select("low", "high", network=pl.lit("macro-F1"), x="labels", y="f1")
        label_count = curve["validation"][0]
        advice = (
            "Stop when it has levelled off."
            if label_count >= MIN_VALIDATION_LABELS
            else "So few cannot show when to stop."
        )
        blocks += [
            f"The learning curve, on {label_count:,} validation labels. {advice}",
            Chart("Learning curve", "lines", "Macro-F1", points, x_title="Labels trained on"),
            Table(
                "Learning curve",
                curve.select("model", "labels", format_interval("f1").alias("macro-F1 (95% interval)")),
            ),
        ]
    return Section("labelling-rounds", "Labelling", blocks)
