"""The headline estimates of each network and period."""

import polars as pl

from mediastance.core.schemas import OUTCOMES, Outcome
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.estimation.stances import IS_CORRECTED
from mediastance.tasks.report.blocks import (
    Block,
    Chart,
    Section,
    Table,
    format_interval,
    format_quoted_list,
    split_with_titles,
)
from mediastance.tasks.report.evidence import encode_period_evidence
from mediastance.tasks.report.sections.columns import CONTRADICTION, NET_STANCE, format_cell_basis


def build_ratio_table(result: Result) -> Table:
    ratios = pl.concat([result.ratios.clear(), *(part for _, part in split_with_titles(result.ratios))])
    return Table("Entailment ratios", ratios.select("source", "hypothesis", *_list_ratio_columns(result)))


def build_ratio_section(result: Result) -> Section:
    blocks: list[Block] = []
    for index, (title, cells) in enumerate(split_with_titles(result.ratios)):
        rows = cells.select(_list_ratio_columns(result)).drop(
            CONTRADICTION.meta.output_name(), NET_STANCE.meta.output_name()
        )
        blocks += [_build_chart(result, title, cells, "entailment"), Table(title, rows, folded=index > 0, wide=True)]
    sentences = [
        f"The share of sentences with {format_quoted_list(result.study.keywords)} that entail the hypothesis.",
        "Whiskers are 95% intervals. A pale bar rests on thin coverage.",
    ]
    if result.corrected:
        sentences.append("Every bar is corrected for the model's errors by an audit.")
    elif _is_any_corrected(result.ratios):
        sentences.append("In a chart with corrected bars, the uncorrected ones are hatched.")
    if card := result.model and result.model.card:
        sentences.append(f"The model was trained on {card.training_summary}.")
    return Section("entailment-chart", "Entailment ratios", [" ".join(sentences), *blocks] if blocks else [])


def build_opposition_section(result: Result) -> Section:
    blocks: list[Block] = []
    for index, (title, cells) in enumerate(split_with_titles(result.ratios)):
        if cells["contradiction_ratio"].count():
            rows = cells.select("network", "period", CONTRADICTION, NET_STANCE, format_cell_basis())
            blocks += [_build_chart(result, title, cells, "contradiction"), Table(title, rows, folded=index > 0)]
    text = "The share of sentences that contradict the hypothesis. Net stance is the entailment ratio minus this share."
    return Section("opposition", "Contradiction and net stance", [text, *blocks] if blocks else [])


def _list_ratio_columns(result: Result) -> list[pl.Expr | str]:
    plain = [pl.col("plain_ratio").alias("uncorrected ratio")] if _is_any_corrected(result.ratios) else []
    return [
        "network",
        "period",
        format_interval("entailment_ratio").alias("ratio (95% interval)"),
        CONTRADICTION,
        NET_STANCE,
        format_cell_basis(),
        *plain,
        "sentences",
        "thin",
    ]


def _build_chart(result: Result, title: str, cells: pl.DataFrame, side: str) -> Chart:
    outcome: Outcome = OUTCOMES[side]
    points = cells.select(
        "network",
        encode_period_evidence(result.study, "sentences"),
        x="period",
        y=outcome.value,
        low=outcome.low,
        high=outcome.high,
        thin=pl.col("thin") != "",
        hatched=~IS_CORRECTED & _is_any_corrected(cells),
    )
    is_corrected = cells.drop_nulls(outcome.value).select(IS_CORRECTED.all() & IS_CORRECTED.any()).item()
    return Chart(title, "bars", f"Corrected {side} ratio" if is_corrected else f"{side.capitalize()} ratio", points)


def _is_any_corrected(cells: pl.DataFrame) -> bool:
    return "corrected" in cells["estimator"]
