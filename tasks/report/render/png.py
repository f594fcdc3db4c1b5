"""A chart as an image, for viewers that run no scripts. Plotly's own export would need a browser."""

import io

import matplotlib as mpl
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from mediastance.tasks.report.blocks import Chart

MARKERS = "osD^vp"


def render_png(chart: Chart) -> bytes:
    with mpl.rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(8, 3.8), layout="constrained")
        axes = figure.subplots()
        (_draw_bars if chart.kind == "bars" else _draw_lines)(axes, chart)
        axes.set_title(chart.title, loc="left", fontsize=11, wrap=True)
        axes.set(xlabel=chart.x_title, ylabel=chart.y_title)
        axes.set_ylim(bottom=0)
        axes.set_axisbelow(True)
        axes.grid(axis="y", color="#e5e5e5")
        figure.legend(loc="outside lower center", ncols=6, frameon=False)
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=100)
    return image.getvalue()


def _draw_bars(axes: Axes, chart: Chart) -> None:
    positions = {x: index for index, x in enumerate(chart.points["x"].unique(maintain_order=True))}
    series = chart.list_series()
    width = 0.8 / len(series)
    for index, (name, colour, points) in enumerate(series):
        x = np.array([positions[category] for category in points["x"]]) + (index + 0.5) * width - 0.4
        y, low, high = _extract_values(points)
        colours = [(colour, 0.35 if thin else 1) for thin in points["thin"]]
        axes.bar(x, y, width, color=colours, hatch=["//" if hatched else "" for hatched in points["hatched"]])
        axes.errorbar(x, y, np.maximum([y - low, high - y], 0), fmt="none", color="#222", capsize=3, linewidth=1)
        axes.plot([], [], "s", color=colour, label=name)
    axes.set_xticks(list(positions.values()), list(positions))
    axes.set_xlim(-0.5, len(positions) - 0.5)


def _draw_lines(axes: Axes, chart: Chart) -> None:
    for index, (name, colour, points) in enumerate(chart.list_series()):
        x = date2num(points["x"].to_list()) if chart.has_dates else points["x"].to_numpy()
        thin, marker = points["thin"].to_numpy(), MARKERS[index % len(MARKERS)]
        y, low, high = _extract_values(points)
        axes.fill_between(x, low, high, color=colour, alpha=0.13)
        axes.plot(x, y, color=colour, marker=marker, markersize=4, label=name)
        axes.plot(x[thin], y[thin], marker, color=colour, markerfacecolor="white", markersize=4)
    for date, label in chart.marks:
        axes.axvline(date2num(date), color="#666", linestyle=":", linewidth=1)
        axes.text(date2num(date), 0.99, f" {label}", transform=axes.get_xaxis_transform(), va="top", fontsize=8)
    if chart.has_dates:
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))


def _extract_values(points: pl.DataFrame) -> np.ndarray:
    return points.select("y", "low", "high").cast(pl.Float64).to_numpy().T
