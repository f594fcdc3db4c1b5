"""The tasks that several flows share. Each wraps one step of `mediastance.tasks`.

Steps communicate through the workspace, so a task may take a handle that it does not read: the argument declares
which task wrote its input.
"""

import polars as pl
from prefect import get_run_logger

from mediastance.core.runtime.executors import Executor
from mediastance.core.storage.corpus import Corpus
from mediastance.core.storage.students import StudentCard
from mediastance.core.workspace import Workspace
from mediastance.flows.runtime.steps import Handle, define_task
from mediastance.tasks.cleaning.clean import clean_corpus
from mediastance.tasks.estimation.estimate import EstimateHandle, estimate_study
from mediastance.tasks.report.sections.models import describe_training
from mediastance.tasks.scoring.resolve import ScorerRequest, resolve_scorer
from mediastance.tasks.scoring.score_study import score_study
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.slicing.selection import CorpusSelection, slice_corpus
from mediastance.tasks.training.train import TrainingResult, update_model

type SentencesHandle = Handle[CorpusSelection]
type ModelHandle = Handle[TrainingResult | None]
type StudentHandle = Handle[StudentCard | None]
type ScorerHandle = Handle[ScorerSpec | None]


@define_task
def clean_transcripts(workspace: Workspace, executor: Executor | None = None) -> Handle[Corpus]:
    """Split new transcripts into sentences, and mark the repeats."""
    clean_corpus(workspace.corpus, executor)
    return Handle(workspace.corpus)


@define_task
def select_keyword_sentences(workspace: Workspace, corpus: Handle[Corpus]) -> SentencesHandle:
    """Select the study's shows, periods and keyword sentences from the cleaned corpus."""
    return Handle(slice_corpus(workspace))


@define_task
def fine_tune_model(workspace: Workspace) -> ModelHandle:
    """Train if the labels have changed, unless they are too few."""
    if training := update_model(workspace):
        get_run_logger().info("%s", describe_training(training))
    return Handle(training)


@define_task
def choose_scorer(
    workspace: Workspace, request: ScorerRequest, model: ModelHandle | None, student: StudentHandle | None = None
) -> ScorerHandle:
    """Choose the one scorer that makes all numbers of this run."""
    return Handle(resolve_scorer(workspace, request))


@define_task
def score_sentences(
    workspace: Workspace, sentences: SentencesHandle, scorer: ScorerHandle, executor: Executor | None
) -> Handle[pl.DataFrame]:
    """Score each keyword sentence against each hypothesis, unless its score is stored."""
    return Handle(score_study(workspace, sentences.value, scorer.value, executor))


@define_task
def estimate_ratios(
    workspace: Workspace, sentences: SentencesHandle, scorer: ScorerHandle, scores: Handle[pl.DataFrame]
) -> EstimateHandle:
    """Estimate and store each entailment ratio, corrected by the audit if there is one."""
    return estimate_study(workspace, sentences.value, scorer.value, scores.value)
