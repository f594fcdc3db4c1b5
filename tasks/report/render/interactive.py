"""A chart as a Plotly figure."""

from html import escape

import plotly.graph_objects as go
import polars as pl

from mediastance.tasks.report.blocks import Chart

SYMBOLS = "circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon"


def render_figure(chart: Chart, titled: bool = False) -> go.Figure:
    figure = go.Figure()
    for index, (name, colour, points) in enumerate(chart.list_series()):
        # Plotly reads tags in any label.
        name = escape(name, quote=False)
        figure.add_traces(
            _build_bars(name, colour, points)
            if chart.kind == "bars"
            else _build_line(name, colour, points, SYMBOLS[index % len(SYMBOLS)])
        )
    for date, label in chart.marks:
        figure.add_vline(x=date, line={"width": 1, "dash": "dot", "color": "#666"})
        figure.add_annotation(
            x=date, y=1, yref="paper", text=escape(label, quote=False), showarrow=False, xanchor="left"
        )
    return figure.update_layout(
        template="simple_white",
        height=400,
        title=escape(chart.title, quote=False) if titled else None,
        margin={"t": 90 if titled else 30, "r": 10, "b": 40, "l": 60},
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        showlegend=True,
        xaxis={
            "type": "category" if chart.kind == "bars" else "date" if chart.has_dates else "linear",
            "title": chart.x_title,
        },
        yaxis={"title": chart.y_title, "rangemode": "tozero", "showgrid": True},
    )


def _build_trace_properties(name: str, points: pl.DataFrame) -> dict[str, object]:
    hover = [
        "" if y is None else f"{y:,.3f}".removesuffix(".000") + ("" if low is None else f" ({low:.3f} to {high:.3f})")
        for y, low, high in points.select("y", "low", "high").rows()
    ]
    return {
        "name": name,
        "legendgroup": name,
        "x": [escape(str(x), quote=False) for x in points["x"]],
        "y": points["y"].to_list(),
        "customdata": points["evidence"].to_list(),
        "hovertext": hover,
        "hoverinfo": "name+x+text",
    }


def _build_bars(name: str, colour: str, points: pl.DataFrame) -> list[go.Bar]:
    above, below = (points["high"] - points["y"]).to_list(), (points["y"] - points["low"]).to_list()
    errors = {"array": above, "arrayminus": below, "thickness": 1.2, "visible": points["low"].count() > 0}
    marker = {
        "color": colour,
        "opacity": [0.35 if thin else 1 for thin in points["thin"]],
        "pattern": {"shape": ["/" if hatched else "" for hatched in points["hatched"]]},
    }
    return [go.Bar(**_build_trace_properties(name, points), marker=marker, error_y=errors)]


def _build_line(name: str, colour: str, points: pl.DataFrame, symbol: str) -> list[go.Scatter]:
    # A band of its own for each unbroken run, or it would bridge the gaps.
    runs = points.with_columns(run=pl.col("low").is_null().cum_sum()).drop_nulls("low").partition_by("run")
    bands = [
        go.Scatter(
            x=[*run["x"], *run["x"].reverse()],
            y=[*run["high"], *run["low"].reverse()],
            fill="toself",
            fillcolor=colour,
            opacity=0.13,
            mode="lines",
            line={"width": 0 if len(run) > 1 else 4, "color": colour},
            hoverinfo="skip",
            legendgroup=name,
            showlegend=False,
        )
        for run in runs
    ]
    marker = {"size": 7, "symbol": [f"{symbol}-open" if thin else symbol for thin in points["thin"]]}
    return [
        *bands,
        go.Scatter(
            **_build_trace_properties(name, points), mode="lines+markers", line={"color": colour}, marker=marker
        ),
    ]
