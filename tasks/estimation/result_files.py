"""A result as files in a zip archive. The estimation step's output and a frozen archive share this layout."""

import datetime as dt
import io
import json
import zipfile
from collections.abc import Iterator

import polars as pl

from mediastance.core.study import Study
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.slicing.selection import CorpusSelection

SCORES_FILE = "scores.parquet"
TABLE_NAMES = (
    "design",
    "mentions",
    "ratios",
    "differences",
    "changes",
    "contrasts",
    "timeline",
    "trend",
    "by_quarter",
    "by_show",
    "by_speaker",
    "without_each_keyword",
    "agreement",
    "validation",
    "labellers",
    "kappa",
    "variances",
)
"""These are both serialised names and documented attributes of `api.Result`."""


def serialise_result(result: Result) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file."""
    selection = result.selection
    yield "as-of.json", json.dumps(str(selection.as_of)).encode()
    corpus = {"dropped": selection.dropped, "corpus": selection.inputs, "unmatched_shows": selection.unmatched_shows}
    yield "corpus.json", json.dumps(corpus).encode()
    tables = {
        "transcripts.parquet": selection.transcripts,
        "mentions.parquet": selection.keyword_sentences,
        "gaps.parquet": selection.gaps,
        SCORES_FILE: result.scored,
    }
    for name, table in (tables | {get_table_file(name): getattr(result, name) for name in TABLE_NAMES}).items():
        table.write_parquet(content := io.BytesIO())
        yield name, content.getvalue()


def deserialise_result(archive: zipfile.ZipFile, study: Study, scorer: ScorerSpec | None) -> Result:
    return Result(
        study=study,
        selection=deserialise_selection(archive),
        model=scorer,
        scored=pl.read_parquet(archive.read(SCORES_FILE)),
        **{name: pl.read_parquet(archive.read(get_table_file(name))) for name in TABLE_NAMES},
    )


def deserialise_selection(archive: zipfile.ZipFile, corpus_file: str = "corpus.json") -> CorpusSelection:
    transcripts, keyword_sentences, gaps = (
        pl.read_parquet(archive.read(f"{name}.parquet")) for name in ("transcripts", "mentions", "gaps")
    )
    corpus = json.loads(archive.read(corpus_file))
    as_of = dt.date.fromisoformat(json.loads(archive.read("as-of.json")))
    return CorpusSelection(
        transcripts,
        keyword_sentences,
        gaps,
        corpus["dropped"],
        corpus["corpus"],
        as_of,
        corpus.get("unmatched_shows", {}),
    )


def get_table_file(name: str) -> str:
    return f"estimates/{name}.parquet"
