"""The policing study on the real corpus, through the command line, and its accuracy on the test labels.

python benchmarks/real_run.py all    every police label
python benchmarks/real_run.py 1976   the paper's number of labels, drawn at random from the pool
python benchmarks/real_run.py 0      the starter labels alone
python benchmarks/real_run.py gwsd   GWSD with the same settings; it has no corpus
"""

import random
import sys

from common import OUT, read_gwsd_rows, read_police_rows, run_command, unpack_archive, write_rows

GWSD_STUDY = """
keywords = ["warming"]
hypotheses = [{ text = "Global warming is a serious concern", negation = "Global warming is not a serious concern" }]
periods = [{ name = "all", start = 2000-01-01, end = 2020-12-31 }]
"""


def main(variant):
    directory = OUT / f"real-{variant}"
    if not directory.exists():
        run_command("init", directory)
    if variant == "gwsd":
        (directory / "study.toml").write_text(GWSD_STUDY)
        pool, test = read_gwsd_rows("train"), read_gwsd_rows("test")
    else:
        run_command("import", unpack_archive("transcripts") / "index.csv", "-w", directory)
        pool, test = read_police_rows("pool"), read_police_rows("test")
        pool = pool if variant == "all" else random.Random(0).sample(pool, int(variant))
    if pool:
        run_command("labels", "import", write_rows(directory / "labels.csv", pool + test), "-w", directory)
    run_command("train" if variant == "gwsd" else "analyse", "-w", directory)
    run_command("evaluate", write_rows(directory / "test.csv", test), "-w", directory)


if __name__ == "__main__":
    main(sys.argv[1])
