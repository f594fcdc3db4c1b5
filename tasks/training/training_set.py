"""Which labels train the study's model, and which choose between models."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from mediastance.core.example import get_starter_labels_path
from mediastance.core.near_duplicates import flag_near_duplicates
from mediastance.core.schemas import TRAINING_LABEL_SCHEMA
from mediastance.core.shuffling import shuffle_rows
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.labels import HELD_OUT_ROLES, Label, assign_split
from mediastance.core.study import Study
from mediastance.core.workspace import Workspace
from mediastance.models import NEGATED_LABELS
from mediastance.models.config import ONWARD_CONFIG, RECIPES, Example, TrainingConfig, count_background_examples
from mediastance.tasks.labelling.import_labels import read_labels
from mediastance.tasks.scoring.resolve import compute_setup_digest, find_general_scorer, read_held_out_texts
from mediastance.tasks.scoring.scorers import GeneralScorer
from mediastance.tasks.training.identity import compute_model_name

MIN_LABEL_COUNT = 50
MIN_CLASS_COUNT = 5
"""Of entailments, and of other labels: without both, there is no ratio to learn."""
# With this many validation labels of its own, a study stops using the starter ones to choose its model.
OWN_VALIDATION_COUNT = 50
# A tenth of a few labels cannot show that a model beats the general one, so up to this share of them validates.
MAX_VALIDATION_SHARE = 0.25
# Invented sentences take a side more often and more plainly than real ones, and so would a model trained only on them.
# These log-odds bring its share of entailments on real speech back to the labelled share.
STARTER_NEUTRAL_BIAS = 1.8


@dataclass(frozen=True)
class TrainingSet:
    workspace: Workspace
    train: pl.DataFrame
    validation: pl.DataFrame
    hypotheses: list[str]
    """Those with enough labels."""
    general: GeneralScorer | None
    """The model that training continues from. Without one it starts from the study's base."""

    @property
    def config(self) -> TrainingConfig:
        settings = self.workspace.study.training
        config = (ONWARD_CONFIG if self.general else RECIPES[settings.recipe]).scale_to(len(self.train))
        starter_count = int(self.train["starter"].sum())
        used_count = count_background_examples(len(self.train) - starter_count, starter_count)
        starter_share = used_count / max(1, count_background_examples(0, starter_count))
        bias = 0.0 if settings.recipe == "plain" else round(STARTER_NEUTRAL_BIAS * starter_share, 2)
        return replace(config, seed=settings.seed, epochs=settings.epochs or config.epochs, neutral_bias=bias)

    @property
    def has_own_labels(self) -> bool:
        return not self.train["starter"].all()

    @cached_property
    def examples(self) -> list[Example]:
        study = self.workspace.study
        return [
            Example(text, expand_label(study, hypothesis, label), starter)
            for text, hypothesis, label, starter in self.train.select("text", "hypothesis", "label", "starter").rows()
        ]

    @cached_property
    def setup(self) -> str:
        return compute_setup_digest(self.workspace, self.hypotheses)

    @cached_property
    def name(self) -> str:
        setup = compute_digest(self.setup, self.general.weights) if self.general else self.setup
        return compute_model_name(setup, self.config, self.examples)


def build_training_set(workspace: Workspace, use_general: bool = True) -> TrainingSet:
    study, general = workspace.study, find_general_scorer(workspace) if use_general else None
    items = workspace.labels.read_items().filter(~pl.col("role").is_in(HELD_OUT_ROLES), state="settled")
    own = _restate_for_study(study, items.with_columns(starter=False).select(TRAINING_LABEL_SCHEMA.names()))
    starter_labels = load_starter_labels(study) if study.training.starter_labels and not general else []
    rows = [(label.text, label.hypothesis, label.label, assign_split(label.text), True) for label in starter_labels]
    starter = _restate_for_study(study, pl.DataFrame(rows, schema=TRAINING_LABEL_SCHEMA, orient="row"))
    # The user's label of a sentence takes precedence.
    labels = pl.concat([own, _drop_near_duplicates(starter, own["text"].to_list())]).sort("text", "hypothesis", "label")
    labels = _drop_near_duplicates(labels, read_held_out_texts(workspace))

    hypotheses = [text for text in study.claims if _has_enough_labels(_select_equivalent(labels, study, [text]))]
    labels = _select_equivalent(labels, study, hypotheses)
    if general:
        labels = _enlarge_validation(labels)
    validation = labels.filter(role="validation")
    train = _drop_near_duplicates(labels.filter(role="train"), validation["text"].to_list())
    if len(validation.filter(~pl.col("starter"))) >= OWN_VALIDATION_COUNT:
        validation = validation.filter(~pl.col("starter"))
    return TrainingSet(workspace, train, validation, hypotheses if len(train) else [], general)


def load_starter_labels(study: Study) -> list[Label]:
    return [label for _, label in read_labels(get_starter_labels_path(), study)[1]]


def expand_label(study: Study, hypothesis: str, label: str) -> tuple[tuple[str, str], ...]:
    """Return the label under each equivalent hypothesis, and under each one's negation."""
    if study.training.recipe == "plain":
        return ((hypothesis, label),)
    equivalents = study.get_equivalents(hypothesis)
    return (
        *((claim.text, label) for claim in equivalents),
        *((claim.negation, NEGATED_LABELS[label]) for claim in equivalents if claim.negation),
    )


def _restate_for_study(study: Study, labels: pl.DataFrame) -> pl.DataFrame:
    """Spell hypotheses as the study now does, restate labels on negations, and drop those on anything else."""
    spellings = {text: study.normalise_hypothesis(text) for text in labels["hypothesis"].unique()}
    affirmations = {claim.negation: claim.text for claim in study.hypotheses if claim.negation}
    labels = labels.with_columns(pl.col("hypothesis").replace(spellings))
    is_negation = pl.col("hypothesis").is_in(list(affirmations))
    return labels.with_columns(
        pl.col("hypothesis").replace(affirmations),
        label=pl.when(is_negation).then(pl.col("label").replace(NEGATED_LABELS)).otherwise("label"),
    ).filter(pl.col("hypothesis").is_in(study.claims))


def _select_equivalent(labels: pl.DataFrame, study: Study, hypotheses: list[str]) -> pl.DataFrame:
    texts = [text for hypothesis in hypotheses for text in study.get_equivalent_texts(hypothesis)]
    return labels.filter(pl.col("hypothesis").is_in(texts))


def _enlarge_validation(labels: pl.DataFrame) -> pl.DataFrame:
    target_count = min(OWN_VALIDATION_COUNT, int(MAX_VALIDATION_SHARE * len(labels)))
    missing_count = max(0, target_count - len(labels.filter(role="validation")))
    moved = shuffle_rows(labels.filter(role="train"), ["text"])["text"].head(missing_count).to_list()
    return labels.with_columns(role=pl.when(pl.col("text").is_in(moved)).then(pl.lit("validation")).otherwise("role"))


def _drop_near_duplicates(labels: pl.DataFrame, texts: list[str]) -> pl.DataFrame:
    return labels.filter(~flag_near_duplicates(labels["text"].to_list(), texts))


def _has_enough_labels(labels: pl.DataFrame) -> bool:
    entailment_count = len(labels.filter(label="entailment"))
    return len(labels) >= MIN_LABEL_COUNT and min(entailment_count, len(labels) - entailment_count) >= MIN_CLASS_COUNT
