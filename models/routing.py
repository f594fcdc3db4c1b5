"""Which pairs a student defers to the full model. Arrays are indexed by sentence, hypothesis and label."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# On held-out sentences. Both leave room for sampling error below the limits on new ones: 2%, and 0.005.
MAX_DISAGREEMENT_RATE = 0.012
MAX_RATIO_SHIFT = 0.003
ALWAYS_DEFER = 1e9
CANDIDATE_THRESHOLDS = ALWAYS_DEFER, *np.arange(8, -0.01, -0.025).round(3)
EQUIVALENT_THRESHOLD_FACTOR = 2.5

type Logits = NDArray[np.float32]
type Mask = NDArray[np.bool_]


class RoutingRule(NamedTuple):
    canonical_indices: Sequence[int]
    """For each hypothesis, the index of the one that it is equivalent to, or its own."""
    threshold: float
    """The margin between its two highest logits from which the student's answer is accepted."""
    equivalent_threshold: float
    """The same, once the full model has scored an equivalent hypothesis."""

    def route_pairs(self, student: Logits, requested: Mask, compute_full_logits: Callable[[Mask], Logits]) -> Logits:
        """Return the cascade's logits. No pair's result depends on which other pairs are `requested`."""
        canonical = np.array(self.canonical_indices)
        equivalent, is_canonical = canonical[:, None] == canonical, canonical == np.arange(len(canonical))
        uncertain = ((compute_margins(student) < self.threshold) @ equivalent) & (requested @ equivalent)
        logits = student.copy()
        logits[uncertain & is_canonical] = compute_full_logits(uncertain & is_canonical)
        # The student's errors under equivalent hypotheses are correlated, so one's is subtracted from the others.
        logits[:, ~is_canonical] += (logits - student)[:, canonical[~is_canonical]]
        remaining = uncertain & ~is_canonical & requested & (compute_margins(logits) < self.equivalent_threshold)
        logits[remaining] = compute_full_logits(remaining)
        return logits


class RuleEvaluation(NamedTuple):
    deferral_rate: float
    disagreement_rate: float
    ratio_shift: float
    """The largest change in any hypothesis's share of entailments."""


def evaluate_rule(rule: RoutingRule, student: Logits, full: Logits) -> RuleEvaluation:
    deferred = np.zeros(full.shape[:2], dtype=bool)

    def get_full_logits(mask: Mask) -> Logits:
        deferred[mask] = True
        return full[mask]

    predicted, expected = rule.route_pairs(student, ~deferred, get_full_logits).argmax(2), full.argmax(2)
    shifts = (predicted == 0).mean(0) - (expected == 0).mean(0)
    return RuleEvaluation(float(deferred.mean()), float((predicted != expected).mean()), float(abs(shifts).max()))


def choose_rule(canonical_indices: Sequence[int], student: Logits, full: Logits) -> RoutingRule:
    """Return the rule with the lowest threshold that keeps within the limits."""
    # The second threshold comes from every sentence's error, since the few disagreements would overfit two thresholds.
    errors = student - full
    errors = (errors - errors[:, canonical_indices])[:, np.arange(len(canonical_indices)) != canonical_indices]
    margin_error = float(np.sqrt(np.mean((errors - np.roll(errors, 1, 2)) ** 2))) if errors.size else 0.0
    equivalent_threshold = round(EQUIVALENT_THRESHOLD_FACTOR * margin_error, 3)
    # One more disagreement is assumed than was observed, so that a small sample cannot pass.
    allowed_rate = MAX_DISAGREEMENT_RATE - 1 / (len(full) + 1)
    best = RoutingRule(canonical_indices, ALWAYS_DEFER, ALWAYS_DEFER)
    for threshold in CANDIDATE_THRESHOLDS:
        rule = RoutingRule(canonical_indices, float(threshold), equivalent_threshold)
        evaluation = evaluate_rule(rule, student, full)
        if evaluation.disagreement_rate > allowed_rate:
            break
        # Errors in both directions cancel, so a shift that is too large may shrink at a lower threshold.
        if evaluation.ratio_shift <= MAX_RATIO_SHIFT:
            best = rule
    return best


def compute_margins(logits: Logits) -> Logits:
    ordered = np.sort(logits)
    return ordered[..., -1] - ordered[..., -2]
