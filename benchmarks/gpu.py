"""Parity and speed of scoring and fine-tuning on a GPU, beside CrossEncoder and transformers' Trainer.

python benchmarks/gpu.py [--model NAME] [--sentences FILE] [--pairs N] [--examples N] [--only PART...]

It needs only torch, transformers, accelerate and sentence-transformers, and exits 1 if a check fails. `--sentences` is
a file with one sentence a line. Without a GPU it runs on the CPU; use a small model and small counts there.
"""

# ruff: noqa: E402
import argparse
import random
import sys
import tempfile
import time
import types
from dataclasses import replace
from itertools import cycle, islice, product
from pathlib import Path

# The clone stands in for the package, which need not be installed.
sys.modules["mediastance"] = types.ModuleType("mediastance")
sys.modules["mediastance"].__path__ = [str(Path(__file__).resolve().parents[1])]

from mediastance.models import LABELS  # isort: skip

import numpy as np
import torch
import transformers
from sentence_transformers import CrossEncoder

from mediastance.models.checkpoint import load_checkpoint
from mediastance.models.config import Example, TrainingConfig, build_snli_config
from mediastance.models.scorer import Scorer
from mediastance.models.training import fine_tune

HAS_CUDA = torch.cuda.is_available()
WORDS = "the council said that a crowd of people were not safe in this city last night and we need them".split()  # noqa: SIM905
HYPOTHESES = "The courts can be trusted", "Unions protect workers", "The government wastes money", "Cities are safe"
SNLI_PAIR_COUNT, SNLI_EPOCHS = 549_367, 3
PARITY_PAIR_COUNT = 5000


def invent_sentences(count, mean_word_count=30):
    rng = random.Random(0)
    lengths = (3 + int(rng.gammavariate(2.5, (mean_word_count - 3) / 2.5)) for _ in range(count))
    return [" ".join(rng.choices(WORDS, k=length)) for length in lengths]


def measure_seconds(function, *arguments, **options):
    started = time.perf_counter()
    function(*arguments, **options)
    if HAS_CUDA:
        torch.cuda.synchronize()
    return time.perf_counter() - started


def benchmark_scoring(options, sentences):
    pairs = list(islice(product(sentences, HYPOTHESES), options.pairs))
    scorer, sample = Scorer(load_checkpoint(options.model)), pairs[:PARITY_PAIR_COUNT]
    scorer.get_stage(scorer.device.with_higher_precision())
    scores = scorer.score_pairs(sample)
    seconds = float(np.median([measure_seconds(scorer.score_pairs, pairs) for _ in range(3)]))
    token_count = np.mean([len(pair.token_ids) for pair in scorer.checkpoint.encode_pairs(sample)])
    print(f"Scoring {len(pairs):,} pairs of {token_count:.0f} tokens on {scorer.device}: {len(pairs) / seconds:,.0f}/s")

    peer = CrossEncoder(options.model, max_length=256)
    expected = peer.predict(sample, batch_size=256, apply_softmax=True)[:, scorer.checkpoint.columns]
    agreement, max_error = np.mean(scores.argmax(1) == expected.argmax(1)), np.abs(scores - expected).max()
    print(f"  {agreement:.2%} of labels as CrossEncoder's in fp32; probabilities differ by {max_error:.4f} at most")
    if HAS_CUDA:
        peer.half()
    for batch_size in options.batch_sizes:
        # cuDNN compiles attention for each new shape, so the peer is timed on its second pass over the same pairs.
        peer_seconds = min(measure_seconds(peer.predict, pairs, batch_size=batch_size) for _ in range(2))
        print(f"  CrossEncoder, batch {batch_size}: {len(pairs) / peer_seconds:,.0f}/s; {peer_seconds / seconds:.2f}x")

    stage = scorer.get_stage(scorer.device)
    pack_batch = stage.network.pack_batch
    stage.network = lambda batch: torch.zeros(len(pack_batch(batch).lengths), len(LABELS))
    stage.device = replace(stage.device, kind="cpu")
    overhead = measure_seconds(scorer.compute_logits, pairs, rescore=False) / len(pairs)
    print(f"  everything but the network, tokenising included: {1e6 * overhead:.1f} microseconds a pair")
    return agreement >= 0.995


def benchmark_training(options, sentences):
    """The label is given by a sentence's first word, which a working loop must learn."""
    texts = [f"{WORDS[index % 3]} {text}" for index, text in enumerate(islice(cycle(sentences), options.examples))]
    pairs, labels = [(text, HYPOTHESES[0]) for text in texts], np.arange(len(texts)) % 3
    examples = [Example(text, ((HYPOTHESES[0], LABELS[label]),)) for text, label in zip(texts, labels, strict=True)]
    checkpoint, config = load_checkpoint(options.model), TrainingConfig()
    seconds = measure_seconds(fine_tune, checkpoint, examples, config)
    accuracy = np.mean(Scorer(checkpoint).score_pairs(pairs).argmax(1) == labels)
    rate = config.epochs * len(examples) / seconds
    print(f"Fine-tuning on {len(examples):,} examples: {seconds:.1f} s, {rate:,.0f}/s, {accuracy:.1%} learnt")
    peer_seconds = measure_seconds(train_peer, load_checkpoint(options.model), pairs, labels, config)
    print(f"  Trainer in bf16, same epochs and batch size: {peer_seconds:.1f} s; {peer_seconds / seconds:.2f}x")
    return accuracy > 0.9


def train_peer(checkpoint, pairs, labels, config):
    rows = [
        {"input_ids": pair.token_ids, "labels": checkpoint.columns[label]}
        for pair, label in zip(checkpoint.encode_pairs(pairs), labels, strict=True)
    ]
    with tempfile.TemporaryDirectory() as output_directory:
        arguments = transformers.TrainingArguments(
            output_directory,
            per_device_train_batch_size=config.batch_size,
            num_train_epochs=config.epochs,
            learning_rate=config.full_learning_rate,
            bf16=HAS_CUDA,
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        transformers.Trainer(
            checkpoint.model, arguments, train_dataset=rows, processing_class=checkpoint.tokenizer
        ).train()


def benchmark_snli(options, _):
    """Extrapolate from a share of the steps, on invented pairs of SNLI's mean lengths: 14 words and 8."""
    config = build_snli_config(SNLI_PAIR_COUNT, epochs=1)
    count = options.snli_steps * config.batch_size
    rows = zip(invent_sentences(count, 14), invent_sentences(count, 8)[::-1], cycle(LABELS))
    examples = [Example(premise, ((hypothesis, label),)) for premise, hypothesis, label in rows]
    seconds = measure_seconds(fine_tune, load_checkpoint(options.model), examples, config)
    minutes = seconds / count * SNLI_PAIR_COUNT * SNLI_EPOCHS / 60
    print(
        f"train-snli: {count / seconds:,.0f} pairs/s over {options.snli_steps} steps, or {minutes:.0f} min at full size"
    )
    return True


PARTS = {"scoring": benchmark_scoring, "training": benchmark_training, "snli": benchmark_snli}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--model", default="FacebookAI/roberta-large-mnli")
    parser.add_argument("--sentences", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--batch-sizes", nargs="+", type=int, default=[128, 256, 512, 1024])
    for option, default in {"--pairs": 30_000, "--examples": 2000, "--snli-steps": 200}.items():
        parser.add_argument(option, type=int, default=default)
    parsed = parser.parse_args()
    lines = parsed.sentences.read_text("utf-8").splitlines() if parsed.sentences else invent_sentences(parsed.pairs)
    print(torch.cuda.get_device_name() if HAS_CUDA else "No GPU", torch.__version__, transformers.__version__)
    sys.exit(not all([PARTS[part](parsed, lines) for part in parsed.only]))  # noqa: C419
