"""Plan the audit from the present estimates: how many more labels a precision takes, and where to draw them."""

from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.schemas import STRATUM_KEY
from mediastance.core.workspace import Workspace
from mediastance.tasks.estimation.comparisons import TABLE_KEY, list_contrast_terms
from mediastance.tasks.estimation.estimate import EstimateHandle, read_result
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.estimation.stances import IS_CORRECTED
from mediastance.tasks.sampling.allocation import Allocation, Stratum, StratumKey, Target, can_reach_precision
from mediastance.tasks.sampling.audit import assess_audit
from mediastance.tasks.sampling.audit_draw import draw_audit
from mediastance.tasks.sampling.design import AuditDesign
from mediastance.tasks.sampling.rounds import RoundPlan, describe_spent_budget, require_keyword_sentences

MIN_SCHEDULED_SIZE = 300
"""A round of the default schedule has at least this many sentences, budget permitting."""


@dataclass(frozen=True)
class PrecisionPlan:
    contrast: str | None
    """None stands for every cell's ratio."""
    precision: float
    allocation: Allocation
    target_count: int
    unreachable_count: int
    """The targets that have too few transcripts to reach `precision` with any audit."""


@dataclass(frozen=True)
class AuditPlanner:
    result: Result
    strata: dict[StratumKey, Stratum]

    @classmethod
    def from_audit(cls, result: Result, audit_strata: pl.DataFrame, use_variances: bool = True) -> Self:
        variances = _index_by_stratum(result.variances) if use_variances else {}
        strata = {
            key: Stratum(
                population=row["sentences"] - row["skipped"],
                label_count=row["audit_labels"] + row["open"],
                top_up=row["top_up"],
                **variances.get(key, {}),
            )
            for key, row in _index_by_stratum(audit_strata).items()
        }
        return cls(result, strata)

    def plan_precision(self, precision: float, contrast: str | None = None) -> PrecisionPlan:
        """Plan for the entailment ratio of every cell, or for `contrast` under every claim."""
        targets, met_keys = self.list_targets(contrast), self._find_met_targets(precision, contrast)
        unmet = [target for key, target in targets.items() if key not in met_keys]
        reachable = [target for target in unmet if can_reach_precision(self.strata, target, precision)]
        allocation = Allocation.from_top_ups(self._select_strata(contrast))
        for target in reachable:
            allocation.reach_precision(target, precision)
        return PrecisionPlan(contrast, precision, allocation, len(targets), len(unmet) - len(reachable))

    def plan_size(self, size: int, precision: float, contrast: str | None = None) -> Allocation:
        """Spend `size` draws on the top-ups, then on `precision` if they suffice, then on the least variance."""
        allocation = self.plan_precision(precision, contrast).allocation
        if allocation.total > size:
            allocation = Allocation.from_top_ups(allocation.strata, size)
        combined = {key: value for target in self.list_targets(contrast).values() for key, value in target.items()}
        allocation.reduce_variance(combined, limit=size)
        return allocation

    def list_targets(self, contrast: str | None) -> dict[tuple[str, ...], Target]:
        """Return the strata, or `contrast` for each source and claim in which none of its cells is empty."""
        if contrast is None:
            return {key: {key: 1.0} for key in self.strata}
        cells = pl.DataFrame(list(self.strata), STRATUM_KEY, orient="row").with_columns(entailment_ratio=0.0)
        terms = list_contrast_terms(cells, self.result.study.contrasts)
        if contrast not in terms["contrast"]:
            names = ", ".join(f"'{name}'" for name in terms["contrast"].unique(maintain_order=True))
            raise UserError(f"There is no contrast '{contrast}'; add it to study.toml, or choose from: {names}")
        targets = {
            key: {stratum: row["coefficient"] for stratum, row in _index_by_stratum(rows).items()}
            for key, rows in terms.filter(contrast=contrast).partition_by(TABLE_KEY, as_dict=True).items()
        }
        return {key: target for key, target in targets.items() if target.keys() <= self.strata.keys()}

    def _select_strata(self, contrast: str | None) -> dict[StratumKey, Stratum]:
        return {key: self.strata[key] for target in self.list_targets(contrast).values() for key in target}

    def _find_met_targets(self, precision: float, contrast: str | None) -> set[tuple[str, ...]]:
        is_met = IS_CORRECTED & (pl.col("high") - pl.col("low") <= 2 * precision)
        if contrast is None:
            return set(self.result.ratios.filter(is_met).select(STRATUM_KEY).rows())
        rows = self.result.contrasts.filter(is_met, contrast=contrast, outcome="entailment")
        return set(rows.select(TABLE_KEY).rows())


def draw_audit_round(workspace: Workspace, handle: EstimateHandle, plan: RoundPlan) -> int:
    """Draw the audit sentences that `plan` asks for, and return the round number."""
    store, settings, result = workspace.labels, workspace.study.labelling, read_result(workspace, handle)
    require_keyword_sentences(result.selection.in_periods)
    design = AuditDesign.load(store, workspace.study, result.selection.in_periods)
    # The paper's audit has equally many labels in every cell.
    is_equal = plan.scheduled and settings.schedule == "paper"
    planner = AuditPlanner.from_audit(result, assess_audit(store, design).strata, use_variances=not is_equal)
    if not planner.list_targets(plan.contrast):
        raise UserError(f"Contrast '{plan.contrast}' needs a network and period that has no keyword sentence")
    precision = plan.precision or settings.precision
    allocation = _allocate_round(planner, plan, precision, has_audit=bool(design.thresholds))
    if not allocation.total:
        if plan.max_size == 0 and plan.size is None:
            raise UserError(describe_spent_budget(settings.budget))
        if plan.size or plan.scheduled:
            raise UserError("The audit already includes every keyword sentence; run `mediastance analyse`")
        raise UserError(
            f"No further label is needed or would suffice for a precision of {precision}; "
            "to enlarge the audit, give --size or another --precision"
        )
    return draw_audit(store, design, result.scored, allocation.counts, plan.scheduled)


def _allocate_round(planner: AuditPlanner, plan: RoundPlan, precision: float, has_audit: bool) -> Allocation:
    top_ups = Allocation.from_top_ups(planner.strata)
    if plan.size:
        size = max(plan.size, top_ups.total) if top_ups.total <= (plan.max_size or 0) else plan.size
        return planner.plan_size(size, precision, plan.contrast)
    if has_audit and top_ups.total and not (plan.precision or plan.contrast):
        return top_ups
    required = planner.plan_precision(precision, plan.contrast).allocation
    if plan.max_size is None:
        return required
    return planner.plan_size(min(plan.max_size, max(required.total, MIN_SCHEDULED_SIZE)), precision)


def _index_by_stratum(rows: pl.DataFrame) -> dict[StratumKey, dict[str, Any]]:
    return rows.sort(STRATUM_KEY).rows_by_key(STRATUM_KEY, named=True, unique=True)
