"""The label store. Rows are only appended, so no operation loses an answer."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, get_args

import polars as pl

from mediastance.core.records import Role
from mediastance.core.schemas import ANSWER_SCHEMA, DRAW_SCHEMA, ITEM_SCHEMA, PAIR_KEY, ROUND_SCHEMA
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.label_database import LabelDatabase
from mediastance.core.storage.label_log import SKIP as SKIP
from mediastance.core.storage.label_log import Author, LabelLog, Remark, decide_verdict
from mediastance.core.text import make_text_key

VALIDATION_SHARE = 0.1
HELD_OUT_ROLES = "test", "audit"
DRAW_COLUMNS = DRAW_SCHEMA.names()[2:]
"""The columns of a draw other than `round` and `item`, which the store assigns."""

type Outcome = Literal["new", "changed", "known"]


class Label(NamedTuple):
    text: str
    hypothesis: str
    label: str
    labeller: str
    role: Role = "train"
    adjudication: bool = False
    context_shown: bool = False
    flagged: bool = False
    note: str = ""
    model_labelled: bool = False


def assign_split(text: str) -> Role:
    """Depends on `text` alone, so a sentence has the same split under any hypothesis and in any round."""
    return "validation" if int(compute_digest(make_text_key(text))[:8], 16) < VALIDATION_SHARE * 16**8 else "train"


class LabelStore(LabelDatabase):
    def add(self, labels: Iterable[Label], is_model: Mapping[str, bool] | None = None) -> Counter[Outcome]:
        """Store `labels` and count the outcomes.

        A label that is `model_labelled` declares its labeller to be a model, unless `is_model` says otherwise.
        A label without a flag or note leaves the stored remark unchanged. An empty `label` stores only the remark.
        """
        counts: Counter[Outcome] = Counter()
        labels = list(labels)
        declarations = {label.labeller: True for label in labels if label.model_labelled} | dict(is_model or {})
        with self.transaction() as connection:
            log = LabelLog()
            log.refresh(connection)
            connection.executemany(
                "INSERT INTO declarations VALUES (?, ?)",
                [(name, value) for name, value in declarations.items() if value != (name in log.model_labellers)],
            )
            numbered = [(_upsert_item(connection, label.text, label.hypothesis, label.role), label) for label in labels]
            # Rulings go last, so that answers from the same call cannot make them lapse.
            for number, label in sorted(numbered, key=lambda entry: entry[1].adjudication):
                author, remark = Author(label.labeller, label.adjudication), Remark(label.flagged, label.note)
                item = log.items.get(number)
                if any(remark) and remark != (item and item.remarks.get(author)):
                    append_remark(connection, number, author, remark)
                if label.label:
                    counts[_append_if_changed(connection, number, author, label)] += 1
        self.create_backup()
        return counts

    def add_round(
        self, strategy: str, draws: pl.DataFrame, scheduled: bool, model: str = "", frame: str = "", design: str = ""
    ) -> int:
        """Record a batch and return its number.

        `draws` has `text`, `hypothesis` and DRAW_COLUMNS. `design` is the sampler's JSON description of the round.
        """
        with self.transaction() as connection:
            [(round_number,)] = connection.execute(
                "INSERT INTO rounds (strategy, scheduled, model, frame, design) VALUES (?, ?, ?, ?, ?) RETURNING round",
                (strategy, scheduled, model, frame, design),
            )
            for text, hypothesis, *values in draws.select(*PAIR_KEY, *DRAW_COLUMNS).iter_rows():
                number = _upsert_item(connection, text, hypothesis, "audit" if strategy == "audit" else "train")
                connection.execute(
                    "INSERT INTO draws VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (round_number, number, *values)
                )
        self.create_backup()
        return int(round_number)

    def read_rounds(self) -> pl.DataFrame:
        return self._read_table("rounds", ROUND_SCHEMA)

    def read_draws(self) -> pl.DataFrame:
        """Return a row for each round and item that it drew. Several audit rounds may list the same item."""
        return self._read_table("draws", DRAW_SCHEMA)

    def read_log(self) -> LabelLog:
        log = LabelLog()
        with self.transaction() as connection:
            log.refresh(connection)
        return log

    def read_answers(self) -> pl.DataFrame:
        """Return each labeller's current answer to each item, without withdrawn answers and lapsed rulings."""
        log = self.read_log()
        models = log.model_labellers
        rows = [
            (item.number, item.text, item.hypothesis, answer.label, name, item.role, adjudication, name in models)
            for item in log.items.values()
            for (name, adjudication), answer in item.list_current_answers()
        ]
        return pl.DataFrame(rows, schema=ANSWER_SCHEMA, orient="row")

    def read_items(self) -> pl.DataFrame:
        """Return every item with its `state`: open, skipped, disputed or settled. Only a settled one has a `label`."""
        rows = [
            (item.number, item.text, item.hypothesis, item.role, *item.verdict)
            for item in self.read_log().items.values()
        ]
        return pl.DataFrame(rows, schema={**ITEM_SCHEMA, "state": pl.String, "label": pl.String}, orient="row")

    def _read_table(self, table: str, schema: pl.Schema) -> pl.DataFrame:
        with self.transaction() as connection:
            rows = connection.execute(f"SELECT {', '.join(schema)} FROM {table} ORDER BY rowid").fetchall()
        return pl.DataFrame(rows, schema=schema, orient="row", strict=False)


def resolve_labels(answers: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """Return the final `label` of each group of `answers`, which is null unless the group is settled."""
    groups = answers.group_by(by, maintain_order=True).agg(
        labels=pl.col("label").filter(~pl.col("adjudication")), ruling=pl.col("label").filter("adjudication").last()
    )
    labels = [decide_verdict(*row).label for row in groups.select("labels", "ruling").iter_rows()]
    return groups.select(*by, label=pl.Series(labels, dtype=pl.String))


def append_answer(
    connection: sqlite3.Connection,
    item_number: int,
    author: Author,
    label: str | None,
    context_shown: bool = False,
    duration_ms: int | None = None,
    undoes: int | None = None,
) -> None:
    """A `label` of None withdraws the author's answer. `undoes` is the number of the row that this one reverts."""
    connection.execute(
        "INSERT INTO answers (item, labeller, adjudication, label, context_shown, duration_ms, undoes)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (item_number, *author, label, context_shown, duration_ms, undoes),
    )


def append_remark(connection: sqlite3.Connection, item_number: int, author: Author, remark: Remark) -> None:
    connection.execute("INSERT INTO remarks VALUES (?, ?, ?, ?, ?)", (item_number, *author, *remark))


def append_context_view(connection: sqlite3.Connection, item_number: int, labeller: str) -> None:
    connection.execute("INSERT INTO context_views VALUES (?, ?)", (item_number, labeller))


def _append_if_changed(connection: sqlite3.Connection, item_number: int, author: Author, label: Label) -> Outcome:
    (previous_label,) = connection.execute(
        "SELECT label FROM answers WHERE (item, labeller, adjudication) = (?, ?, ?) ORDER BY answer DESC",
        (item_number, *author),
    ).fetchone() or (None,)
    if previous_label == label.label:
        return "known"
    append_answer(connection, item_number, author, label.label, label.context_shown)
    return "changed" if previous_label else "new"


def _upsert_item(connection: sqlite3.Connection, text: str, hypothesis: str, role: Role) -> int:
    """Return the item's number. Its role can only become stricter, so a test label never turns into training."""
    role = assign_split(text) if role == "train" else role
    connection.execute(
        "INSERT OR IGNORE INTO items (text, hypothesis, role) VALUES (?, ?, ?)", (text, hypothesis, role)
    )
    [(number, stored_role)] = connection.execute(
        "SELECT item, role FROM items WHERE text = ? AND hypothesis = ?", (text, hypothesis)
    )
    if get_args(Role).index(role) > get_args(Role).index(stored_role):
        connection.execute("UPDATE items SET role = ? WHERE item = ?", (role, number))
    return int(number)
