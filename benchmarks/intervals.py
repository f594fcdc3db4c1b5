"""How often the audit's 95% intervals hold the truth, how wide they are, and how often a plan meets its precision.

uv run --with ppi-python benchmarks/intervals.py [SCENARIO...] [--replicates N] [--police-scores F] [--india-scores F]

A fully labelled set is the population. Each replicate resamples its transcripts into cells of 300 to 30,000 sentences,
then draws and estimates an audit. PPI++ and Wilson's interval get simple random samples of the same cells.
"""

import argparse
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle

import numpy as np
import polars as pl
from common import DATA, OUT
from ppi_py import ppi_mean_ci
from scipy import special
from statsmodels.stats.proportion import proportion_confint

from mediastance.core.defaults import SMALL_MODEL
from mediastance.core.records import STANCES
from mediastance.core.schemas import OUTCOMES, STRATUM_KEY
from mediastance.core.study import Contrast
from mediastance.core.text import make_text_key_column
from mediastance.tasks.estimation.calibration import assign_folds, build_features, cross_fit
from mediastance.tasks.estimation.comparisons import compute_contrasts, compute_differences, list_contrast_terms
from mediastance.tasks.estimation.stances import SIDES, estimate_stances
from mediastance.tasks.estimation.tables import compute_planning_variances
from mediastance.tasks.sampling.allocation import Allocation, Stratum, can_reach_precision
from mediastance.tasks.sampling.audit import AUDIT_STATES
from mediastance.tasks.sampling.design import compute_weights, find_threshold
from mediastance.tasks.scoring.score import score_pairs
from mediastance.tasks.scoring.scorers import PretrainedScorer

CELL_SIZES = 1000, 300, 3000, 30_000, 1000, 3000, 300, 10_000, 3000
NETWORKS, PERIODS = ["cnn", "fox", "msnbc"], ["floyd", "capitol", "trial"]
CONTRAST = Contrast(name="fox", treated=["fox"], control=["cnn", "msnbc"], before=["floyd"], after=["trial"])
NETWORK_BIASES = {"cnn": 0.3, "fox": 0.9, "msnbc": 0.5}
CELL_PRECISION, CONTRAST_PRECISION = 0.05, 0.08


def read_police_labels():
    rows = pl.read_csv(DATA / "labelled/police/labels.csv").filter(pl.col("period").is_in(PERIODS))
    return rows.select("text", "network", "period", "transcript", truth="label")


def simulate_scores(rows, has_blind_spot=False, is_hard=False):
    """Scores with 2% confident errors and a bias by network. A blind spot misses 35% of one cell's entailments."""
    rng = np.random.default_rng(0)
    perceived = np.array([STANCES.index(label) for label in rows["truth"]])
    perceived = np.where(rng.random(len(rows)) < 0.02, rng.integers(0, 3, len(rows)), perceived)
    logits = 3.2 * np.eye(3)[perceived] + rng.normal(0, 1.3, (len(rows), 3))
    logits[:, STANCES.index("neutral")] += 0.8
    logits[:, STANCES.index("entailment")] += rows["network"].replace_strict(NETWORK_BIASES).to_numpy()
    if has_blind_spot:
        is_target = (rows["network"] == "fox") & (rows["period"] == "floyd") & (rows["truth"] == "entailment")
        logits[is_target.to_numpy() & (rng.random(len(rows)) < 0.35)] = 7 * np.eye(3)[STANCES.index("neutral")]
    scores = np.eye(3)[logits.argmax(1)] if is_hard else special.softmax(logits, axis=1)
    return rows.hstack(pl.from_numpy(scores, list(STANCES), orient="row"))


def attach_scores(rows, path):
    scores = pl.read_parquet(path).select(*STANCES, key=make_text_key_column()).unique("key", keep="first")
    return rows.with_columns(key=make_text_key_column()).join(scores, on="key", maintain_order="left")


def read_india_events(scores_path):
    """It has one newspaper and one month, so articles are dealt to stand-in networks and periods."""
    rows = pl.read_csv(DATA / "labelled/india_police_events/sents.csv.gz").select(
        text="sent_text",
        hypothesis=pl.lit("Police arrested someone."),
        network=(pl.col("doc_id") % 3).replace_strict(dict(enumerate(NETWORKS))),
        period=(pl.col("doc_id") // 3 % 3).replace_strict(dict(enumerate(PERIODS))),
        transcript="doc_id",
        truth=pl.when(ARREST=1).then(pl.lit("entailment")).otherwise(pl.lit("neutral")),
    )
    if scores_path:
        return attach_scores(rows, scores_path)
    return score_pairs(rows, PretrainedScorer.from_location(SMALL_MODEL), OUT / "scores")


@dataclass(frozen=True)
class Population:
    rows: pl.DataFrame

    @cached_property
    def columns(self):
        scores = self.rows.select(STANCES).to_numpy().astype(float)
        return self.rows.select(
            *[pl.lit("official").alias("source"), "network", "period", pl.lit("").alias("hypothesis")],
            *((pl.col("truth") == side).cast(pl.Float64).alias(f"audit_{side}") for side in SIDES),
            score="entailment",
            label=pl.Series(np.array(STANCES)[scores.argmax(1)]),
            full_label=pl.lit(None, pl.String),
            weight=compute_weights(*(scores[:, STANCES.index(side)] for side in SIDES)),
        ).with_row_index("row")

    @cached_property
    def transcripts_by_cell(self):
        rows = (
            self.rows.with_row_index("row").group_by("network", "period", "transcript", maintain_order=True).agg("row")
        )
        return [
            [np.array(indices) for indices in rows.filter(network=network, period=period)["row"]]
            for network in NETWORKS
            for period in PERIODS
        ]

    @cached_property
    def features_and_folds(self):
        return build_features(self.rows), assign_folds(self.rows["text"])

    def resample(self, rng):
        """Return a frame for each cell."""
        cells = []
        for transcripts, size in zip(self.transcripts_by_cell, cycle(CELL_SIZES)):
            count = round(size / np.mean([len(indices) for indices in transcripts]))
            chosen = [transcripts[index] for index in rng.integers(0, len(transcripts), count)]
            cell = self.columns[np.concatenate(chosen)]
            clusters = np.repeat(np.arange(count), [len(indices) for indices in chosen])
            cells.append(cell.with_columns(transcript=clusters, random_number=rng.random(len(cell))))
        return cells

    def estimate(self, cells, label_counts):
        probabilities = [
            (find_threshold(cell["random_number"].to_numpy(), cell["weight"].to_numpy(), count) * cell["weight"]).clip(
                0, 1
            )
            for cell, count in zip(cells, label_counts, strict=True)
        ]
        rows = pl.concat(cells).with_columns(inclusion_probability=pl.concat(probabilities))
        is_sampled = pl.col("random_number") < pl.col("inclusion_probability")
        sample = rows.filter(is_sampled)
        indices = sample["row"].to_numpy().astype(np.intp)
        log_odds = {
            f"{side}_log_odds": cross_fit(*self.features_and_folds, indices, sample[f"audit_{side}"].to_numpy())[
                rows["row"]
            ]
            for side in SIDES
        }
        rows = rows.with_columns(**log_odds, audit_state=pl.when(is_sampled).then(pl.lit("settled", AUDIT_STATES)))
        return estimate_stances(rows, STRATUM_KEY, None, rows).with_columns(thin=pl.lit(""))

    def compute_truth(self, estimates):
        """Return `estimates` with the population's value in place of each estimate."""
        truth = self.columns.group_by("network", "period").agg(
            entailment_ratio=pl.col("audit_entailment").mean(), contradiction_ratio=pl.col("audit_contradiction").mean()
        )
        truth = truth.with_columns(net_stance=pl.col("entailment_ratio") - pl.col("contradiction_ratio"))
        return estimates.update(truth, on=["network", "period"])


def estimate_baselines(cell, label_count):
    sample = cell.sort("random_number").select("audit_entailment", "score").to_numpy().astype(float)
    # PPI++ needs unlabelled sentences, and a resampled cell can be smaller than its audit.
    label_count = min(label_count, len(sample) - 2)
    labels, scores = sample[:label_count].T
    low, high = np.ravel(ppi_mean_ci(labels, scores, sample[label_count:, 1], alpha=0.05))
    wilson = proportion_confint(labels.sum(), len(labels), method="wilson")
    return (low + high) / 2, low, high, labels.mean(), *wilson, sample[:, 0].mean()


def measure_coverage(population, label_count, replicate_count):
    rng, parts = np.random.default_rng(0), []
    names = [f"{method}{suffix}" for method in ("ppi", "alone") for suffix in ("", "_low", "_high")] + ["corpus_ratio"]
    for replicate in range(replicate_count):
        cells = population.resample(rng)
        count = label_count // len(cells)
        baselines = pl.DataFrame([estimate_baselines(cell, count) for cell in cells], names, orient="row")
        estimates = population.estimate(cells, [count] * len(cells)).hstack(baselines)
        parts.append(estimates.with_columns(hypothesis=pl.lit(str(replicate))))
    estimates = pl.concat(parts)
    truth = population.compute_truth(estimates)

    def summarise(name, rows, true_values, by, low="low", high="high"):
        is_covered = pl.lit(true_values).is_between(pl.col(low) - 1e-9, pl.col(high) + 1e-9)
        rows = rows.with_columns(is_covered=is_covered)
        if by == ["hypothesis"]:
            coverage = worst = rows.group_by(by).agg(pl.col("is_covered").all())["is_covered"].mean()
        else:
            coverage, worst = (
                rows["is_covered"].mean(),
                rows.group_by(by).agg(pl.mean("is_covered"))["is_covered"].min(),
            )
        print(f"  {name:28} coverage {coverage:.3f}  worst {worst:.3f}  width {(rows[high] - rows[low]).mean():.3f}")

    cell_key = ["network", "period"]
    for name, outcome in OUTCOMES.items():
        summarise(name, estimates, truth[outcome.value], cell_key, outcome.low, outcome.high)
    contrasts, true_contrasts = (compute_contrasts(rows, [CONTRAST]) for rows in (estimates, truth))
    summarise("contrasts, all outcomes", contrasts, true_contrasts["estimate"], ["contrast", "outcome"])
    differences, true_differences = compute_differences(estimates), compute_differences(truth)["difference"]
    summarise("differences", differences, true_differences, [*cell_key, "other"])
    summarise(
        "all differences at once",
        differences,
        true_differences,
        ["hypothesis"],
        "simultaneous_low",
        "simultaneous_high",
    )
    for method, name in ("ppi", "PPI++"), ("alone", "labels alone"):
        summarise(name, estimates, truth["entailment_ratio"], cell_key, f"{method}_low", f"{method}_high")
        by_width, by_error = estimates.select(
            width=(
                (pl.col("high") - pl.col("low")).mean() / (pl.col(f"{method}_high") - pl.col(f"{method}_low")).mean()
            )
            ** 2,
            error=((pl.col("entailment_ratio") - pl.col("corpus_ratio")) ** 2).mean()
            / ((pl.col(method) - pl.col("corpus_ratio")) ** 2).mean(),
        ).row(0)
        print(f"    share of its labels needed: {by_width:.2f} for the same width, {by_error:.2f} for the same error")


def measure_planning(population, label_count, replicate_count):
    """Audit, plan once for the cells and once for the contrast, then estimate with the planned labels."""
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(replicate_count):
        cells = population.resample(rng)
        count = label_count // len(cells)
        first = population.estimate(cells, [count] * len(cells))
        variances = compute_planning_variances(first).rows_by_key(STRATUM_KEY, named=True, unique=True)
        strata = {
            key: Stratum(len(cell), count, **row) for cell, (key, row) in zip(cells, variances.items(), strict=True)
        }
        terms = list_contrast_terms(first, [CONTRAST]).filter(contrast=CONTRAST.name)
        contrast = dict(zip(terms.select(STRATUM_KEY).rows(), terms["coefficient"], strict=True))
        for name, precision, targets in (
            ("cells", CELL_PRECISION, [{key: 1.0} for key in strata]),
            ("contrast", CONTRAST_PRECISION, [contrast]),
        ):
            allocation = Allocation.from_top_ups(strata)
            is_reachable = [can_reach_precision(strata, target, precision) for target in targets]
            for target in np.array(targets)[is_reachable]:
                allocation.reach_precision(target, precision)
            final = population.estimate(cells, [count + allocation.counts[key] for key in strata])
            truth = population.compute_truth(final)["entailment_ratio"]
            if name == "contrast":
                final, truth = (
                    compute_contrasts(rows, [CONTRAST]).head(1) for rows in (final, population.compute_truth(final))
                )
                truth = truth["estimate"]
            outcome = final.select(
                plan=pl.lit(f"{name} within {precision}"),
                added_labels=allocation.total,
                half_width=(pl.col("high") - pl.col("low")) / 2,
                met=pl.col("high") - pl.col("low") <= 2 * precision,
                coverage=pl.lit(truth).is_between(pl.col("low"), pl.col("high")),
            )
            outcomes.append(outcome.filter(pl.Series(is_reachable)))
    print(pl.concat(outcomes).group_by("plan", maintain_order=True).agg(pl.all().mean(), targets=pl.len()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenarios", nargs="*", default=["simulated", "blind-spot", "india", "planning"])
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--labels", type=int, default=900, help="In all nine cells together.")
    parser.add_argument("--police-scores", help="For `police`: Parquet scores of a model that never saw these labels.")
    parser.add_argument("--india-scores", help="Parquet scores; by default the small model scores the sentences.")
    options = parser.parse_args()
    loaders = {
        "simulated": lambda: simulate_scores(read_police_labels()),
        "blind-spot": lambda: simulate_scores(read_police_labels(), has_blind_spot=True),
        "hard-labels": lambda: simulate_scores(read_police_labels(), is_hard=True),
        "police": lambda: attach_scores(read_police_labels(), options.police_scores),
        "india": lambda: read_india_events(options.india_scores),
    }
    for name in options.scenarios:
        if name == "planning":
            measure_planning(Population(loaders["simulated"]()), 300, max(1, options.replicates // 4))
            continue
        print(f"{name}: {options.labels} labels, {options.replicates} replicates", flush=True)
        measure_coverage(Population(loaders[name]()), options.labels, options.replicates)


if __name__ == "__main__":
    main()
