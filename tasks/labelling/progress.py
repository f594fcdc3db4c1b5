"""A labeller's progress through each batch, and their pace."""

import statistics
from dataclasses import dataclass

from mediastance.tasks.labelling.queue import LabellingQueue

PACE_WINDOW = 30
MIN_PACE_SAMPLE = 3
# A longer time is taken to include a break.
MAX_DURATION_MS = 120_000


@dataclass(slots=True)
class BatchProgress:
    """The counts are the labeller's own, except for `uncovered_count`."""

    number: int
    answered_count: int = 0
    skipped_count: int = 0
    pending_count: int = 0
    uncovered_count: int = 0
    """Items that nobody has answered yet."""
    pending_uncovered_count: int = 0


def compute_progress(queue: LabellingQueue) -> list[BatchProgress]:
    """Return the progress of each batch in order. An adjudicator's work is a single batch."""
    batches: dict[int, BatchProgress] = {}
    for (number, progress, is_covered), count in queue.status_counts.items():
        batch = batches.setdefault(number, BatchProgress(number))
        match progress:
            case "answered":
                batch.answered_count += count
            case "skipped":
                batch.skipped_count += count
            case "pending":
                batch.pending_count += count
                batch.pending_uncovered_count += 0 if is_covered else count
        batch.uncovered_count += 0 if is_covered else count
    return [batches[number] for number in sorted(batches)]


def compute_seconds_per_item(queue: LabellingQueue) -> float | None:
    """Return the mean time of the author's recent answers, or None if there are too few."""
    durations = queue.log.durations_ms.get(queue.author, [])[-PACE_WINDOW:]
    durations = [duration for duration in durations if duration <= MAX_DURATION_MS]
    return statistics.fmean(durations) / 1000 if len(durations) >= MIN_PACE_SAMPLE else None
