"""The audit's sampling design, which is stored with the labels: each round's thresholds, and the frozen weights."""

import datetime as dt
import io
from typing import Annotated

import polars as pl
from pydantic import TypeAdapter

from mediastance.core.schemas import AUDIT_WEIGHT_SCHEMA
from mediastance.core.storage.labels import LabelStore
from mediastance.core.storage.serialisation import StoredRecord, store_as

_CREATE_TABLE = "CREATE TABLE IF NOT EXISTS audit_weights (parquet BLOB NOT NULL)"


class Threshold(StoredRecord):
    """Gives each sentence of a feed and a date range an inclusion probability of `value` times its weight."""

    hypothesis: Annotated[str, store_as("hypothesis")]
    source: Annotated[str, store_as("source")]
    network: Annotated[str, store_as("network")]
    start: Annotated[dt.date, store_as("start")]
    end: Annotated[dt.date, store_as("end")]
    last_air_date: Annotated[dt.date, store_as("last_air_date")]
    """Of the sentences that were in the range when the round was drawn."""
    value: Annotated[float, store_as("value")]
    default_weight: Annotated[float, store_as("default_weight")] = 1.0
    """For a sentence whose weight had not been frozen by this round."""


_THRESHOLDS = TypeAdapter(list[Threshold])


def add_audit_round(
    store: LabelStore, draws: pl.DataFrame, thresholds: list[Threshold], weights: pl.DataFrame, scheduled: bool
) -> int:
    """Store a round and the `weights` that it freezes, and return its number. The caller holds the round lock."""
    # Weights have no effect without a later threshold, so a crash between the two writes changes no probability.
    if len(weights):
        next_round = max(store.read_rounds()["round"], default=0) + 1
        rows = weights.with_columns(round=next_round).select(AUDIT_WEIGHT_SCHEMA.names()).cast(AUDIT_WEIGHT_SCHEMA)
        rows.write_parquet(content := io.BytesIO())
        with store.transaction() as db:
            db.execute(_CREATE_TABLE)
            db.execute("INSERT INTO audit_weights VALUES (?)", (content.getvalue(),))
    return store.add_round("audit", draws, scheduled, design=_THRESHOLDS.dump_json(thresholds).decode())


def read_thresholds(store: LabelStore) -> dict[int, list[Threshold]]:
    """Return the thresholds by round number. The rounds of release 0.1.0 stored none."""
    rounds = store.read_rounds().filter(pl.col("design") != "", strategy="audit")
    return {number: _THRESHOLDS.validate_json(design) for number, design in rounds.select("round", "design").rows()}


def read_frozen_weights(store: LabelStore) -> pl.DataFrame:
    with store.transaction() as db:
        db.execute(_CREATE_TABLE)
        parts = [pl.read_parquet(content) for (content,) in db.execute("SELECT * FROM audit_weights ORDER BY rowid")]
    return pl.concat([AUDIT_WEIGHT_SCHEMA.to_frame(), *parts])
