"""Accuracy, interval coverage and even-handedness of a general stance model, with no labels of the topic.

python benchmarks/general_model.py --model DIRECTORY [--scores DIRECTORY]

Scores are cached, since there are about 11,000 pairs.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from common import OUT
from labelled_sets import NEGATIONS, SIDES, read_claims, read_gwsd, read_police

from mediastance.core.confidence import Z_CRITICAL
from mediastance.models import NEGATED_LABELS
from mediastance.tasks.scoring.score import score_pairs
from mediastance.tasks.scoring.scorers import GeneralScorer
from mediastance.tasks.training.metrics import METRICS, bootstrap_metrics, compute_confusion_matrices

RATIO = (pl.col("label") == "entailment").mean()
ERROR = RATIO - (pl.col("expected") == "entailment").mean()


def format_macro_f1(scored):
    counts = compute_confusion_matrices(
        scored["expected"].to_list(), scored["label"].to_list(), scored["text"].to_list()
    )
    [(_, value, low, high)] = bootstrap_metrics(counts, {"": METRICS["macro-F1"]})
    return f"macro-F1 {value:.3f} ({low:.3f} to {high:.3f})"


def measure_coverage(scored, scorer, by):
    """Return how many groups hold the labelled ratio within the model's error alone, without sampling error."""
    cells = scored.group_by(by).agg(ratio=RATIO, error=ERROR)
    margins = Z_CRITICAL * scorer.estimate_ratio_error(cells["ratio"].to_numpy())
    return f"{np.sum(cells['error'].abs().to_numpy() <= margins)} of {len(cells)}"


def main(options):
    scorer = GeneralScorer.from_location(options.model)
    sets = {"claims": read_claims("test"), "GWSD": read_gwsd(), "police": read_police("test")}
    for name, rows in sets.items():
        scored = score_pairs(pl.DataFrame(rows).rename({"label": "expected"}), scorer, options.scores)
        ratio_error = scored.group_by("hypothesis").agg(error=ERROR)["error"].abs().mean()
        print(f"{name}: {format_macro_f1(scored)}, mean error in a claim's ratio {ratio_error:.3f}")
        print("  intervals hold", measure_coverage(scored, scorer, ["hypothesis"]), "claims' ratios, and", end=" ")
        print(measure_coverage(scored, scorer, ["hypothesis", "network"]), "by network")
        if name == "GWSD":
            continue
        scored = scored.with_columns(side=pl.col("hypothesis").replace_strict(SIDES))
        for column in "network", "side":
            for (group,), part in scored.sort(column).group_by(column, maintain_order=True):
                print(f"  {group}: {format_macro_f1(part)}, signed error {part.select(ERROR).item():+.3f}")
        negations = scored.select("text", pl.col("hypothesis").replace(NEGATIONS))
        mirrored = score_pairs(negations, scorer, options.scores)["label"].replace(NEGATED_LABELS)
        is_mirrored, takes_side = scored["label"] == mirrored, (scored["label"] != "neutral") | (mirrored != "neutral")
        print(f"  mirrored under negation: {is_mirrored.mean():.1%} of pairs, ", end="")
        print(f"{is_mirrored.filter(takes_side).mean():.1%} of those where either answer takes a side")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--model", required=True)
    parser.add_argument("--scores", type=Path, default=OUT / "scores")
    main(parser.parse_args())
