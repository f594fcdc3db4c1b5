"""Sections that show whether a ratio depends on the mix of shows, the keywords, the wording or the cascade."""

import polars as pl

from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import Block, Section, Table, format_interval, split_with_titles


def build_robustness_section(result: Result) -> Section:
    blocks: list[Block] = []
    for index, (title, cells) in enumerate(split_with_titles(result.ratios)):
        rows = cells.select(
            "network",
            "period",
            pl.col("plain_ratio").alias("uncorrected, as aired"),
            format_interval("fixed_mix_ratio", "fixed_mix_low", "fixed_mix_high").alias("uncorrected, at a fixed mix"),
            pl.col("fixed_mix_covers").alias("share of sentences used"),
        )
        blocks.append(Table(f"At a fixed mix of shows: {title}", rows, folded=index > 0))
    for title, cells in split_with_titles(result.without_each_keyword):
        rows = cells.sort("left_out", "network", maintain_order=True).select(
            pl.col("left_out").alias("left out"),
            "network",
            "period",
            format_interval("share").alias("uncorrected ratio"),
            "sentences",
        )
        blocks.append(Table(f"With each keyword left out: {title}", rows, folded=True))
    if blocks:
        blocks.insert(
            0,
            "These ratios are uncorrected, and their 95% intervals leave out the model's error. A ratio can move "
            "because the mix of shows did. At a fixed mix, each show has its weight over all periods, and only shows "
            "that appear in every period count.",
        )
    if len(result.agreement):
        if result.model and result.model.card and result.study.training.recipe != "plain":
            blocks.append(
                "Training gave equivalent hypotheses the same labels, so their agreement is no independent check."
            )
        rows = result.agreement.rename({"same_as": "same as", "same_label": "same label"})
        blocks.append(Table("Agreement between equivalent hypotheses", rows))
    return Section("robustness", "Robustness", blocks)


def build_cascade_section(result: Result) -> Section | None:
    if not (result.model and result.model.student):
        return None
    text = (
        f"{result.model.student.summary} The shift is the cascade's ratio minus the full model's, on the sentences "
        "that both scored. It is subtracted from the uncorrected ratios by period, but not from those of timelines, "
        "breakdowns or robustness."
    )
    columns = "network", "period", "sentences", "checked", pl.col("cascade_shift").alias("shift")
    tables = [
        Table(title, cells.select(columns), folded=index > 0)
        for index, (title, cells) in enumerate(split_with_titles(result.ratios))
    ]
    return Section("cascade", "The cascade's shift", [text, *tables])
