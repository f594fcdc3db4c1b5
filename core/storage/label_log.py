"""The label store's append-only tables replayed in memory, and the rule that gives an item its final label."""

import sqlite3
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

SKIP = "skip"

type ItemState = Literal["open", "skipped", "disputed", "settled"]


class Author(NamedTuple):
    """A person's answers and their rulings are kept apart."""

    labeller: str
    adjudication: bool


class Answer(NamedTuple):
    number: int
    """The row that holds this label. Numbers increase over time."""
    first_number: int
    """The author's first row for the item, which a correction does not change."""
    label: str | None
    """None if the answer was withdrawn."""
    context_shown: bool


class Change(NamedTuple):
    """An answer that can be undone."""

    number: int
    item_number: int
    previous: Answer | None


class Remark(NamedTuple):
    flagged: bool = False
    note: str = ""


class Verdict(NamedTuple):
    state: ItemState
    label: str | None = None


UNANSWERED = Verdict("open")


def decide_verdict(labels: Iterable[str], ruling: str | None = None) -> Verdict:
    """Return the `ruling` if there is one, and otherwise the label that all labellers gave, ignoring skips."""
    distinct = {ruling} if ruling else set(labels)
    match list(distinct - {SKIP}):
        case []:
            return Verdict("skipped" if distinct else "open")
        case [label]:
            return Verdict("settled", label)
        case _:
            return Verdict("disputed")


@dataclass(slots=True)
class Item:
    number: int
    text: str
    hypothesis: str
    role: str
    round: int | None = None
    """The round that first drew it. None if it was only imported."""
    answers: dict[Author, Answer] = field(default_factory=dict)
    revision: int = 0
    """The number of the latest answer row, by any author."""
    remarks: dict[Author, Remark] = field(default_factory=dict)
    verdict: Verdict = UNANSWERED
    opinions: list[tuple[str, str]] = field(default_factory=list)
    """The labeller and label of each answer that counts towards the verdict."""
    ruling: tuple[str, str] | None = None
    """The adjudicator and label of the latest ruling."""
    is_ruling_lapsed: bool = False
    """Whether the labellers came to agree after the latest ruling, which then no longer applies."""

    def get_label(self, author: Author) -> str | None:
        return answer.label if (answer := self.answers.get(author)) else None

    def list_current_answers(self) -> list[tuple[Author, Answer]]:
        """Return the answers, oldest first, without withdrawn ones and lapsed rulings."""
        return [
            (author, answer)
            for author, answer in sorted(self.answers.items(), key=lambda entry: entry[1].number)
            if answer.label and not (author.adjudication and self.is_ruling_lapsed)
        ]

    def update_verdict(self, model_labellers: set[str]) -> None:
        """A model's labels count only where no person gave a stance, and never in an audit."""
        self._resolve([entry for entry in self.answers.items() if entry[0].labeller not in model_labellers])
        if model_labellers and self.role != "audit" and not self.ruling and self.verdict.state in {"open", "skipped"}:
            self._resolve(list(self.answers.items()))

    def _resolve(self, entries: list[tuple[Author, Answer]]) -> None:
        self.opinions = [
            (author.labeller, answer.label) for author, answer in entries if answer.label and not author.adjudication
        ]
        labels = [label for _, label in self.opinions]
        self.ruling, self.is_ruling_lapsed, ruling_number = None, False, 0
        for author, answer in entries:
            if author.adjudication and answer.label and answer.number > ruling_number:
                self.ruling, ruling_number = (author.labeller, answer.label), answer.number
        if self.ruling:
            stances = [label for label in labels if label != SKIP]
            was_revised = any(
                answer.first_number < ruling_number < answer.number
                for author, answer in entries
                if not author.adjudication
            )
            self.is_ruling_lapsed = was_revised and len(stances) > 1 and len(set(stances)) == 1
        self.verdict = decide_verdict(labels, self.ruling[1] if self.ruling and not self.is_ruling_lapsed else None)


class LabelLog:
    """`refresh` reads only the rows that were appended since its last call, so a long-lived log stays cheap."""

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self.items: dict[int, Item] = {}
        self.labellers: dict[str, None] = {}
        """An ordered set of names."""
        self.undo_stacks: dict[Author, list[Change]] = defaultdict(list)
        self.model_labellers: set[str] = set()
        self.context_views: set[tuple[int, str]] = set()
        self.durations_ms: dict[Author, list[int]] = defaultdict(list)
        self.changed_items: list[int] = []
        """The numbers of the items that each refresh changed, in order. A reset replaces the list."""
        self._last_rows: dict[str, tuple[Any, ...]] = {}

    def refresh(self, connection: sqlite3.Connection) -> None:
        # A restored backup can have other rows at the same row ids.
        if any(
            connection.execute(query.format("="), row[:1]).fetchone() != row for query, row in self._last_rows.items()
        ):
            self._reset()
        changed: set[int] = set()
        for number, text, hypothesis, role in self._read_new_rows(connection, "items", "text, hypothesis, role"):
            self.items[number] = Item(number, text, hypothesis, role)
        for _, number, round_number, strategy in self._read_new_rows(connection, "draws", "item, round, strategy"):
            item = self.items[number]
            item.round = item.round or round_number
            item.role = "audit" if strategy == "audit" else item.role
            changed.add(number)
        columns = "item, labeller, adjudication, label, context_shown, duration_ms, undoes"
        for row in self._read_new_rows(connection, "answers", columns):
            self._apply_answer(*row)
            changed.add(row[1])
        columns = "item, labeller, adjudication, flagged, note"
        for _, number, labeller, adjudication, flagged, note in self._read_new_rows(connection, "remarks", columns):
            self.items[number].remarks[Author(labeller, bool(adjudication))] = Remark(bool(flagged), note)
            changed.add(number)
            self.labellers[labeller] = None
        for _, number, labeller in self._read_new_rows(connection, "context_views", "item, labeller"):
            self.context_views.add((number, labeller))
            self.labellers[labeller] = None
        for _, labeller, is_model in self._read_new_rows(connection, "declarations", "labeller, is_model"):
            (self.model_labellers.add if is_model else self.model_labellers.discard)(labeller)
            changed.update(self.items)
        for number in changed:
            self.items[number].update_verdict(self.model_labellers)
        self.changed_items += changed

    def _apply_answer(
        self,
        number: int,
        item_number: int,
        labeller: str,
        adjudication: int,
        label: str | None,
        context_shown: int,
        duration_ms: int | None,
        undoes: int | None,
    ) -> None:
        item, author = self.items[item_number], Author(labeller, bool(adjudication))
        previous, stack = item.answers.get(author), self.undo_stacks[author]
        answer = Answer(number, previous.first_number if previous else number, label, bool(context_shown))
        if label is None:
            stack[:] = [change for change in stack if change.item_number != item_number]
        elif undoes:
            # The earlier answer returns with its own number, so that it does not overtake a later ruling.
            index = bisect_left(stack, undoes, key=lambda change: change.number)
            answer = stack.pop(index).previous or answer
        else:
            stack.append(Change(number, item_number, previous))
        item.answers[author], item.revision = answer, number
        self.labellers[labeller] = None
        if duration_ms is not None:
            self.durations_ms[author].append(duration_ms)

    def _read_new_rows(self, connection: sqlite3.Connection, table: str, columns: str) -> Iterator[tuple[Any, ...]]:
        query = f"SELECT rowid, {columns} FROM {table} WHERE rowid {{}} ? ORDER BY rowid"
        for row in connection.execute(query.format(">"), self._last_rows.get(query, (0,))[:1]):
            self._last_rows[query] = row
            yield row
