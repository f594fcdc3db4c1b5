"""The entailment ratio, contradiction ratio and net stance of any groups of sentences, corrected where possible."""

import numpy as np
import polars as pl

from mediastance.core.confidence import Z_CRITICAL
from mediastance.core.records import Stance
from mediastance.core.schemas import OUTCOMES
from mediastance.tasks.estimation.calibration import assign_folds, build_features, cross_fit
from mediastance.tasks.estimation.correction import GroupSample, correct_share, estimate_correlation
from mediastance.tasks.estimation.intervals import estimate_shares
from mediastance.tasks.estimation.shift import estimate_full_model_shares
from mediastance.tasks.sampling.audit import IS_LABELLED, summarise_coverage
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.training.metrics import FloatArray

SIDES: tuple[Stance, Stance] = "entailment", "contradiction"
SIDE_COLUMNS = [column for side in SIDES for column in OUTCOMES[side].columns]
IS_CORRECTED = pl.col("estimator") == "corrected"
# A scorer's errors hide part of the similarity within a broadcast, so for true labels the design effect in excess of 1
# is taken to be this multiple of the scorer's.
CLUSTERING_FACTOR = 1.5
TRUE_EFFECTIVE_SIZE = (
    1 / (CLUSTERING_FACTOR / pl.col("effective_size") - (CLUSTERING_FACTOR - 1) / pl.col("sentences"))
).clip(1)
_CORRECTION_SCHEMA = dict.fromkeys([*SIDE_COLUMNS, "correlation", "audit_variance"], pl.Float64)


def attach_log_odds(rows: pl.DataFrame) -> pl.DataFrame:
    """Add each side's calibrated log-odds to scored `rows` that have the audit's columns."""
    columns = {f"{side}_log_odds": np.zeros(len(rows)) for side in SIDES}
    audited = rows.with_row_index("row").filter("is_audited")
    for claim_rows in audited.partition_by("hypothesis"):
        features, folds = build_features(claim_rows), assign_folds(claim_rows["text"])
        indices = np.flatnonzero(claim_rows.select(IS_LABELLED).to_series())
        for side in SIDES:
            labels = claim_rows[f"audit_{side}"].to_numpy()[indices]
            columns[f"{side}_log_odds"][claim_rows["row"]] = cross_fit(features, folds, indices, labels)
    return rows.with_columns(**columns)


def estimate_stances(
    rows: pl.DataFrame, by: list[str], scorer: ScorerSpec | None, audited: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Return the headline and plain estimates of each group of `rows`.

    A group is corrected if the audit covers its rows in `audited`, which come from `attach_log_odds`.
    """
    plain = _estimate_plain(rows, by, scorer)
    schema = {name: rows.schema[name] for name in by} | {"audit_labels": pl.Int64} | _CORRECTION_SCHEMA
    corrected = pl.DataFrame([] if audited is None else _correct_groups(audited, by), schema, orient="row")
    return (
        plain.join(corrected, on=by, how="left", suffix="_corrected", maintain_order="left")
        .with_columns(
            *(pl.coalesce(f"{name}_corrected", name).alias(name) for name in [*SIDE_COLUMNS, "correlation"]),
            estimator=pl.when(pl.col("audit_labels").is_null()).then(pl.lit("plain")).otherwise(pl.lit("corrected")),
            audit_labels=pl.col("audit_labels").fill_null(0),
        )
        .with_columns(pl.when(IS_CORRECTED).then(0.0).otherwise(name).alias(name) for name in _list_error_columns())
        .with_columns(**compute_net_stance())
        .drop(pl.selectors.ends_with("_corrected"), "correlation")
    )


def compute_net_stance() -> dict[str, pl.Expr]:
    """Entailment minus contradiction, with the MOVER interval for two estimates that have a `correlation`."""
    (first, first_low, first_high), (second, second_low, second_high) = (
        map(pl.col, OUTCOMES[side].columns) for side in SIDES
    )

    def combine_margins(one: pl.Expr, other: pl.Expr) -> pl.Expr:
        return (one**2 + other**2 - 2 * pl.col("correlation") * one * other).sqrt()

    return {
        "net_stance": first - second,
        "net_low": (first - second - combine_margins(first - first_low, second_high - second)).clip(-1),
        "net_high": (first - second + combine_margins(first_high - first, second - second_low)).clip(None, 1),
        "net_error": (pl.col("entailment_error") ** 2 + pl.col("contradiction_error") ** 2).sqrt(),
    }


def _list_error_columns() -> list[str]:
    return [OUTCOMES[side].error for side in SIDES]


def _estimate_plain(rows: pl.DataFrame, by: list[str], scorer: ScorerSpec | None) -> pl.DataFrame:
    """The scorer's own shares, with intervals widened in quadrature by its measured error."""
    entailment, contradiction = (estimate_full_model_shares(rows, by, side) for side in SIDES)
    columns: dict[str, FloatArray] = {}
    for side, groups in zip(SIDES, (entailment, contradiction), strict=True):
        share, low, high = groups.select("share", "low", "high").cast(pl.Float64).to_numpy().T
        error = scorer.estimate_ratio_error(share) if scorer else np.zeros(len(share))
        low = (share - np.hypot(share - low, Z_CRITICAL * error)).clip(0, 1)
        high = (share + np.hypot(high - share, Z_CRITICAL * error)).clip(0, 1)
        columns |= dict(zip([*OUTCOMES[side].columns, OUTCOMES[side].error], [share, low, high, error], strict=True))
    first, second = pl.col("entailment_ratio"), pl.col("contradiction_ratio")
    return (
        entailment.rename({"share": "plain_ratio", "low": "plain_low", "high": "plain_high"})
        .with_columns(**columns)
        .with_columns(
            neutral_share=(1 - first - second).clip(0, 1),
            contradiction_share=second,
            # That of two classes of a multinomial distribution.
            correlation=-(first * second / ((1 - first) * (1 - second))).sqrt().fill_nan(1).clip(0, 1),
        )
    )


def _correct_groups(rows: pl.DataFrame, by: list[str]) -> list[tuple[object, ...]]:
    covered = summarise_coverage(rows, by).filter(audit_problem="")
    rows = rows.join(covered, on=by, how="semi", maintain_order="left")
    effective_sizes = [
        estimate_shares(rows, by, pl.col("label") == side).select(TRUE_EFFECTIVE_SIZE).to_series() for side in SIDES
    ]
    estimates = []
    for (key, group), missing_share, *sizes in zip(
        rows.partition_by(by, as_dict=True).items(), covered["missing_share"], *effective_sizes, strict=True
    ):
        indices = np.flatnonzero(group.select(IS_LABELLED).to_series())
        sample = GroupSample(indices, group["inclusion_probability"].to_numpy()[indices], missing_share)
        labels = group.select(f"audit_{side}" for side in SIDES).to_numpy()[indices]
        first, second = (
            correct_share(group[f"{side}_log_odds"].to_numpy(), sample, labels[:, index], sizes[index])
            for index, side in enumerate(SIDES)
        )
        correlation = estimate_correlation(sample, labels, (first, second), min(sizes))
        # The sides are corrected separately, so their sum can exceed 1 where almost nothing is neutral.
        scale = max(1.0, first.share + second.share)
        intervals = [
            value
            for side in (first, second)
            for value in (side.share / scale, min(side.low, side.share / scale), side.high)
        ]
        estimates.append((*key, len(indices), *intervals, correlation, first.audit_variance))
    return estimates
