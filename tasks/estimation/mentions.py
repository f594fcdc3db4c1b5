"""How often each network uses the keywords. These counts need no scorer."""

import polars as pl

from mediastance.core.schemas import CELL_KEY, FEED_KEY
from mediastance.core.study import Study
from mediastance.tasks.estimation.guards import check_coverage
from mediastance.tasks.slicing.selection import CorpusSelection


def count_mentions(study: Study, selection: CorpusSelection) -> pl.DataFrame:
    """Return a row for every source, network and period, including empty ones."""
    transcripts = selection.transcripts.drop_nulls("period")
    periods = pl.DataFrame({"period": [period.name for period in study.timeline]})
    feeds = transcripts.select(FEED_KEY).unique().sort(FEED_KEY, descending=[True, False])
    cells = feeds.join(periods, how="cross", maintain_order="left_right")
    totals = transcripts.group_by(CELL_KEY).agg(transcripts=pl.len(), all_sentences=pl.col("sentences").sum())
    mentions = pl.when(pl.col("transcripts") > 0).then("mentions")
    return (
        cells.join(totals, on=CELL_KEY, how="left", maintain_order="left")
        .join(selection.in_periods.group_by(CELL_KEY).len("mentions"), on=CELL_KEY, how="left", maintain_order="left")
        .fill_null(0)
        .with_columns(
            per_1000=1000 * mentions / pl.col("all_sentences"), period_share=mentions / mentions.sum().over(FEED_KEY)
        )
        .fill_nan(None)
        .with_columns(check_coverage(cells, selection, study))
    )
