"""Checks on differences that may not be stance: gaps in an archive, a changing mix of shows, a loaded keyword."""

import datetime as dt

import polars as pl

from mediastance.core.schemas import CELL_KEY, FEED_KEY, SENTENCE_KEY, STRATUM_KEY
from mediastance.core.study import Study
from mediastance.tasks.estimation.intervals import estimate_entailment_shares
from mediastance.tasks.slicing.selection import CorpusSelection, has_keyword

MIN_SENTENCE_COUNT = 50
MIN_TRANSCRIPT_COUNT = 10
MIN_WEEK_SHARE = 0.75
MAX_GAP_SHARE = 0.1


def check_coverage(cells: pl.DataFrame, selection: CorpusSelection, study: Study) -> pl.Series:
    """Return for each of `cells` the reasons why its coverage is `thin`, or an empty string."""
    periods = {period.name: period for period in study.periods}
    transcripts_by_cell = selection.transcripts.partition_by(CELL_KEY, as_dict=True)
    sentences_by_cell = selection.in_periods.partition_by(CELL_KEY, as_dict=True)
    descriptions = []
    for source, network, name in cells.select(CELL_KEY).rows():
        start, end = periods[name].start, min(periods[name].end, selection.as_of)
        day_count = max(1, (end - start).days + 1)
        sentences = sentences_by_cell.get((source, network, name), selection.keyword_sentences.clear())
        transcript_count = sentences["transcript"].n_unique()
        air_dates = transcripts_by_cell.get((source, network, name), selection.transcripts.clear())["date"]
        week_count, covered_count = -(-day_count // 7), len({(date - start).days // 7 for date in air_dates})
        gap_day_count = sum(
            max(dt.timedelta(), min(end, last) - max(start, first) + dt.timedelta(1)).days
            for first, last in selection.gaps.filter(source=source, network=network).select("start", "end").rows()
        )
        reasons = {
            f"{len(sentences)} sentences": len(sentences) < MIN_SENTENCE_COUNT,
            f"{transcript_count} transcripts": transcript_count < MIN_TRANSCRIPT_COUNT,
            f"{covered_count} of {week_count} weeks": covered_count < MIN_WEEK_SHARE * week_count,
            f"{gap_day_count} of {day_count} days in gaps": gap_day_count > MAX_GAP_SHARE * day_count,
        }
        descriptions.append("; ".join(reason for reason, holds in reasons.items() if holds))
    return pl.Series("thin", descriptions, pl.String)


def estimate_at_fixed_mix(scored: pl.DataFrame) -> pl.DataFrame:
    """Return each plain ratio with shows weighted as over all periods. Only shows present in every period count."""
    series_key = [*FEED_KEY, "hypothesis"]
    sentences, share, weight = pl.col("sentences"), pl.col("share"), pl.col("weight")
    shows = estimate_entailment_shares(scored, [*STRATUM_KEY, "show"]).with_columns(
        is_in_every_period=pl.len().over(*series_key, "show") == pl.col("period").n_unique().over(series_key),
        cell_size=sentences.sum().over(STRATUM_KEY),
    )
    ratio = (weight * share).sum()
    return (
        shows.filter("is_in_every_period")
        .with_columns(weight=sentences.sum().over(*series_key, "show") / sentences.sum().over(series_key))
        .group_by(STRATUM_KEY)
        .agg(
            fixed_mix_ratio=ratio,
            fixed_mix_low=ratio - ((weight * (share - pl.col("low"))) ** 2).sum().sqrt(),
            fixed_mix_high=ratio + ((weight * (pl.col("high") - share)) ** 2).sum().sqrt(),
            fixed_mix_covers=sentences.sum() / pl.col("cell_size").first(),
        )
    )


def estimate_without_each_keyword(scored: pl.DataFrame, keywords: list[str]) -> pl.DataFrame:
    """Return the plain ratios that the study would give if one of its `keywords` were `left_out`."""
    parts = [
        scored.filter(has_keyword([other for other in keywords if other != keyword])).with_columns(
            left_out=pl.lit(keyword)
        )
        for keyword in dict.fromkeys(keywords)
        if len(set(keywords)) > 1
    ]
    rows = pl.concat([scored.clear().with_columns(left_out=pl.lit("")), *parts])
    return estimate_entailment_shares(rows, ["left_out", *STRATUM_KEY]).drop("effective_size")


def compare_equivalent_hypotheses(scored: pl.DataFrame, study: Study) -> pl.DataFrame:
    """Return how often a sentence gets the same label under a hypothesis and the one that it is `same_as`."""
    equivalents = {hypothesis.text: hypothesis.same_as for hypothesis in study.hypotheses}
    labels = scored.select(*FEED_KEY, *SENTENCE_KEY, "hypothesis", "label")
    pairs = labels.with_columns(same_as=pl.col("hypothesis").replace_strict(equivalents, return_dtype=pl.String)).join(
        labels, left_on=[*SENTENCE_KEY, "same_as"], right_on=[*SENTENCE_KEY, "hypothesis"]
    )
    by = ["source", "hypothesis", "same_as", "network"]
    return (
        pairs.group_by(by)
        .agg(sentences=pl.len(), same_label=(pl.col("label") == pl.col("label_right")).mean())
        .sort(by)
    )
