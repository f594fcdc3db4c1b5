"""What a report is made of. All text in these blocks is plain; each renderer escapes it."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

# Okabe and Ito's colours, which remain distinct under every common form of colour blindness.
PALETTE = "#009E73", "#D55E00", "#0072B2", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#F0E442"
NETWORK_NAMES = {"cnn": "CNN", "fox": "Fox News", "msnbc": "MSNBC"}
SOURCE_NAMES = {"official": "official transcripts", "captions": "captions"}
NO_VALUE = "–"


@dataclass(frozen=True)
class Chart:
    title: str
    kind: Literal["bars", "lines"]
    y_title: str
    points: pl.DataFrame
    """`network,x,y`, and optionally `low,high`, `thin` (drawn pale), `hatched` and `evidence` (its sentences)."""
    marks: list[tuple[dt.date, str]] = field(default_factory=list)
    x_title: str = ""

    @property
    def has_dates(self) -> bool:
        return self.points.schema["x"] == pl.Date

    def list_series(self) -> list[tuple[str, str, pl.DataFrame]]:
        """Each network's name, colour and points, with every optional column present."""
        defaults = {
            "low": pl.lit(None, pl.Float64),
            "high": pl.lit(None, pl.Float64),
            "thin": pl.lit(False),
            "hatched": pl.lit(False),
            "evidence": pl.lit(""),
        }
        points = self.points.with_columns(
            **{name: value for name, value in defaults.items() if name not in self.points}
        )
        networks = sorted(points["network"].unique())
        colours = {
            network: PALETTE[index % len(PALETTE)]
            for index, network in enumerate(dict.fromkeys([*NETWORK_NAMES, *networks]))
        }
        return [
            (NETWORK_NAMES.get(network, network), colours[network], points.filter(network=network))
            for network in networks
        ]


@dataclass(frozen=True)
class Table:
    title: str
    rows: pl.DataFrame
    folded: bool = False
    wide: bool = False
    """Too wide for Markdown, and so left out of the section's artifact."""

    def cells(self) -> list[dict[str, str]]:
        return [
            {heading: _format_cell(heading, value) for heading, value in row.items()}
            for row in self.rows.iter_rows(named=True)
        ]


@dataclass(frozen=True)
class Caution:
    text: str


Block = str | Caution | Chart | Table


@dataclass(frozen=True)
class Section:
    key: str
    """Its anchor in the page, and its artifact's key."""
    title: str
    blocks: list[Block]


def format_interval(value: str = "", low: str = "low", high: str = "high", style: str = ".3f") -> pl.Expr:
    """Return text such as "0.120 (0.091 to 0.155)". An empty column name omits the value or the range."""

    def format_row(row: dict[str, float | None]) -> str | None:
        span = None if row.get(low) is None else f"{row[low]:{style}} to {row[high]:{style}}"
        if not value or row[value] is None:
            return span
        return f"{row[value]:{style}}" + (f" ({span})" if span else "")

    return pl.struct(*filter(None, [value, low, high])).map_elements(format_row, return_dtype=pl.String)


def split_with_titles(rows: pl.DataFrame) -> list[tuple[str, pl.DataFrame]]:
    """Split by source and hypothesis, which never share a chart, and give each part a title."""
    parts = rows.sort("source", descending=True, maintain_order=True).partition_by("source", "hypothesis", as_dict=True)
    return [(f"“{hypothesis}”, in {SOURCE_NAMES[source]}", part) for (source, hypothesis), part in parts.items()]


def format_quoted_list(items: Iterable[str]) -> str:
    return ", ".join(f"“{item}”" for item in items)


def _format_cell(heading: str, value: object) -> str:
    if value is None:
        return NO_VALUE
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return NETWORK_NAMES.get(str(value), str(value)) if heading in {"network", "minus", "against"} else str(value)
