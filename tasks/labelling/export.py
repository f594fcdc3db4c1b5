"""The table of `export labels`, which `labels import` reads back."""

from collections.abc import Iterator

import polars as pl

from mediastance.core.schemas import ANSWER_SCHEMA
from mediastance.core.storage.label_log import SKIP, Item, Remark
from mediastance.core.storage.labels import LabelStore
from mediastance.tasks.labelling.identifiers import make_sentence_id_column

ROW_SCHEMA = ANSWER_SCHEMA | pl.Schema(
    {
        "state": pl.String,
        "final_label": pl.String,
        "flagged": pl.Boolean,
        "note": pl.String,
        "context_shown": pl.Boolean,
    }
)
COLUMNS = [
    *["text", "hypothesis", "label", "labeller", "role", "adjudication", "state", "round", "strategy", "probability"],
    *["sentence_id", "final_label", "flagged", "note", "context_shown", "model_labelled"],
]


def build_label_table(store: LabelStore) -> pl.DataFrame:
    """Return a row for each current answer and ruling, and one with a null `label` for a remark without an answer."""
    log = store.read_log()
    rows = [row for item in log.items.values() for row in _iter_rows(item, log.model_labellers)]
    # An item's inclusion probability is that of the latest audit that drew it.
    draws = (
        store.read_draws()
        .group_by("item")
        .agg(pl.col("round", "strategy").first(), pl.col("probability").drop_nulls().last())
    )
    return (
        pl.DataFrame(rows, schema=ROW_SCHEMA, orient="row")
        .join(draws, on="item", how="left", maintain_order="left")
        .with_columns(make_sentence_id_column())
        .select(COLUMNS)
    )


def _iter_rows(item: Item, model_labellers: set[str]) -> Iterator[tuple[object, ...]]:
    answers = dict(item.list_current_answers())
    remark_authors = [author for author, remark in item.remarks.items() if any(remark) and author not in answers]
    for author in [*answers, *remark_authors]:
        answer, remark = answers.get(author), item.remarks.get(author, Remark())
        label = answer.label if answer else None
        yield (
            *(item.number, item.text, item.hypothesis, label, author.labeller, item.role, author.adjudication),
            *(author.labeller in model_labellers, _get_row_state(item, label), item.verdict.label),
            *(remark.flagged, remark.note or None, bool(answer and answer.context_shown)),
        )


def _get_row_state(item: Item, label: str | None) -> str:
    """Return the item's state, except that a row is `settled` only if its `label` is the final label."""
    state, final_label = item.verdict
    if state in {"open", "disputed"} or (label and label == final_label):
        return state
    return "skipped" if label in {SKIP, None} else "overruled"
