"""A corpus of the paper's size, made by varying the real transcripts: import, cleaning, and then one more night.

python benchmarks/paper_size.py [TRANSCRIPTS [SUFFIX]]

The table has the text in it and is in no order, which is the hardest case. A model of negligible size does the scoring.
"""

import csv
import datetime as dt
import json
import random
import shutil
import sys

from common import OUT, get_tiny_model, run_command, unpack_archive, write_rows

from mediastance.core.tables.files import read_text
from mediastance.core.tables.reading import read_table
from tests.support.workspaces import create_workspace, populate_workspace

FIRST_DAY, DAY_COUNT = dt.date(2019, 5, 25), 792
NIGHTLY_TRANSCRIPT_COUNT = 44
WORDS = "same old new big other whole real last next main local latest entire current usual very first only".split()  # noqa: SIM905


def generate_transcripts(count, seed, days):
    directory = unpack_archive("transcripts")
    real = [(row, read_text(directory / row["path"])) for row in read_table(directory / "index.csv", ["path"]).rows]
    rng = random.Random(seed)
    for number in range(count):
        row, text = real[number % len(real)]
        for common in " the ", " a ", " to ":
            text = text.replace(common, f"{common}{rng.choice(WORDS)} ")
        date = FIRST_DAY + dt.timedelta(rng.choice(days))
        yield {"network": row["network"], "show": row["show"], "date": str(date), "text": text}


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            writer = csv.DictWriter(file, ["network", "show", "date", "text"])
            writer.writeheader()
            writer.writerows(rows)


def main(count=34_710, suffix="csv"):
    directory = OUT / f"size-{count}"
    shutil.rmtree(directory, ignore_errors=True)
    populate_workspace(create_workspace(directory, str(get_tiny_model())), days=0)
    table = directory / f"all.{suffix}"
    write_table(table, generate_transcripts(int(count), 0, range(DAY_COUNT - 1)))
    print(f"{int(count):,} transcripts, {table.stat().st_size / 1e9:.2f} GB", flush=True)
    run_command("import", table, "-w", directory)
    table.unlink()
    run_command("export", "sentences", "--out", directory / "sentences.parquet", "-w", directory)
    run_command("analyse", "--exact", "-w", directory)

    print("One more night:", flush=True)
    night = list(generate_transcripts(NIGHTLY_TRANSCRIPT_COUNT, 1, [DAY_COUNT - 1]))
    run_command("import", write_rows(directory / "night.csv", night), "-w", directory)
    run_command("analyse", "--exact", "-w", directory)


if __name__ == "__main__":
    main(*sys.argv[1:])
