"""The window of the recent trend, which is scored in addition to the periods of the study."""

import datetime as dt

import polars as pl

TREND_WEEKS = 12


def is_recent(today: dt.date) -> pl.Expr:
    """The sentences of the recent trend. It rests on captions, the one source that still covers every network."""
    monday = today - dt.timedelta(days=today.weekday(), weeks=TREND_WEEKS - 1)
    return (pl.col("source") == "captions") & (pl.col("date") >= monday)
