"""The cost of estimating and reporting, and the report's size, on the real run's transcripts repeated a hundred times.

python benchmarks/report_size.py
"""

import time
from dataclasses import replace

import polars as pl
from common import OUT

from mediastance.app import api
from mediastance.core.workspace import Workspace
from mediastance.tasks.estimation.tables import compute_result
from mediastance.tasks.report.render.page import render_page
from mediastance.tasks.report.sections.outline import build_sections

COPIES = 100


def repeat_transcripts(rows):
    return pl.concat(rows.with_columns(pl.col("transcript", "url") + f"-{copy}") for copy in range(COPIES))


def main():
    real = api.load(OUT / "real-1976")
    selection = replace(
        real.selection,
        transcripts=repeat_transcripts(real.selection.transcripts),
        keyword_sentences=repeat_transcripts(real.selection.keyword_sentences),
    )
    started = time.perf_counter()
    result = compute_result(Workspace.open(OUT / "real-1976"), selection, real.model, repeat_transcripts(real.scored))
    text = render_page(result, build_sections(result), "")
    seconds = time.perf_counter() - started
    print(f"{len(selection.in_periods):,} keyword sentences: {len(text.encode()) / 1e6:.1f} MB, {seconds:.0f} s")


if __name__ == "__main__":
    main()
