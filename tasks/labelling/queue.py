"""One person's pending items and history on the labelling page."""

from bisect import bisect_left, insort
from collections import Counter
from typing import Literal, NamedTuple

from mediastance.core.errors import UserError
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.label_log import SKIP, Author, Change, Item, LabelLog
from mediastance.tasks.labelling.identifiers import make_blind_id, make_name_key

ADJUDICATION_BATCH = 0


class StaleViewError(UserError):
    """The store has changed since the page showed the view that the request refers to."""


class ItemStatus(NamedTuple):
    batch: int
    progress: Literal["answered", "skipped", "pending", "excluded"]
    is_covered: bool
    """Whether any person has given a stance or a ruling. A skip is not an answer."""


class LabellingQueue:
    """An index of `log` for one author. `update` visits only changed items, so it is fast in a large store."""

    def __init__(self, log: LabelLog, author: Author) -> None:
        self.log, self.author = log, author
        self._reset()

    def _reset(self) -> None:
        self.status_counts: Counter[ItemStatus] = Counter()
        self.disputed_numbers: set[int] = set()
        self._changed_items, self._change_count = self.log.changed_items, 0
        self._statuses: dict[int, ItemStatus] = {}
        self._numbers_by_id: dict[str, int] = {}
        self._priorities: dict[int, tuple[object, ...]] = {}
        self._skipped_numbers: set[int] = set()
        self._history_keys: dict[int, tuple[int, int]] = {}
        self._sorted_history_keys: list[tuple[int, int]] = []

    def update(self) -> None:
        """Apply what the log has read since the last call."""
        if self._changed_items is not self.log.changed_items:
            self._reset()
        for number in sorted(set(self._changed_items[self._change_count :])):
            self._index_item(self.log.items[number])
        self._change_count = len(self._changed_items)

    @property
    def history_length(self) -> int:
        return len(self._sorted_history_keys)

    def get_history_item(self, index: int) -> Item | None:
        """The history has the author's answers, or all rulings, in order of first answer. A correction moves none."""
        return self.log.items[self._sorted_history_keys[index][1]] if 0 <= index < self.history_length else None

    def get_history_index(self, item: Item | None) -> int:
        """Return `history_length` for an item that is not in the history."""
        key = self._history_keys.get(item.number) if item else None
        return bisect_left(self._sorted_history_keys, key) if key else self.history_length

    def list_history(self) -> list[Item]:
        return [self.log.items[number] for _, number in self._sorted_history_keys]

    def list_pending(self) -> list[Item]:
        return [self.log.items[number] for number in self._priorities]

    def list_skipped(self) -> list[Item]:
        """Return the author's own skips, in the history's order."""
        return [self.log.items[number] for number in sorted(self._skipped_numbers, key=self._history_keys.__getitem__)]

    def get_batch(self, item: Item) -> int | None:
        """Return None for an item that the author is never offered: a labeller gets only drawn ones."""
        return ADJUDICATION_BATCH if self.author.adjudication else item.round

    def get_label(self, item: Item) -> str | None:
        """Return the author's answer, or for an adjudicator the ruling in force, whoever made it."""
        if self.author.adjudication:
            return item.ruling[1] if item.ruling and not item.is_ruling_lapsed else None
        return item.get_label(self.author)

    def get_revision(self, item: Item) -> int:
        """Return a number that changes with every answer to `item` that the author can see."""
        if self.author.adjudication:
            return item.revision
        return answer.number if (answer := item.answers.get(self.author)) else 0

    def find_item(self, blind_id: str) -> Item:
        if blind_id not in self._numbers_by_id:
            raise StaleViewError("That sentence is not available to you in this workspace.")
        return self.log.items[self._numbers_by_id[blind_id]]

    def find_next_item(self) -> Item | None:
        return self.log.items[min(self._priorities, key=self._priorities.__getitem__)] if self._priorities else None

    def find_last_change(self) -> Change | None:
        """Return what undo would revert. It excludes items that could not be answered again."""
        changes = reversed(self.log.undo_stacks.get(self.author, []))
        return next((change for change in changes if change.item_number in self._statuses), None)

    def _index_item(self, item: Item) -> None:
        number, batch = item.number, self.get_batch(item)
        (self.disputed_numbers.add if item.verdict.state == "disputed" else self.disputed_numbers.discard)(number)
        self._index_history(item)
        if batch is not None or self.author in item.answers:
            self._numbers_by_id[make_blind_id(item.text, item.hypothesis)] = number
        if batch is None:
            return
        if previous_status := self._statuses.get(number):
            self.status_counts[previous_status] -= 1
        status = self._statuses[number] = self._compute_status(item, batch)
        self.status_counts[status] += 1
        is_own_skip = status.progress == "skipped" and item.get_label(self.author) == SKIP
        (self._skipped_numbers.add if is_own_skip else self._skipped_numbers.discard)(number)
        if status.progress == "pending":
            self._priorities[number] = self._compute_priority(item, status)
        else:
            self._priorities.pop(number, None)

    def _index_history(self, item: Item) -> None:
        if previous_key := self._history_keys.pop(item.number, None):
            del self._sorted_history_keys[bisect_left(self._sorted_history_keys, previous_key)]
        if self.author.adjudication and item.ruling:
            first_number = min(answer.first_number for author, answer in item.answers.items() if author.adjudication)
        elif item.get_label(self.author):
            first_number = item.answers[self.author].first_number
        else:
            return
        key = self._history_keys[item.number] = first_number, item.number
        insort(self._sorted_history_keys, key)

    def _compute_status(self, item: Item, batch: int) -> ItemStatus:
        models = self.log.model_labellers
        is_covered = bool(item.ruling) or any(label != SKIP and name not in models for name, label in item.opinions)
        if label := self.get_label(item):
            return ItemStatus(batch, "skipped" if label == SKIP else "answered", is_covered)
        if self.author.adjudication:
            is_pending = _needs_adjudication(item)
        else:
            # Someone who has ruled on an item has seen the others' answers, and cannot give a blind first answer.
            is_pending = self.author in item.answers or Author(self.author.labeller, True) not in item.answers
        return ItemStatus(batch, "pending" if is_pending else "excluded", is_covered)

    def _compute_priority(self, item: Item, status: ItemStatus) -> tuple[object, ...]:
        """The latest withdrawn answer comes first, then uncovered or disputed items, by batch and hypothesis."""
        answer = item.answers.get(self.author)
        withdrawal_number = answer.number if answer and not answer.label else 0
        is_secondary = item.verdict.state != "disputed" if self.author.adjudication else status.is_covered
        # Each person has a different order, so that two who work at once rarely get the same item.
        shuffle_key = compute_digest(make_name_key(self.author.labeller), item.text)
        return -withdrawal_number, is_secondary, not item.round, item.round or 0, item.hypothesis, shuffle_key


def _needs_adjudication(item: Item) -> bool:
    """Return whether `item` is disputed, is flagged, or has a lapsed ruling that differs from the agreed label."""
    if item.ruling:
        return item.is_ruling_lapsed and item.ruling[1] != item.verdict.label
    is_flagged = any(remark.flagged for remark in item.remarks.values())
    return item.verdict.state == "disputed" or (is_flagged and bool(item.opinions))
