"""Each command that needs no training, and the labelling page, in a workspace that `paper_size.py` has created.

python benchmarks/commands.py [TRANSCRIPTS]
"""

import statistics
import sys
import time

from common import OUT, read_police_rows, run_command, write_rows
from fastapi.testclient import TestClient

from mediastance.app.labelling.routes import create_app
from mediastance.core.workspace import Workspace


def measure_answer_seconds(directory):
    page = TestClient(create_app(Workspace.open(directory)), "http://127.0.0.1")
    view = page.post("/api/view", json={"labeller": "a script"}).json()
    while question := view["question"]:
        started = time.perf_counter()
        view = page.post("/api/answer", json={"labeller": "a script", "id": question["id"], "label": "neutral"}).json()
        yield time.perf_counter() - started


def main(count=34_710):
    directory = OUT / f"size-{count}"
    labels = write_rows(directory / "labels.csv", read_police_rows("pool") + read_police_rows("test"))
    for arguments in [
        ["--help"],
        ["analyse", "--exact"],
        # The second run has nothing new.
        ["analyse", "--exact"],
        ["status"],
        ["models"],
        ["keywords"],
        *(["export", table, "--out", f"{table}.csv"] for table in ("sentences", "scores", "ratios")),
        ["export", "sentences", "--all", "--out", "all.parquet"],
        ["freeze"],
        ["score", labels, "--out", "scored.csv"],
        ["evaluate", labels],
        ["labels", "next", "--strategy", "margin", "--size", "500"],
        ["labels", "next", "--strategy", "audit", "--size", "300"],
        ["labels", "import", labels],
        ["export", "labels", "--out", "answers.csv"],
    ]:
        run_command(*arguments, quiet=True, directory=directory)
    print(f"An answer on the labelling page: {1000 * statistics.median(measure_answer_seconds(directory)):.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
