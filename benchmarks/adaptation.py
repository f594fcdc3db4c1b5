"""Macro-F1 on a topic that the general model never saw, before and after 200 labels on it.

python benchmarks/adaptation.py validation|test --model DIRECTORY [--jobs N] [--config JSON...]

Each topic's sentences are shuffled. The first give 200 labelled pairs, and the rest are scored.
"""

import argparse
import json
import multiprocessing
import random
from dataclasses import replace

import numpy as np
from labelled_sets import NEGATIONS, read_claims, read_gwsd

from mediastance.models import LABELS, NEGATED_LABELS
from mediastance.models.checkpoint import load_checkpoint
from mediastance.models.config import ONWARD_CONFIG, Example
from mediastance.models.metrics import compute_macro_f1, compute_ratio_errors
from mediastance.models.scorer import Scorer
from mediastance.models.training import fine_tune

LABEL_COUNT = 200


def adapt_to_topic(model, rows, overrides, seed):
    texts = sorted({row.text for row in rows})
    rank = {text: index for index, text in enumerate(random.Random(seed).sample(texts, len(texts)))}
    train = sorted(rows, key=lambda row: rank[row.text])[:LABEL_COUNT]
    test = [row for row in rows if rank[row.text] > rank[train[-1].text]]
    examples = []
    for row in train:
        negated = [(NEGATIONS[row.hypothesis], NEGATED_LABELS[row.label])] if row.hypothesis in NEGATIONS else []
        examples.append(Example(row.text, ((row.hypothesis, row.label), *negated)))
    checkpoint, pairs = load_checkpoint(model), [row[:2] for row in test]
    before = Scorer(checkpoint).score_pairs(pairs).argmax(1)
    fine_tune(checkpoint, examples, replace(ONWARD_CONFIG.scale_to(len(examples)), seed=seed, **overrides))
    return test, before, Scorer(checkpoint).score_pairs(pairs).argmax(1)


def print_scores(title, results):
    rows = [row for test, _, _ in results for row in test]
    expected = np.array([LABELS.index(row.label) for row in rows])
    claims = np.unique([row.hypothesis for row in rows], return_inverse=True)[1]
    for name, column in {"before": 1, "after": 2}.items():
        predicted = np.concatenate([result[column] for result in results])
        ratio_error = np.abs(compute_ratio_errors(expected, predicted, claims)).mean()
        print(f"{title}, {name}: macro-F1 {compute_macro_f1(expected, predicted):.3f}, ratio error {ratio_error:.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("split", choices=["validation", "test"])
    parser.add_argument("--model", required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--config", nargs="+", type=json.loads, default=[{}], help="fields of TrainingConfig to override"
    )
    options = parser.parse_args()
    claims = read_claims(options.split)
    groups = {
        "claims": [[row for row in claims if row.topic == topic] for topic in sorted({row.topic for row in claims})]
    }
    if options.split == "test":
        groups["GWSD"] = [read_gwsd()]
    with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
        runs = {
            f"{name} {overrides or ''}": pool.starmap_async(
                adapt_to_topic, [(options.model, rows, overrides, options.seed) for rows in topics], 1
            )
            for overrides in options.config
            for name, topics in groups.items()
        }
        for title, run in runs.items():
            print_scores(title, run.get())
