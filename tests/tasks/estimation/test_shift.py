import numpy as np
import polars as pl

from mediastance.core.schemas import STRATUM_KEY
from mediastance.tasks.estimation.shift import estimate_full_model_shares


def test_the_interval_covers_the_full_models_ratio_despite_a_biased_student():
    rng, covered, errors = np.random.default_rng(0), [], []
    cell = {name: pl.lit("one") for name in ("source", "network", "period", "hypothesis")}
    for _ in range(150):
        full = rng.random(20_000) < 0.1
        cascade = full & (rng.random(20_000) > 0.2)
        checked = np.arange(20_000) < 600
        rows = pl.DataFrame(
            {"transcript": np.arange(20_000) // 4, "cascade": cascade, "full": full, "checked": checked}
        )
        label = {
            key: pl.when(key).then(pl.lit("entailment")).otherwise(pl.lit("neutral")) for key in ("cascade", "full")
        }
        rows = rows.with_columns(**cell, label=label["cascade"], full_label=pl.when("checked").then(label["full"]))
        share, low, high = estimate_full_model_shares(rows, STRATUM_KEY, "entailment")["share", "low", "high"].row(0)
        covered.append(low <= 0.1 <= high)
        errors.append(share - 0.1)
    assert np.mean(covered) >= 0.9 and abs(np.mean(errors)) < 0.002
