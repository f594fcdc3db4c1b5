"""Time and memory on input that is built to be expensive.

python benchmarks/hostile.py files    # imports small files that expand to gigabytes, under a cap on memory
python benchmarks/hostile.py text     # cleans text that could make the patterns backtrack

Without an argument, it runs both. Linear time takes four times as long for four times the text.
"""

import gzip
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import xlsxwriter

from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.transcript import clean_captions, clean_official

REPEATED_UNITS = [
    *("A", "A ", "AB. ", "A.", "1", "1:", "a", "a. ", "a.B", '."A', ".", ". ", "-", "a- ", "'", '"', '" ', " ", "?!"),
    *("(", "[", "[1", "[12:", "(A", "(BEGIN VIDEO CLIP) a ", "(END VIDEO CLIP) A B, C: a. ", "(BEGIN VIDEOTAPE) "),
    *("(BEGIN VIDEO CLIP", "(END VIDEOTAPE) ", "(voice-over): ", "A:", "AB: ", "AB, C: ", "A; ", 'A, "B: ', "Mc"),
    *("DR. ", "Summary", "Transcript", "This is a rush transcript ", "Copyright 2020 ", "&a", "&amp;", "â€", "é"),
    *("♪", ">", ">> a: "),
]
TEXT_CHARS = 400_000
MIN_MEASURABLE_SECONDS = 0.02
HEADER = b"network,date,text\n"
# For each gzip file: its start, the unit that is repeated after it, and its size in megabytes when decompressed.
GZIP_FILES = {
    "long-cell.csv.gz": (HEADER + b"cnn,2020-06-03,", b"x", 1000),
    "long-quoted-cell.csv.gz": (HEADER + b'cnn,2020-06-03,"', b"xxxxxxxxx\n", 1000),
    "long-string.json.gz": (b'[{"text": "', b"x", 1000),
    "long-line.jsonl.gz": (b'{"text": "', b"x", 1000),
    "blank-lines.csv.gz": (HEADER, b"\n", 300),
    "bad-rows.csv.gz": (HEADER, b"x\n", 300),
    "many-columns.csv.gz": (HEADER + b"x", b",", 19),
    "endless.srt.gz": (b"", b"1\n00:00:01,000 --> 00:00:02,000\nA\n\n", 1000),
    "dense.srt.gz": (b"", b"1\n00:00:01,000 --> 00:00:02,000\nA\n\n", 19),
    "dense.html.gz": (b"<body>", b"<p>a", 19),
}
MAX_DATA_BYTES = 3 * 10**9


def write_hostile_files(directory):
    for name, (start, unit, megabytes) in GZIP_FILES.items():
        # Concatenated gzip members decompress as one stream.
        (directory / name).write_bytes(gzip.compress(start) + gzip.compress(unit * (10**6 // len(unit))) * megabytes)
    with xlsxwriter.Workbook(directory / "stray-cell.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["network", "date", "text"])
        sheet.write("AZ1048576", "x")
    (directory / "long-network.csv").write_bytes(HEADER + b"x" * 300 + b",2020-06-03,Words.\n")


def measure_files():
    limit_memory = partial(resource.setrlimit, resource.RLIMIT_DATA, (MAX_DATA_BYTES, MAX_DATA_BYTES))
    with tempfile.TemporaryDirectory() as files, tempfile.TemporaryDirectory() as workspace:
        Workspace.create(workspace)
        write_hostile_files(Path(files))
        for path in sorted(Path(files).iterdir()):
            command = [sys.executable, "-m", "mediastance.app", "import", path.name, "-w", workspace]
            with subprocess.Popen(
                command,
                cwd=files,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
                preexec_fn=limit_memory,
            ) as process:
                lines = [line for line in process.stderr if not line.startswith("Importing")]
                usage = os.wait4(process.pid, 0)[2]
            seconds, gigabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6
            print(f"{path.name:24} {seconds:5.1f} CPU s {gigabytes:5.2f} GB  {''.join(lines[:1]).strip()}", flush=True)


def time_cleaning(clean, unit, char_count):
    text, started = unit * (char_count // len(unit)), time.process_time()
    clean(text)
    return time.process_time() - started


def measure_text():
    rows = []
    for clean in partial(clean_official, network="cnn"), clean_captions:
        for unit in REPEATED_UNITS:
            quarter, whole = (time_cleaning(clean, unit, size) for size in (TEXT_CHARS // 4, TEXT_CHARS))
            rows.append((whole * 1e6 / TEXT_CHARS, whole / max(quarter, MIN_MEASURABLE_SECONDS), unit))
    print("Slowest: {0:.1f} s per million characters, for {2!r}".format(*max(rows)))
    print("Steepest growth: {1:.1f} times, for {2!r}".format(*max(rows, key=lambda row: row[1])))


if __name__ == "__main__":
    measurements = {"files": measure_files, "text": measure_text}
    for name in sys.argv[1:] or measurements:
        measurements[name]()
