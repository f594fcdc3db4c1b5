"""Time from a key press to the next sentence on screen, in Chromium, against a store of invented labels.

python benchmarks/labelling_page.py [LABELS] [ANSWERS]

The store has LABELS answers to distinct drawn sentences, a tenth of them answered again by a second labeller, and
1,000 open sentences. The timed labeller gave all LABELS answers, which is the worst case for the history.
"""

import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import polars as pl
import psutil
from playwright.sync_api import sync_playwright

from mediastance.core.records import STANCES
from mediastance.core.schemas import PAIR_KEY
from mediastance.core.storage.labels import DRAW_COLUMNS, Label
from mediastance.core.workspace import Workspace

BATCH_SIZE = 1000
# Resolves after the first frame that shows the next sentence.
MEASURE_ANSWER = """() => new Promise((resolve) => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    }).observe(document.getElementById("text"), { childList: true });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "2", bubbles: true }));
})"""


def populate_store(workspace, label_count):
    rng, claim = random.Random(0), workspace.study.claims[0]
    texts = [
        f"Police report {index} says that " + " ".join(f"word{rng.randrange(999)}" for _ in range(18))
        for index in range(label_count + BATCH_SIZE)
    ]
    for start in range(0, len(texts), BATCH_SIZE):
        rows = [(text, claim, "audit", "official", "cnn", "a", "t", 0, 0.1) for text in texts[start:][:BATCH_SIZE]]
        workspace.labels.add_round("audit", pl.DataFrame(rows, [*PAIR_KEY, *DRAW_COLUMNS], orient="row"), False)
    for name, count in ("first", label_count), ("second", label_count // 10):
        workspace.labels.add(Label(text, claim, rng.choice(STANCES), name) for text in texts[:count])


@contextmanager
def start_server(directory):
    command = [sys.executable, "-m", "mediastance.app", "label", "--no-browser", "--port", "0", "--labeller", "first"]
    with psutil.Popen(command, cwd=directory, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, server.stdout.readline().split()[-1]
        finally:
            server.send_signal(signal.SIGINT)


def measure_answers(page, server, answer_count, name):
    durations_ms, cpu_start = [], sum(server.cpu_times()[:2])
    for _ in range(answer_count):
        durations_ms.append(page.evaluate(MEASURE_ANSWER))
        page.wait_for_selector("body[data-state=ready]")
    cpu_ms = 1000 * (sum(server.cpu_times()[:2]) - cpu_start) / answer_count
    median, p95 = statistics.median(durations_ms), statistics.quantiles(durations_ms, n=20)[-1]
    print(f"{name}: median {median:.0f} ms, 95th percentile {p95:.0f} ms; server CPU {cpu_ms:.0f} ms per answer")


def main(label_count=20_000, answer_count=40):
    with tempfile.TemporaryDirectory() as directory:
        populate_store(Workspace.create(directory), label_count)
        with (
            start_server(directory) as (server, url),
            sync_playwright() as driver,
            driver.chromium.launch(executable_path=shutil.which("chromium")) as browser,
        ):
            page, start = browser.new_page(), time.perf_counter()
            page.goto(url)
            page.wait_for_selector("body[data-state=ready]")
            print(f"{label_count:,} labels. First load: {time.perf_counter() - start:.1f} s")
            measure_answers(page, server, answer_count, "Labelling")
            page.click("#mode")
            page.click("#confirm-adjudication")
            page.wait_for_selector("body.adjudicating[data-state=ready]")
            measure_answers(page, server, answer_count, "Adjudicating, with the list of rulings open")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
