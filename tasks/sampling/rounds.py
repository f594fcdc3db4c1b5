"""Decide what the next round of labelling is, and draw it if it is for training."""

from dataclasses import dataclass

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.runtime.executors import Executor
from mediastance.core.schemas import PAIR_KEY
from mediastance.core.shuffling import shuffle_rows
from mediastance.core.storage.imported_scores import ImportedScoreStore
from mediastance.core.workspace import Workspace
from mediastance.tasks.sampling.batch import draw_batch
from mediastance.tasks.sampling.schedule import SCHEDULES, scale_schedule
from mediastance.tasks.sampling.strategies import STRATEGIES
from mediastance.tasks.scoring.resolve import ScorerRequest, resolve_scorer
from mediastance.tasks.scoring.score import score_pairs
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.training.train import is_model_up_to_date
from mediastance.tasks.training.training_set import build_training_set

# The schedule waits while a larger share of the last batch is unanswered.
MAX_OPEN_SHARE = 0.1
DEFAULT_BATCH_SIZE = 100


@dataclass(frozen=True)
class RoundPlan:
    strategy: str
    size: int | None = None
    """For an audit, None means the top-up if one is needed, and else as many as the precision takes."""
    scheduled: bool = False
    max_size: int | None = None
    """What the budget allows a scheduled audit, which exceeds `size` if that is too small to correct every cell."""
    precision: float | None = None
    contrast: str | None = None

    @property
    def needs_scores(self) -> bool:
        """Whether a training strategy ranks its candidates by their scores."""
        return self.strategy != "audit" and STRATEGIES[self.strategy].needs_scores


def list_open_items(workspace: Workspace) -> pl.DataFrame:
    """Return the drawn items that nobody has answered, in an order that reveals nothing to a labeller."""
    store = workspace.labels
    items = store.read_items().filter(state="open").join(store.read_draws().select("item"), on="item", how="semi")
    return shuffle_rows(items, PAIR_KEY).sort("hypothesis", maintain_order=True)


def resolve_audit_scorer(workspace: Workspace) -> ScorerSpec | None:
    """Return the scorer of the latest report, or the current one if that no longer suits the study."""
    try:
        return resolve_scorer(workspace, ScorerRequest(reported=True))
    except UserError:
        return resolve_scorer(workspace)


def plan_round(
    workspace: Workspace,
    strategy: str | None,
    size: int | None,
    precision: float | None = None,
    contrast: str | None = None,
) -> RoundPlan | None:
    """Return None if no strategy is requested and the last batch is unfinished."""
    if strategy and strategy not in ("audit", *STRATEGIES):
        raise UserError(f"There is no strategy '{strategy}'; choose from audit, {', '.join(STRATEGIES)}")
    if size is not None and size < 1:
        raise UserError(f"size={size} is too small; a batch needs at least one sentence")
    if strategy and strategy != "audit":
        if precision or contrast:
            raise UserError(f"--precision and --contrast plan the audit, and do not apply to strategy '{strategy}'")
        return RoundPlan(strategy, size or DEFAULT_BATCH_SIZE)
    if strategy or precision or contrast:
        return RoundPlan("audit", size, precision=precision, contrast=contrast)
    return _plan_scheduled_round(workspace, size)


def draw_round(
    workspace: Workspace,
    keyword_sentences: pl.DataFrame,
    plan: RoundPlan,
    scorer: ScorerSpec | None,
    executor: Executor | None = None,
) -> int:
    """Draw a training batch, and return its round number."""
    store, study = workspace.labels, workspace.study
    require_keyword_sentences(keyword_sentences)
    batch = draw_batch(
        keyword_sentences,
        study,
        plan.strategy,
        plan.size or DEFAULT_BATCH_SIZE,
        excluded_texts=store.read_items()["text"].to_list(),
        score=lambda pairs: score_pairs(pairs, scorer, workspace.scores, executor) if scorer else pairs,
        seed=study.training.seed + len(store.read_rounds()),
    )
    if batch.is_empty():
        raise UserError("Every keyword sentence that this strategy may draw has been drawn already")
    return store.add_round(plan.strategy, batch, plan.scheduled, scorer.title if scorer else "")


def require_keyword_sentences(keyword_sentences: pl.DataFrame) -> None:
    if keyword_sentences.is_empty():
        raise UserError("No sentence in the study's periods contains a keyword; add transcripts, or edit study.toml")


def describe_spent_budget(budget: int) -> str:
    return (
        f"The budget of {budget:,} labels is spent; run `mediastance analyse`, or draw more with --strategy and --size"
    )


def _plan_scheduled_round(workspace: Workspace, size: int | None) -> RoundPlan | None:
    settings, store = workspace.study.labelling, workspace.labels
    draws = store.read_draws().unique("item", keep="first")
    latest_count = len(draws.filter(pl.col("round") == pl.col("round").max()))
    if len(list_open_items(workspace)) > MAX_OPEN_SHARE * latest_count:
        return None
    completed = store.read_rounds().filter("scheduled")
    remaining = max(0, settings.budget - len(draws.join(completed, on="round", how="semi")))
    if settings.schedule == "default" and _can_score(workspace):
        return RoundPlan("audit", size, scheduled=True, max_size=remaining)
    upcoming = SCHEDULES["paper" if settings.schedule == "paper" else "training"][len(completed) :]
    if not upcoming or not remaining:
        raise UserError(describe_spent_budget(settings.budget))
    strategy, scheduled_size = scale_schedule(upcoming, remaining)[0]
    return RoundPlan(strategy, size or max(1, scheduled_size), True, max_size=0 if size else settings.budget // 2)


def _can_score(workspace: Workspace) -> bool:
    """Whether the study has a scorer, or labels that may yet train one."""
    if resolve_audit_scorer(workspace) or ImportedScoreStore.list_names(workspace.root):
        return True
    training_set = build_training_set(workspace)
    return bool(training_set.hypotheses) and not is_model_up_to_date(training_set)
