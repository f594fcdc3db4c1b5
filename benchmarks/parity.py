"""Agreement with stock transformers in fp32, and speed, on this processor or on an older one.

python benchmarks/parity.py [vnni|avx2]

An older processor is imitated by capping the instructions that oneDNN and torch may use.
"""

import os
import random
import sys
import time

OLDER_PROCESSORS = {"vnni": ("AVX512_CORE_VNNI", "avx512", {"avx512_vnni": True}), "avx2": ("AVX2", "avx2", {})}
if older := OLDER_PROCESSORS.get(sys.argv[-1]):
    os.environ.update(ONEDNN_MAX_CPU_ISA=older[0], ATEN_CPU_CAPABILITY=older[1])

import numpy as np  # noqa: E402
import torch  # noqa: E402
from common import OUT, read_police_rows, run_sorted_batches  # noqa: E402

from mediastance.core.defaults import DEFAULT_MODEL  # noqa: E402
from mediastance.models.checkpoint import load_checkpoint  # noqa: E402
from mediastance.models.device import Device  # noqa: E402
from mediastance.models.scorer import Scorer  # noqa: E402

PAIR_COUNT = 2000
PREMISE = "about a dozen rumour mongers were nabbed in the city last night, he said."
# Halterman, Keith, Sarwar and O'Connor (2021), for roberta-large-mnli.
PUBLISHED_SCORES = {"Police arrested someone.": 0.928, "Police killed someone.": 0.010, "Police did something.": 0.644}


def compute_stock_scores(checkpoint, pairs):
    """Cached, since it takes longer than everything else here."""
    path = OUT / f"stock-roberta-large-mnli-{len(pairs)}.npy"
    if not path.exists():
        with torch.inference_mode():
            logits = run_sorted_batches(checkpoint, pairs, 16, lambda inputs: checkpoint.model(**inputs).logits)
        OUT.mkdir(exist_ok=True)
        np.save(path, logits[:, checkpoint.columns])
    return torch.from_numpy(np.load(path)).softmax(1).numpy()


def main():
    if older:
        torch.cpu.get_capabilities = lambda: older[2]
    checkpoint = load_checkpoint(DEFAULT_MODEL)
    pairs = [(row["text"], row["hypothesis"]) for row in random.Random(0).sample(read_police_rows("pool"), PAIR_COUNT)]
    expected = compute_stock_scores(checkpoint, pairs)
    for scorer, size in (Scorer(checkpoint), PAIR_COUNT), (Scorer(checkpoint, Device("cpu", torch.float32)), 200):
        for device in scorer.device, scorer.device.with_higher_precision():
            scorer.get_stage(device)
        started = time.perf_counter()
        scores = np.concatenate(
            [scorer.score_pairs(pairs[:size][index : index + 500]) for index in range(0, size, 500)]
        )
        speed, errors = size / (time.perf_counter() - started), abs(scores - expected[:size]).max(1)
        print(
            f"{scorer.device}: {speed:.1f} pairs/s, {np.mean(scores.argmax(1) == expected[:size].argmax(1)):.2%} of "
            f"labels as stock; probabilities off by {errors.mean():.4f} on average, {errors.max():.3f} at most"
        )
        print(
            scorer.score_pairs([(PREMISE, text) for text in PUBLISHED_SCORES])[:, 0].round(3),
            "for",
            *PUBLISHED_SCORES.values(),
        )


if __name__ == "__main__":
    main()
