"""The cascade and the full model beside other runtimes, with every model loaded. Run `real_run.py 1976` first.

python benchmarks/scoring.py

The pairs are the test sentences, which neither the model nor its student has seen, under both hypotheses.
OpenVINO and ONNX Runtime are measured only if they are installed.
"""

import os
import random
import tempfile
import time
from collections import Counter, defaultdict
from functools import partial
from importlib.util import find_spec
from pathlib import Path

# OpenVINO's converter sends usage data unless it takes itself to be in CI.
os.environ["CI"] = "true"

import numpy as np
import torch
from common import OUT, read_police_rows, run_command, run_sorted_batches
from sentence_transformers import CrossEncoder
lazy import onnxruntime
lazy import openvino
lazy from onnxruntime.quantization import quantize_dynamic

from mediastance.core.workspace import Workspace
from mediastance.models import LABELS
from mediastance.models.checkpoint import load_checkpoint
from mediastance.models.device import Device
from mediastance.tasks.scoring.resolve import require_scorer
from mediastance.tasks.scoring.verification import VERIFIED_SHARE
from mediastance.tasks.training.metrics import compute_macro_f1

ROUND_COUNT = 2
# Runtimes that are far from the fastest take only this many pairs of each round.
SLOW_RUNTIME_PAIR_COUNT = 150
INPUTS = ["input_ids", "attention_mask"]
CASCADE, FULL = "the cascade, with its check", "the full model"


def build_example_input(checkpoint):
    inputs = checkpoint.tokenizer(["A short one.", "And a longer one."], padding=True, return_tensors="pt")
    return {key: inputs[key] for key in INPUTS}


def bind_best_batch_size(run, pairs):
    def measure_seconds(size):
        started = time.perf_counter()
        run(pairs, size)
        return time.perf_counter() - started

    return partial(run, size=min([16, 8, 16, 32], key=measure_seconds))


def wrap_runtime(checkpoint, model):
    def run(pairs, size=16):
        feed = lambda inputs: model({key: inputs[key].numpy() for key in INPUTS})[0]  # noqa: E731
        return run_sorted_batches(checkpoint, pairs, size, feed)[:, checkpoint.columns]

    return run


def load_cross_encoder(checkpoint, location, **options):
    model = CrossEncoder(location, **options)
    return lambda pairs, size=32: np.asarray(model.predict(pairs, batch_size=size))[:, checkpoint.columns]


def create_onnx_sessions(checkpoint):
    axes = {key: {0: "pairs", 1: "tokens"} for key in INPUTS}
    with tempfile.TemporaryDirectory() as directory:
        fp32, int8 = Path(directory, "fp32.onnx"), Path(directory, "int8.onnx")
        torch.onnx.export(
            checkpoint.model,
            (),
            fp32,
            kwargs=build_example_input(checkpoint),
            input_names=INPUTS,
            dynamic_axes=axes,
            dynamo=False,
        )
        quantize_dynamic(fp32, int8)
        return [partial(onnxruntime.InferenceSession(path).run, None) for path in (fp32, int8)]


def load_runtimes(model, warmup_pairs):
    """Yield each installed runtime's name, a function that scores, and whether it takes all pairs."""
    cascade = model.load_model()
    teacher = cascade.teacher
    for dtype in torch.int8, torch.float32:
        teacher.get_stage(Device("cpu", dtype))

    def score_with_verification(pairs):
        teacher.score_pairs(pairs[: round(VERIFIED_SHARE * len(pairs))])
        return cascade.score_pairs(pairs)

    yield CASCADE, score_with_verification, True
    yield FULL, teacher.score_pairs, True
    yield "the full model in int8", lambda pairs: teacher.compute_logits(pairs, prefer_int8=True).numpy(), True
    checkpoint = load_checkpoint(model.location)
    if find_spec("openvino"):
        compiled = openvino.compile_model(
            openvino.convert_model(checkpoint.model, example_input=build_example_input(checkpoint)), "CPU"
        )
        yield "OpenVINO", bind_best_batch_size(wrap_runtime(checkpoint, compiled), warmup_pairs), True
    half = load_cross_encoder(checkpoint, model.location, model_kwargs={"dtype": torch.bfloat16})
    yield "CrossEncoder in bf16", bind_best_batch_size(half, warmup_pairs), True
    if find_spec("onnxruntime"):
        fp32, int8 = create_onnx_sessions(checkpoint)
        yield "ONNX Runtime, dynamic int8", wrap_runtime(checkpoint, int8), True
        yield "ONNX Runtime", wrap_runtime(checkpoint, fp32), False
    yield "CrossEncoder as installed", load_cross_encoder(checkpoint, model.location), False


def main():
    workspace = Workspace.open(OUT / "real-1976")
    run_command("distil", "-w", workspace.root)
    model = require_scorer(workspace)
    test = random.Random(0).sample(read_police_rows("test"), len(read_police_rows("test")))
    pairs = [(row["text"], hypothesis) for row in test for hypothesis in workspace.study.claims]
    warmup_pairs = [(row["text"], row["hypothesis"]) for row in read_police_rows("pool")[:128]]
    loaded = list(load_runtimes(model, warmup_pairs))

    seconds, labels = Counter(), defaultdict(dict)
    for _, score, _ in loaded:
        score(warmup_pairs[:16])
    # Taking turns spreads a shared machine's slow periods over all of them.
    for rows in np.array_split(range(len(pairs)), ROUND_COUNT):
        for title, score, takes_all in loaded:
            taken, started = rows if takes_all else rows[:SLOW_RUNTIME_PAIR_COUNT], time.perf_counter()
            labels[title].update(zip(taken, score([pairs[row] for row in taken]).argmax(1), strict=True))
            seconds[title] += time.perf_counter() - started

    speeds = {title: len(labels[title]) / seconds[title] for title in seconds}
    for title, speed in speeds.items():
        same = np.mean([label == labels[FULL][row] for row, label in labels[title].items()])
        print(f"{title:30} {speed:6.1f} pairs/s, {speeds[CASCADE] / speed:5.1f}x, {same:.2%} as the full model")
    for title in CASCADE, FULL:
        given = np.array(list(labels[title].values())).reshape(len(test), -1)
        for hypothesis, column in zip(workspace.study.claims, given.T, strict=True):
            f1 = compute_macro_f1([row["label"] for row in test], [LABELS[index] for index in column])
            print(f"{title}, {hypothesis}: macro-F1 {f1:.4f}, ratio {np.mean(column == 0):.4f}")


if __name__ == "__main__":
    main()
