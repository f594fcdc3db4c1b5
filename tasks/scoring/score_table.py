"""Score a table of the user's own sentences."""

import shutil
from pathlib import Path

import polars as pl

from mediastance.core.records import STANCES
from mediastance.core.tables.reading import read_table
from mediastance.core.tables.writing import check_output_path, write_table
from mediastance.core.text import normalise_whitespace
from mediastance.core.workspace import Workspace
from mediastance.tasks.scoring.score import score_pairs
from mediastance.tasks.scoring.scorers import ScorerSpec

ADDED_COLUMNS = ["label", *STANCES]


def score_table(path: Path, output_path: Path, model: ScorerSpec, workspace: Workspace | None) -> int:
    check_output_path(output_path)
    table = read_table(path, ["text"] if workspace else ["text", "hypothesis"], {"premise": "text"})
    rows = []
    for row in table.rows:
        hypothesis = normalise_whitespace(row["hypothesis"]) or (workspace.study.claims[0] if workspace else "")
        if not (row["text"] and hypothesis):
            table.reject(row, f"the {'hypothesis' if row['text'] else 'text'} is empty")
        rows.append((normalise_whitespace(row["text"]), hypothesis))
    table.require_all()

    # Without a workspace, scores are stored beside the output until it is written, so that an interrupted run resumes.
    temporary_path = output_path.with_name(f".{output_path.name}.scores")
    pairs = pl.DataFrame(rows, schema={"text": pl.String, "hypothesis": pl.String}, orient="row")
    scores = score_pairs(pairs, model, workspace.scores if workspace else temporary_path)
    # A labelled table keeps its own labels, under another heading.
    given = {
        f"given_{key}" if key in ADDED_COLUMNS else key if key in pairs.columns else heading: [
            row.cells.get(key, "") for row in table.rows
        ]
        for key, heading in table.headers.items()
    }
    columns = pl.DataFrame(given, schema=dict.fromkeys(given, pl.String)).with_columns(scores["hypothesis"])
    write_table(columns.hstack(scores.select(ADDED_COLUMNS)), output_path)
    shutil.rmtree(temporary_path, ignore_errors=True)
    return len(rows)
