"""Helpers that the benchmarks share."""

import csv
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

import numpy as np
import psutil
from labelled_sets import DATA, GWSD_CLAIM, label_gwsd_row, read_rows

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.support.tiny_model import create_tiny_model

OUT = Path(__file__).resolve().parent / "out"


@cache
def _get_temporary_directory():
    return tempfile.TemporaryDirectory()


@cache
def unpack_archive(name):
    """The directory inside `<name>.tar.xz`."""
    with tarfile.open(DATA / f"{name}.tar.xz") as archive:
        archive.extractall(_get_temporary_directory().name, filter="data")
    return Path(_get_temporary_directory().name) / name


def read_data_rows(path, delimiter=","):
    return read_rows(DATA / path, delimiter)


def write_rows(path, table):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)
    return path


def run_command(*arguments, quiet=False, directory=None):
    """Run mediastance as a user would. Print its time, and the peak memory of it and its children."""
    started, peak_bytes = time.perf_counter(), 0
    output = subprocess.DEVNULL if quiet else None
    line = [sys.executable, "-m", "mediastance.app", *map(str, arguments)]
    process = psutil.Popen(line, cwd=directory, stdout=output, stderr=output)
    while True:
        with suppress(psutil.Error):
            processes = [process, *process.children(recursive=True)]
            peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in processes))
        with suppress(psutil.TimeoutExpired):
            assert not process.wait(0.2), arguments
            break
    seconds = time.perf_counter() - started
    title = " ".join(
        takewhile(lambda argument: isinstance(argument, str) and argument not in {"-w", "--out"}, arguments)
    )
    print(f"[{title}: {seconds:.1f} s, {peak_bytes / 1e9:.2f} GB]", flush=True)
    return seconds


def get_tiny_model():
    """Return the tests' model of negligible size, for timing everything but the model."""
    if not (directory := OUT / "tiny-model").exists():
        create_tiny_model(directory)
    return directory


def run_sorted_batches(checkpoint, pairs, size, run):
    order = sorted(range(len(pairs)), key=lambda row: len(checkpoint.tokenizer(*pairs[row])["input_ids"]))
    logits = np.empty((len(pairs), 3), dtype=np.float32)
    for index in range(0, len(pairs), size):
        rows = order[index : index + size]
        texts = [pairs[row][0] for row in rows], [pairs[row][1] for row in rows]
        logits[rows] = run(checkpoint.tokenizer(*texts, padding=True, return_tensors="pt"))
    return logits


def read_police_rows(split):
    return [row for row in read_data_rows("labelled/police/labels.csv") if row["split"] == split]


def read_gwsd_rows(split):
    table = [
        {
            "text": row["sentence"],
            "hypothesis": GWSD_CLAIM,
            "label": label_gwsd_row(row),
            "split": split,
        }
        for row in read_data_rows("labelled/gwsd/GWSD.tsv", "\t")
        if row["agree"] and (row["in_held_out_test"] == "True") == (split == "test")
    ]
    # A few spans were put to the crowd twice. Naming each occurrence keeps both labels.
    seen = Counter()
    for row in table:
        seen[" ".join(row["text"].split())] += 1
        row["labeller"] = f"crowd {seen[' '.join(row['text'].split())]}"
    return table
