"""How many audit labels a precision takes, and in which strata they remove the most variance."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass
from typing import Self

from mediastance.core.confidence import Z_CRITICAL

type StratumKey = tuple[str, str, str, str]
type Target = dict[StratumKey, float]
"""A quantity to estimate, as the coefficient of each stratum's ratio."""

# For a stratum without scores: the variance of a label when one sentence in five is an entailment.
DEFAULT_LABEL_VARIANCE = 0.16
# The planned variance is this share of the permitted one, since the variances are themselves estimates.
SAFETY_FACTOR = 0.85


@dataclass(frozen=True)
class Stratum:
    population: int
    """The sentences that can have a label, which excludes the skipped ones."""
    label_count: int
    """Labels that exist or are awaited."""
    top_up: int = 0
    """The draws that it needs before it can be corrected."""
    label_variance: float = DEFAULT_LABEL_VARIANCE
    cluster_variance: float = 0.0
    """The variance between broadcasts, which no audit removes."""

    def compute_variance(self, added_count: int) -> float:
        label_count = max(1, self.label_count + added_count)
        return self.label_variance * (1 / label_count - 1 / max(label_count, self.population)) + self.cluster_variance


@dataclass(frozen=True)
class Allocation:
    """The draws of one round, by stratum. It begins with the top-ups, and grows one draw at a time."""

    strata: dict[StratumKey, Stratum]
    counts: Counter[StratumKey]

    @classmethod
    def from_top_ups(cls, strata: dict[StratumKey, Stratum], limit: int | None = None) -> Self:
        """If `limit` is too small for all top-ups, they share it evenly."""
        turns = sorted((turn, key) for key, stratum in strata.items() for turn in range(stratum.top_up))
        return cls(strata, Counter(key for _, key in turns[:limit]))

    @property
    def total(self) -> int:
        return self.counts.total()

    def reach_precision(self, target: Target, precision: float) -> None:
        """Add the fewest draws with which the interval of `target` is expected to have a half-width of `precision`."""
        self.reduce_variance(target, _compute_permitted_variance(precision))

    def reduce_variance(self, target: Target, permitted: float = -math.inf, limit: float = math.inf) -> None:
        """Add the draws that lower the variance of `target` most, until it is `permitted` or `total` is `limit`."""
        variance = sum(
            coefficient**2 * self.strata[key].compute_variance(self.counts[key]) for key, coefficient in target.items()
        )
        queue = sorted((-self._compute_gain(target, key), key) for key in target if self._has_capacity(key))
        while queue and variance > permitted and self.total < limit:
            negative_gain, key = heapq.heappop(queue)
            self.counts[key] += 1
            variance += negative_gain
            if self._has_capacity(key):
                heapq.heappush(queue, (-self._compute_gain(target, key), key))

    def _compute_gain(self, target: Target, key: StratumKey) -> float:
        stratum, count = self.strata[key], self.counts[key]
        return target[key] ** 2 * (stratum.compute_variance(count) - stratum.compute_variance(count + 1))

    def _has_capacity(self, key: StratumKey) -> bool:
        return self.strata[key].label_count + self.counts[key] < self.strata[key].population


def can_reach_precision(strata: dict[StratumKey, Stratum], target: Target, precision: float) -> bool:
    """Whether the variance between broadcasts alone is below what `precision` permits."""
    cluster_variance = sum(coefficient**2 * strata[key].cluster_variance for key, coefficient in target.items())
    return cluster_variance < _compute_permitted_variance(precision)


def _compute_permitted_variance(precision: float) -> float:
    return SAFETY_FACTOR * (precision / Z_CRITICAL) ** 2
