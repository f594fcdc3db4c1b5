"""A label log that stays in memory between the labelling page's requests."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mediastance.core.errors import UserError
from mediastance.core.storage.label_log import Author, LabelLog
from mediastance.core.storage.labels import LabelStore
from mediastance.tasks.labelling.editor import QueueEditor
from mediastance.tasks.labelling.identifiers import LabellerNames
from mediastance.tasks.labelling.queue import LabellingQueue


class LabellingService:
    """Thread-safe. Every request first reads the rows that any process has appended since the last one."""

    def __init__(self, store: LabelStore) -> None:
        self._store, self._log, self._lock = store, LabelLog(), threading.Lock()
        self._queues: dict[Author, LabellingQueue] = {}

    def list_people(self) -> list[str]:
        with self._lock:
            self._refresh_log()
            return sorted(self._log.labellers.keys() - self._log.model_labellers, key=str.casefold)

    @contextmanager
    def read_queue(self, labeller: str, adjudicating: bool = False) -> Iterator[LabellingQueue]:
        with self._lock:
            self._refresh_log()
            yield self._get_queue(labeller, adjudicating)

    @contextmanager
    def edit_queue(self, labeller: str, adjudicating: bool = False) -> Iterator[QueueEditor]:
        """The changes are committed when the block ends."""
        with self._lock, self._store.transaction() as connection:
            self._log.refresh(connection)
            yield QueueEditor(self._get_queue(labeller, adjudicating), connection)

    def _refresh_log(self) -> None:
        with self._store.transaction() as connection:
            self._log.refresh(connection)

    def _get_queue(self, labeller: str, adjudicating: bool) -> LabellingQueue:
        name = LabellerNames(self._log.labellers).normalise_name(labeller)
        if name in self._log.model_labellers:
            raise UserError(f"'{name}' is declared to be a model, so its answers would not count; use another name")
        author = Author(name, adjudicating)
        queue = self._queues.setdefault(author, LabellingQueue(self._log, author))
        queue.update()
        return queue
