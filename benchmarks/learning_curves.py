"""Active learning with a simulated labeller: the small model, 600 labels, three seeds.

python benchmarks/learning_curves.py police|gwsd

Curves are measured on a part of the pool that is set aside, since they choose the default; the test splits are not
used. Each finished round is saved, so a rerun resumes.
"""

import json
import sys
from dataclasses import replace
from functools import cache

import polars as pl
from common import OUT, read_gwsd_rows, read_police_rows

from mediastance.core.defaults import SMALL_MODEL
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.files import write_text
from mediastance.core.study import Study
from mediastance.models import LABELS
from mediastance.models.checkpoint import load_checkpoint
from mediastance.models.config import RECIPES, Example
from mediastance.models.scorer import Scorer
from mediastance.models.training import fine_tune
from mediastance.tasks.sampling.batch import draw_batch
from mediastance.tasks.sampling.schedule import SCHEDULES, scale_schedule
from mediastance.tasks.training.metrics import compute_macro_f1
from mediastance.tasks.training.training_set import expand_label

SEEDS = 0, 1, 2
POOL_PAIRS = 2000
METHODS = {
    **{name: [("random", 150), (name, 150), (name, 300)] for name in ("random", "margin", "minority")},
    "paper": scale_schedule(SCHEDULES["paper"][1:], 600),
}
HYPOTHESES = {
    "police": [
        {"text": "Police protect us", "negation": "Police do not protect us"},
        {"text": "Police make us safe", "negation": "Police do not make us safe", "same_as": "Police protect us"},
    ],
    "gwsd": [{"text": "Global warming is a serious concern", "negation": "Global warming is not a serious concern"}],
}


def split_pool(name):
    rows = pl.DataFrame(read_police_rows("pool") if name == "police" else read_gwsd_rows("train")).unique(
        "text", maintain_order=True
    )
    if name == "gwsd":
        rows = rows.with_columns(network=pl.lit("all"), period=pl.lit("all"), transcript="text")
    is_held_out = pl.Series([int(compute_digest(transcript), 16) % 10 < 3 for transcript in rows["transcript"]])
    rows = rows.with_columns(source=pl.lit("official")).with_row_index("position")
    return rows.filter(~is_held_out), rows.filter(is_held_out)


def measure_curves(name):
    pool, held_out = split_pool(name)
    labels_by_text = dict(pool.select("text", "label").rows())
    sentences = pool.select("source", "network", "period", "transcript", "position", "text")
    study = Study(
        keywords=["any"],
        hypotheses=HYPOTHESES[name],
        periods=[{"name": "all", "start": "2000-01-01", "end": "2030-01-01"}],
    )

    def train_scorer(texts, seed):
        checkpoint = load_checkpoint(SMALL_MODEL)
        examples = [Example(text, expand_label(study, study.claims[0], labels_by_text[text])) for text in sorted(texts)]
        fine_tune(checkpoint, examples, replace(RECIPES["default"].scale_to(len(examples)), seed=seed))
        return Scorer(checkpoint)

    for seed in SEEDS:
        model = cache(lambda texts, seed=seed: train_scorer(texts, seed))
        for method, rounds in METHODS.items():
            texts = ()
            for number, (strategy, size) in enumerate(rounds):
                path = OUT / "curves" / name / f"{compute_digest(seed, rounds[: number + 1])}.json"
                if not path.exists():

                    def score_pairs(pairs, before=texts, model=model):
                        scores = model(before).score_pairs(pairs.select("text", "hypothesis").rows())
                        return pairs.hstack(pl.from_numpy(scores, LABELS, orient="row")).with_columns(
                            label=pl.Series([LABELS[index] for index in scores.argmax(1)])
                        )

                    batch = draw_batch(
                        sentences, study, strategy, size, list(texts), score_pairs, 10 * seed + number, POOL_PAIRS
                    )
                    all_texts = (*texts, *batch["text"])
                    predicted = model(all_texts).score_pairs(held_out.select("text", "hypothesis").rows()).argmax(1)
                    f1 = compute_macro_f1(held_out["label"].to_list(), [LABELS[index] for index in predicted])
                    write_text(path, json.dumps({"texts": all_texts, "f1": f1}))
                saved = json.loads(path.read_bytes())
                texts = tuple(saved["texts"])
                print(seed, method, len(texts), round(saved["f1"], 3), file=sys.stderr, flush=True)
                yield {"method": method, "labels": len(texts), "f1": saved["f1"]}


if __name__ == "__main__":
    curves = pl.DataFrame(list(measure_curves(sys.argv[1]))).group_by("method", "labels", maintain_order=True)
    with pl.Config(tbl_rows=30, float_precision=3):
        print(curves.agg(mean=pl.col("f1").mean(), lowest=pl.col("f1").min(), highest=pl.col("f1").max()))
