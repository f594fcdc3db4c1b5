"""A study's result: its scored sentences, and every table that follows from them."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from mediastance.core.study import Study
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.slicing.selection import CorpusSelection

MAX_WEEKLY_DAYS = 280
"""A longer study has a monthly timeline."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """Every number comes from one scorer, `model`. Without one there are only counts."""

    study: Study
    selection: CorpusSelection
    model: ScorerSpec | None
    scored: pl.DataFrame
    design: pl.DataFrame
    """For each row of `scored` in a period: its inclusion probability and audit label."""
    mentions: pl.DataFrame
    ratios: pl.DataFrame
    differences: pl.DataFrame
    changes: pl.DataFrame
    contrasts: pl.DataFrame
    timeline: pl.DataFrame
    trend: pl.DataFrame
    by_quarter: pl.DataFrame
    by_show: pl.DataFrame
    by_speaker: pl.DataFrame
    without_each_keyword: pl.DataFrame
    agreement: pl.DataFrame
    """Between equivalent hypotheses."""
    validation: pl.DataFrame
    labellers: pl.DataFrame
    kappa: pl.DataFrame
    variances: pl.DataFrame
    """Each stratum's `label_variance` and `cluster_variance`, from which further audit rounds are planned."""

    @cached_property
    def hypotheses(self) -> list[str]:
        return self.scored["hypothesis"].unique(maintain_order=True).to_list()

    @property
    def corrected(self) -> bool:
        """Whether every cell that has a ratio is corrected."""
        return set(self.ratios.drop_nulls("entailment_ratio")["estimator"]) == {"corrected"}

    @property
    def timeline_step(self) -> str:
        return select_timeline_step(self.study)


def select_timeline_step(study: Study) -> str:
    return "1w" if (study.timeline[-1].end - study.timeline[0].start).days <= MAX_WEEKLY_DAYS else "1mo"
