"""Differences between networks, changes between periods, and contrasts: all are weighted sums of cells' estimates.

Their intervals are recovered from the cells' own (MOVER; Zou and Donner, 2008), so they stay sound for small cells and
follow whichever estimator made those.
"""

import polars as pl
from scipy import special

from mediastance.core.confidence import TAIL_PROBABILITY, Z_CRITICAL
from mediastance.core.schemas import OUTCOMES, STRATUM_KEY, Outcome
from mediastance.core.study import Contrast

TABLE_KEY = ["source", "hypothesis"]
"""The comparisons that share it are one family for simultaneous intervals."""
CONTRAST_KEY = [*TABLE_KEY, "contrast", "kind"]
GAP, DIFFERENCE_IN_DIFFERENCES = "gap", "difference in differences"
_PAIR_COLUMNS = {
    "entailment": {"estimate": "difference"},
    "contradiction": {"estimate": "contradiction_difference", "low": "contradiction_low", "high": "contradiction_high"},
    "net_stance": {"estimate": "net_difference", "low": "net_low", "high": "net_high"},
}


def compute_differences(ratios: pl.DataFrame) -> pl.DataFrame:
    """Return `network` minus `other` within each period."""
    key = [*TABLE_KEY, "period", "network", "other"]
    return _compare_pairs(ratios, _list_network_pairs(ratios).select(key), {"network": "other"})


def compute_changes(ratios: pl.DataFrame) -> pl.DataFrame:
    """Return each period minus the one `before`, and relative to it. `ratios` is in order of period."""
    series_key = [*TABLE_KEY, "network"]
    earlier = pl.col("period", *OUTCOMES["entailment"].columns).shift().over(series_key).name.suffix("_before")
    pairs = ratios.with_columns(earlier).drop_nulls(["entailment_ratio", "entailment_ratio_before"])
    changes = _compare_pairs(ratios, pairs.select(*series_key, "period", before="period_before"), {"period": "before"})
    return changes.hstack(pairs.select(**_compute_relative_change()))


def compute_contrasts(ratios: pl.DataFrame, contrasts: list[Contrast]) -> pl.DataFrame:
    """Return a row for each contrast and outcome. One that needs an empty cell has no estimate."""
    terms = list_contrast_terms(ratios, contrasts)
    parts = [
        combine_cells(ratios, terms, CONTRAST_KEY, outcome).select(
            *CONTRAST_KEY, pl.lit(name).alias("outcome"), pl.exclude(CONTRAST_KEY)
        )
        for name, outcome in OUTCOMES.items()
    ]
    return pl.concat(parts)


def list_contrast_terms(ratios: pl.DataFrame, contrasts: list[Contrast]) -> pl.DataFrame:
    """Return the `coefficient` of each cell in the study's `contrasts`, and in the gap of each pair of networks.

    A gap is the mean over the periods in which both have a ratio. Networks and periods are pooled with equal weights.
    """
    rows = [
        (contrast.name, network, period, network_sign * period_sign / len(networks) / len(periods))
        for contrast in contrasts
        for networks, network_sign in ((contrast.treated, 1), (contrast.control, -1))
        for periods, period_sign in ((contrast.after, 1), (contrast.before, -1))
        for network in networks
        for period in periods
    ]
    schema = dict.fromkeys(["contrast", "network", "period"], pl.String) | {"coefficient": pl.Float64}
    declared = (
        ratios.select(TABLE_KEY)
        .unique(maintain_order=True)
        .join(pl.DataFrame(rows, schema, orient="row"), how="cross", maintain_order="left_right")
        .with_columns(kind=pl.lit(DIFFERENCE_IN_DIFFERENCES))
    )
    pairs = _list_network_pairs(ratios).with_columns(
        contrast=pl.format("{} - {}", "network", "other"),
        kind=pl.lit(GAP),
        coefficient=1 / pl.len().over(*TABLE_KEY, "network", "other"),
    )
    subtracted = pairs.with_columns(network="other", coefficient=-pl.col("coefficient"))
    return pl.concat(
        part.select(*CONTRAST_KEY, "network", "period", "coefficient") for part in (declared, pairs, subtracted)
    )


def combine_cells(ratios: pl.DataFrame, terms: pl.DataFrame, key: list[str], outcome: Outcome) -> pl.DataFrame:
    """Sum `coefficient` times `outcome` over the `terms` that share `key`. Each term names a cell by STRATUM_KEY."""
    value, low, high = map(pl.col, outcome.columns)
    coefficient = pl.col("coefficient")
    is_added = coefficient > 0
    # A scorer's error on one network persists from period to period, so averaging over periods does not reduce it.
    error = Z_CRITICAL * coefficient * pl.col(outcome.error)
    covariance = error * (error.sum().over(*key, "network", is_added) - error)

    def compute_margin(added: pl.Expr, subtracted: pl.Expr) -> pl.Expr:
        margins = pl.when(is_added).then(added).otherwise(subtracted)
        return ((coefficient * margins) ** 2 + pl.col("covariance")).sum().sqrt()

    cells = ratios.select(*STRATUM_KEY, *outcome.columns, outcome.error, "estimator", "audit_labels", "thin")
    is_complete = value.is_not_null().all()
    sums = (
        terms.join(cells, on=STRATUM_KEY, how="left", maintain_order="left")
        .with_columns(covariance=covariance)
        .group_by(key, maintain_order=True)
        .agg(
            estimate=pl.when(is_complete).then((coefficient * value).sum()),
            lower_margin=compute_margin(value - low, high - value),
            upper_margin=compute_margin(high - value, value - low),
            estimator=pl.when(is_complete).then(
                pl.when(pl.col("estimator").n_unique() > 1).then(pl.lit("mixed")).otherwise(pl.col("estimator").first())
            ),
            audit_labels=pl.col("audit_labels").sum(),
            min_cell_labels=pl.col("audit_labels").fill_null(0).min(),
            thin=(pl.col("thin") != "").fill_null(True).any(),
        )
    )
    # Bonferroni's correction, by scaling each margin to the normal quantile for the size of its family.
    family_sizes = sums.select(pl.col("estimate").count().over(TABLE_KEY).clip(1)).to_series().to_numpy()
    scale = pl.lit(pl.Series(special.ndtri(1 - TAIL_PROBABILITY / family_sizes) / Z_CRITICAL, dtype=pl.Float64))
    estimate, lower_margin, upper_margin = pl.col("estimate"), pl.col("lower_margin"), pl.col("upper_margin")
    return sums.select(
        *key,
        estimate,
        (estimate - lower_margin).alias("low"),
        (estimate + upper_margin).alias("high"),
        (estimate - scale * lower_margin).alias("simultaneous_low"),
        (estimate + scale * upper_margin).alias("simultaneous_high"),
        *["estimator", "audit_labels", "min_cell_labels", "thin"],
    )


def _list_network_pairs(ratios: pl.DataFrame) -> pl.DataFrame:
    cells = ratios.drop_nulls("entailment_ratio").select(STRATUM_KEY)
    pairs = cells.join(cells.rename({"network": "other"}), on=[*TABLE_KEY, "period"], maintain_order="left_right")
    return pairs.filter(pl.col("network") < pl.col("other"))


def _compare_pairs(ratios: pl.DataFrame, pairs: pl.DataFrame, substitution: dict[str, str]) -> pl.DataFrame:
    """Subtract from each cell of `pairs` the cell whose key has the columns of `substitution` replaced."""
    indexed = pairs.with_row_index("pair")
    terms = pl.concat([indexed.with_columns(coefficient=1.0), indexed.with_columns(**substitution, coefficient=-1.0)])
    key = [*TABLE_KEY, "pair"]
    for name, renaming in _PAIR_COLUMNS.items():
        sums = combine_cells(ratios, terms, key, OUTCOMES[name]).drop(key).rename(renaming)
        pairs = pairs.hstack(sums if name == "entailment" else sums.select(renaming.values()))
    return pairs


def _compute_relative_change() -> dict[str, pl.Expr]:
    """The quotient of two ratios minus 1, with the limits of Donner and Zou (2012)."""
    after, after_low, after_high = map(pl.col, OUTCOMES["entailment"].columns)
    before, before_low, before_high = (pl.col(f"{name}_before") for name in OUTCOMES["entailment"].columns)

    def solve_limit(after_limit: pl.Expr, before_limit: pl.Expr) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
        numerator, denominator = after_limit * (2 * after - after_limit), before_limit * (2 * before - before_limit)
        return numerator, after * before + ((after * before) ** 2 - numerator * denominator).clip(0).sqrt(), denominator

    # A limit is numerator / root or, equivalently, root / denominator. Each side uses the form that avoids 0 / 0.
    numerator, lower_root, _ = solve_limit(after_low, before_high)
    _, upper_root, denominator = solve_limit(after_high, before_low)
    quotients = {
        "relative": after / before,
        "relative_low": (numerator / lower_root).fill_nan(0),
        # If the earlier ratio may be 0, the later one may be any multiple of it.
        "relative_high": pl.when(before_low > 0).then(upper_root / denominator).otherwise(float("inf")),
    }
    return {name: pl.when(before > 0).then(quotient - 1) for name, quotient in quotients.items()}
