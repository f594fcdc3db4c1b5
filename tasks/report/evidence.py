"""The sentences of each bar and point, within a size limit that lets the report be sent by email."""

import polars as pl

from mediastance.core.records import STANCES
from mediastance.core.schemas import FEED_KEY, SENTENCE_KEY
from mediastance.core.shuffling import shuffle_rows
from mediastance.core.study import Study
from mediastance.tasks.estimation.result import Result

MAX_BYTES = 7_000_000
MAX_CHARS = 1000
# The size of a sentence's JSON apart from its text, speaker, show and URL.
OVERHEAD_BYTES = 160


def encode_evidence(
    start: pl.Expr, end: pl.Expr, count_column: str, with_hypothesis: bool = True, is_recent: bool = False
) -> pl.Expr:
    """Return the `evidence` column of a chart's points: the JSON filter by which the page finds their sentences."""
    columns = [*FEED_KEY, "hypothesis"] if with_hypothesis else FEED_KEY
    point = pl.struct(columns, start=start, end=end, sentences=pl.col(count_column), recent=pl.lit(is_recent))
    return point.struct.json_encode().alias("evidence")


def encode_period_evidence(study: Study, count_column: str, with_hypothesis: bool = True) -> pl.Expr:
    start = pl.col("period").replace_strict({period.name: period.start for period in study.periods})
    end = pl.col("period").replace_strict({period.name: period.end for period in study.periods})
    return encode_evidence(start, end, count_column, with_hypothesis)


def collect_evidence(result: Result) -> dict[str, object]:
    codes = pl.col("label").replace_strict(
        {stance: str(index) for index, stance in enumerate(STANCES)}, return_dtype=pl.String
    )
    labels = result.scored.group_by(SENTENCE_KEY).agg(labels=codes.str.join())
    rows = result.selection.keyword_sentences.join(labels, on=SENTENCE_KEY, how="left", maintain_order="left")
    rows = rows.filter(pl.col("period").is_not_null() | pl.col("labels").is_not_null())
    truncated = pl.when(pl.col("text").str.len_chars() > MAX_CHARS).then(pl.col("text").str.head(MAX_CHARS) + "…")
    # Points contribute sentences round-robin, in random order, until MAX_BYTES is reached.
    rank = pl.int_range(pl.len()).over("source", "network", "period", pl.col("date").dt.truncate(result.timeline_step))
    size = pl.struct("text", "speaker", "show", "url").struct.json_encode().str.len_bytes() + OVERHEAD_BYTES
    rows = (
        shuffle_rows(rows, SENTENCE_KEY)
        .with_columns(text=pl.coalesce(truncated, "text"))
        .sort(rank, maintain_order=True)
        .filter(size.cast(pl.Int64).cum_sum() <= MAX_BYTES)
        .sort("date", *SENTENCE_KEY)
    )
    transcripts = rows.unique("transcript", maintain_order=True).with_row_index("transcript_index")
    rows = rows.join(transcripts.select("transcript", "transcript_index"), on="transcript", maintain_order="left")
    return {
        "hypotheses": result.hypotheses,
        "labels": STANCES,
        "transcripts": transcripts.select(
            "source", "network", "show", "period", "url", pl.col("date").cast(str)
        ).to_dicts(),
        "sentences": rows.select("transcript_index", "speaker", "text", pl.col("labels").fill_null("")).rows(),
    }
