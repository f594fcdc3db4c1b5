"""The flows that train and evaluate models."""

from pathlib import Path

from mediastance.core.defaults import SNLI_BASE, SNLI_DATA
from mediastance.core.runtime.executors import Executor
from mediastance.core.storage.students import StudentCard
from mediastance.core.workspace import Workspace
from mediastance.flows.runtime.artifacts import publish_section
from mediastance.flows.runtime.cluster import open_executor
from mediastance.flows.runtime.steps import Handle, define_flow, define_task
from mediastance.flows.steps import (
    ModelHandle,
    SentencesHandle,
    clean_transcripts,
    fine_tune_model,
    select_keyword_sentences,
)
from mediastance.tasks.report.blocks import Section
from mediastance.tasks.report.sections.models import build_evaluation_section, build_models_section, describe_training
from mediastance.tasks.scoring.resolve import require_scorer
from mediastance.tasks.training.distil import distil_student
from mediastance.tasks.training.evaluate import Evaluation, evaluate_model
from mediastance.tasks.training.snli import SnliPairs, SnliResult, load_pairs, train_on_pairs
from mediastance.tasks.training.train import TrainingResult, train_model
from mediastance.tasks.training.training_set import TrainingSet, build_training_set


@define_flow
def train(workspace: str = ".") -> str:
    """Fine-tune on the labels. The new model becomes current unless it is worse on the validation labels.

    Args:
        workspace: The study's directory.
    """
    opened = Workspace.open(workspace)
    labels = collect_training_labels(opened)
    training = fine_tune_on_labels(labels)
    publish_models(opened, training)
    return describe_training(training.value)


@define_flow
def distil(workspace: str = ".") -> str:
    """Train a small student on the current model's scores, after fine-tuning if the labels have changed.

    Args:
        workspace: The study's directory.
    """
    opened = Workspace.open(workspace)
    with open_executor(opened.study) as executor:
        corpus = clean_transcripts(opened, executor)
        sentences = select_keyword_sentences(opened, corpus)
        teacher = fine_tune_model(opened)
        student = train_student(opened, teacher, sentences, executor)
    publish_student(student)
    return student.value.summary


@define_flow
def evaluate(file: str, workspace: str = ".", only_test: bool = False) -> Section:
    """Compare the tuned model with its base, on the rows of a labelled table that it was not trained on.

    Args:
        file: A table with text and label.
        workspace: The study's directory.
        only_test: Use only the rows whose split is test.
    """
    opened = Workspace.open(workspace)
    evaluation = score_labelled_rows(opened, opened.root / file, only_test)
    return publish_evaluation(evaluation)


@define_flow
def train_snli(
    out: str = "snli-model",
    workspace: str = ".",
    base: str = SNLI_BASE,
    data: str = SNLI_DATA,
    epochs: int = 3,
    limit: int | None = None,
) -> Section:
    """Train an encoder on SNLI, as the paper's base model was made. The result can be a study's model.

    Args:
        out: A new directory for the model.
        workspace: The study's directory.
        base: The encoder, as a hub name or a directory.
        data: A hub data set, a table of pairs, or a directory with train and validation or test tables.
        epochs: Passes over the data.
        limit: Train on only this many pairs, drawn at random.
    """
    opened = Workspace.open(workspace)
    pairs = load_snli_pairs(str(opened.root / data) if (opened.root / data).exists() else data, limit)
    model = train_encoder(pairs, opened.locate_model(base), opened.root / out, epochs)
    return publish_snli_model(model)


@define_task
def collect_training_labels(workspace: Workspace) -> Handle[TrainingSet]:
    """Split the settled labels into training and validation sets, without the held-out sentences."""
    return Handle(build_training_set(workspace))


@define_task
def fine_tune_on_labels(labels: Handle[TrainingSet]) -> Handle[TrainingResult]:
    """Train a model, and compare it with the current one on the validation labels."""
    return Handle(train_model(labels.value))


@define_task
def publish_models(workspace: Workspace, training: Handle[TrainingResult]) -> None:
    publish_section(build_models_section(workspace, training.value))


@define_task
def train_student(
    workspace: Workspace, teacher: ModelHandle, sentences: SentencesHandle, executor: Executor | None
) -> Handle[StudentCard]:
    """Train the student on the current model's scores, and set its routing thresholds."""
    return Handle(distil_student(workspace, sentences.value.keyword_sentences, require_scorer(workspace), executor))


@define_task
def publish_student(student: Handle[StudentCard]) -> None:
    publish_section(Section("student", "The student", [student.value.summary]))


@define_task
def score_labelled_rows(workspace: Workspace, path: Path, only_test: bool) -> Handle[Evaluation]:
    """Score the table with the current model and with its base, and compute each metric."""
    return Handle(evaluate_model(workspace, path, only_test))


@define_task
def publish_evaluation(evaluation: Handle[Evaluation]) -> Section:
    section = build_evaluation_section(evaluation.value)
    publish_section(section)
    return section


@define_task
def load_snli_pairs(data: str, limit: int | None) -> Handle[SnliPairs]:
    return Handle(load_pairs(data, limit))


@define_task
def train_encoder(pairs: Handle[SnliPairs], base: str, output_directory: Path, epochs: int) -> Handle[SnliResult]:
    return Handle(train_on_pairs(pairs.value, base, output_directory, epochs))


@define_task
def publish_snli_model(model: Handle[SnliResult]) -> Section:
    summary = f"{model.value.summary} To use it, set the study's model to {model.value.directory}."
    section = Section("snli-model", "A base model trained on SNLI", [summary])
    publish_section(section)
    return section
