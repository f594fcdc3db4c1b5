"""The corpus's coverage by month, and its gaps."""

import datetime as dt

import polars as pl

from mediastance.core.schemas import FEED_KEY
from mediastance.core.storage.corpus import Corpus
from mediastance.core.storage.ledger import Ledger
from mediastance.core.study import Study
from mediastance.tasks.ingestion.freshness import find_stale_feeds

GAP_DAY_SCHEMA = pl.Schema({"source": pl.String, "network": pl.String, "date": pl.Date, "reason": pl.String})


def count_monthly_transcripts(transcripts: pl.DataFrame) -> pl.DataFrame:
    """Count the transcripts per feed and month, with zeros for the empty months between a feed's first and last."""
    counts = transcripts.group_by(*FEED_KEY, month=pl.col("date").dt.month_start()).len("transcripts")
    spans = counts.group_by(FEED_KEY).agg(first=pl.col("month").min(), last=pl.col("month").max())
    months = spans.select(*FEED_KEY, month=pl.date_ranges("first", "last", "1mo")).explode("month")
    return months.join(counts, on=[*FEED_KEY, "month"], how="left").fill_null(0).sort(*FEED_KEY, "month")


def find_gaps(corpus: Corpus, study: Study, transcripts: pl.DataFrame, today: dt.date) -> pl.DataFrame:
    """Return the runs of days that failed to download, that a stale feed lacks, or that are in an empty month."""
    failed_days = Ledger(corpus).read_days().filter(state="failed").select(GAP_DAY_SCHEMA.names())
    stale_days = [
        (*stale.feed, date, stale.reason)
        for stale in find_stale_feeds(corpus, today)
        for date in pl.date_range(stale.start, stale.end, eager=True)
    ]
    empty_days = _find_empty_days(study, transcripts, today)
    days = pl.concat([failed_days, pl.DataFrame(stale_days, GAP_DAY_SCHEMA, orient="row"), empty_days])
    if study.selection.networks:
        days = days.filter(pl.col("network").is_in(study.selection.networks))
    run_id = (pl.col("date").cast(pl.Int64) - pl.int_range(pl.len())).alias("run_id")
    return (
        days.unique([*FEED_KEY, "date"], keep="first")
        .sort(*FEED_KEY, "date")
        .group_by(*FEED_KEY, run_id, maintain_order=True)
        .agg(start=pl.col("date").min(), end=pl.col("date").max(), days=pl.len(), reason=pl.col("reason").first())
        .drop("run_id")
    )


def _find_empty_days(study: Study, transcripts: pl.DataFrame, today: dt.date) -> pl.DataFrame:
    """Return the past days of the periods that are in a month for which a feed has no transcript."""
    dates = pl.concat(pl.date_range(period.start, period.end, eager=True) for period in study.periods)
    days = dates.to_frame("date").filter(pl.col("date") < today)
    # A feed wholly before or after the periods, such as the captions of the recent trend, is not part of the study.
    feeds = (
        transcripts.group_by(FEED_KEY)
        .agg(first=pl.col("date").min(), last=pl.col("date").max())
        .filter(pl.col("first") <= study.timeline[-1].end, pl.col("last") >= study.timeline[0].start)
    )
    return (
        feeds.join(days, how="cross")
        .join(transcripts, on=[*FEED_KEY, pl.col("date").dt.month_start()], how="anti")
        .select(*FEED_KEY, "date", reason=pl.lit("no transcripts in the month"))
    )
