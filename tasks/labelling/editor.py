"""The changes that a person can make on the labelling page: answers, corrections, remarks and undo."""

import sqlite3
from dataclasses import dataclass

from mediastance.core.storage.label_log import Item, Remark
from mediastance.core.storage.labels import append_answer, append_context_view, append_remark
from mediastance.tasks.labelling.queue import LabellingQueue, StaleViewError


@dataclass(frozen=True)
class QueueEditor:
    """Each change names the revision that was on screen, so a repeated or late request overwrites nothing."""

    queue: LabellingQueue
    connection: sqlite3.Connection

    def save_answer(self, blind_id: str, label: str, revision: int, duration_ms: int | None = None) -> None:
        queue, author = self.queue, self.queue.author
        item = queue.find_item(blind_id)
        current_label = queue.get_label(item)
        if current_label == label:
            return
        if revision != queue.get_revision(item):
            raise StaleViewError(
                f"Not saved: it was already answered with {current_label}. Answer again to change that."
                if current_label
                else "Not saved: its answers changed while it was on screen. Please answer again."
            )
        context_shown = (item.number, author.labeller) in queue.log.context_views
        # Corrections are excluded from the pace.
        append_answer(
            self.connection, item.number, author, label, context_shown, None if current_label else duration_ms
        )

    def undo_change(self, number: int) -> Item:
        """Revert the author's last answer or correction, which must be row `number`. Return its item."""
        change = self.queue.find_last_change()
        if not change or change.number != number:
            raise StaleViewError("Nothing was undone: your answers had changed elsewhere. The page is up to date now.")
        previous = change.previous
        label, context_shown = (previous.label, previous.context_shown) if previous else (None, False)
        append_answer(self.connection, change.item_number, self.queue.author, label, context_shown, undoes=number)
        return self.queue.log.items[change.item_number]

    def reopen_skipped(self) -> None:
        for item in reversed(self.queue.list_skipped()):
            append_answer(self.connection, item.number, self.queue.author, None)

    def save_remark(self, blind_id: str, remark: Remark) -> Item:
        item = self.queue.find_item(blind_id)
        if remark != item.remarks.get(self.queue.author, Remark()):
            append_remark(self.connection, item.number, self.queue.author, remark)
        return item

    def record_context_view(self, item: Item) -> None:
        if (item.number, self.queue.author.labeller) not in self.queue.log.context_views:
            append_context_view(self.connection, item.number, self.queue.author.labeller)
