"""The workspace's tables, for other tools. Nothing here loads a model."""

from pathlib import Path

import polars as pl

from mediastance.core.records import STANCES
from mediastance.core.schemas import SENTENCE_KEY, STRATUM_KEY
from mediastance.core.storage.files import create_temporary_directory
from mediastance.core.tables.writing import write_table
from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.clean import clean_corpus
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.labelling.export import build_label_table
from mediastance.tasks.labelling.identifiers import make_sentence_id_column
from mediastance.tasks.results.load import load_result
from mediastance.tasks.sampling.audit import VOTE_COLUMNS
from mediastance.tasks.slicing.selection import iter_all_sentences, slice_corpus


def export_table(workspace: Workspace, name: str, path: Path) -> None:
    """`name` is `sentences`, `labels`, `scores`, `design`, or the name of a frame of `Result`."""
    match name:
        case "sentences":
            clean_corpus(workspace.corpus)
            table = _add_sentence_ids(slice_corpus(workspace).in_periods)
        case "labels":
            table = build_label_table(workspace.labels)
        case "scores":
            result = load_result(workspace)
            table = _add_sentence_ids(result.scored.with_columns(model=pl.lit(result.model and result.model.title)))
        case "design":
            table = build_design_table(load_result(workspace))
        case _:
            table = getattr(load_result(workspace), name)
    write_table(table, path)


def export_all_sentences(workspace: Workspace, path: Path) -> None:
    clean_corpus(workspace.corpus)
    # A whole corpus does not fit in memory, so its partitions are written to disk and streamed from there.
    with create_temporary_directory() as directory:
        for index, sentences in enumerate(iter_all_sentences(workspace.corpus, workspace.study)):
            _add_sentence_ids(sentences).write_parquet(directory / f"{index:08}.parquet")
        write_table(pl.scan_parquet(sorted(directory.iterdir()), glob=False), path)


def build_design_table(result: Result) -> pl.DataFrame:
    """Return what another estimator needs, without the text: a row for each sentence and claim."""
    rows = _add_sentence_ids(result.scored).join(result.design, on=[*SENTENCE_KEY, "hypothesis"], maintain_order="left")
    return rows.select(
        "sentence_id",
        *STRATUM_KEY,
        "date",
        pl.col("transcript").alias("cluster"),
        "label",
        *STANCES,
        "inclusion_probability",
        "is_audited",
        pl.col("audit_state").cast(pl.String),
        "audit_label",
        *VOTE_COLUMNS,
    )


def _add_sentence_ids(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(sentence_id=make_sentence_id_column())
