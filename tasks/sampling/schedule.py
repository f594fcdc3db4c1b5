"""The schedules that spend most of the budget on training, as strategies and sizes in order."""

from itertools import accumulate, pairwise

# Each spends the paper's 2,276 labels.
SCHEDULES = {
    "paper": [("audit", 300), ("random", 900), ("certainty", 200), ("inconsistency", 336), ("margin", 540)],
    "training": [("audit", 300), ("random", 494), ("minority", 494), ("minority", 494), ("minority", 494)],
}


def scale_schedule(rounds: list[tuple[str, int]], budget: int) -> list[tuple[str, int]]:
    """Return the same rounds in the same proportions, adding up to exactly `budget`."""
    totals = [0, *accumulate(size for _, size in rounds)]
    edges = [round(budget * total / totals[-1]) for total in totals]
    return [(name, end - start) for (name, _), (start, end) in zip(rounds, pairwise(edges), strict=True)]
