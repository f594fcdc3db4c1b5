"""The whole loop on the real corpus, from no labels to a corrected report, with the small model.

python benchmarks/labelling_loop.py

Two simulated labellers fill in the sheets with the two passes of the police labels. Their disputes stay unresolved.
"""

import shutil

import polars as pl
from common import OUT, read_data_rows, run_command, unpack_archive
from rapidfuzz import fuzz, process

from mediastance.core.defaults import SMALL_MODEL

ROUNDS = ["--size", 300], ["--precision", 0.1, "--contrast", "cnn - fox", "--size", 100]


def fill_sheet(path, labelled, column):
    def find_label(text):
        # The labelled sentences were cut by another splitter, so they are matched approximately.
        match = process.extractOne(text, list(labelled), scorer=fuzz.ratio, score_cutoff=70)
        return labelled[match[0]][column] if match else "skip"

    filled_path = path.with_stem(f"{path.stem}-{column}")
    pl.read_csv(path).with_columns(label=pl.col("text").map_elements(find_label, pl.String)).write_csv(filled_path)
    return filled_path


def main():
    directory = OUT / "loop"
    shutil.rmtree(directory, ignore_errors=True)
    run_command("init", directory, "--model", SMALL_MODEL)
    run_command("import", unpack_archive("transcripts") / "index.csv", "-w", directory)
    run_command("analyse", "-w", directory)
    labelled = {row["text"]: row for row in read_data_rows("labelled/police/labels.csv")}
    for index, options in enumerate(ROUNDS):
        sheet_path = directory / f"round-{index}.csv"
        run_command("labels", "next", *options, "--out", sheet_path, "-w", directory)
        for column in "pass_a", "pass_b":
            run_command(
                "labels", "import", fill_sheet(sheet_path, labelled, column), "--labeller", column, "-w", directory
            )
        run_command("analyse", "-w", directory)
    run_command("status", "-w", directory)


if __name__ == "__main__":
    main()
