"""Distil a student from the study's model, and decide when one is worthwhile."""

import time
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.near_duplicates import flag_near_duplicates
from mediastance.core.runtime.executors import Executor
from mediastance.core.runtime.progress import track_progress
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.files import PartialDirectory, lock_path
from mediastance.core.storage.models import CARD_FILE
from mediastance.core.storage.students import StudentCard
from mediastance.core.text import make_text_key_column
from mediastance.core.workspace import Workspace
from mediastance.models import LABELS
from mediastance.models.config import STUDENT_CONFIG
from mediastance.models.hub import resolve_revision
from mediastance.tasks.scoring.resolve import read_held_out_texts, resolve_scorer
from mediastance.tasks.scoring.score import find_device_kind, make_pairs, score_pairs, select_unscored
from mediastance.tasks.scoring.score_study import build_study_pairs
from mediastance.tasks.scoring.scorers import PretrainedScorer, ScorerSpec, load_full_model
from mediastance.tasks.slicing.selection import CorpusSelection
from mediastance.tasks.training.identity import compute_student_name
lazy from mediastance.models.cascade import Cascade, compute_student_logits
lazy from mediastance.models.checkpoint import count_encoder_weights
lazy from mediastance.models.routing import choose_rule, evaluate_rule
lazy from mediastance.models.scorer import Scorer
lazy from mediastance.models.student import create_student, train_student

# Distilling pays from this many unscored pairs of a model with RoBERTa-large's encoder, and more of a smaller one.
WORTHWHILE_PAIR_COUNT = 50_000
LARGE_ENCODER_WEIGHT_COUNT = 12 * 24 * 1024**2
MIN_SENTENCE_COUNT = 100
HELD_OUT_SHARE = 0.2


class DistillationTexts(NamedTuple):
    training: list[str]
    held_out: list[str]
    """These set the routing thresholds."""


def update_student(
    workspace: Workspace, selection: CorpusSelection, executor: Executor | None = None
) -> StudentCard | None:
    """Distil if the current model has no student and much to score on a CPU. Return the new student, if any."""
    scorer = resolve_scorer(workspace)
    if not scorer or scorer.student:
        return None
    pairs = build_study_pairs(workspace.study, selection, scorer)
    pair_count = len(select_unscored(scorer.open_store(workspace.scores).attach_scores(pairs)))
    # The amount of work decides, not a timing, so that the machine's load cannot change the scorer.
    if (
        pair_count < WORTHWHILE_PAIR_COUNT
        or pair_count * count_encoder_weights(scorer.location) < WORTHWHILE_PAIR_COUNT * LARGE_ENCODER_WEIGHT_COUNT
        or find_device_kind(executor) != "cpu"
    ):
        return None
    return distil_student(workspace, selection.keyword_sentences, scorer, executor)


def distil_student(
    workspace: Workspace, keyword_sentences: pl.DataFrame, scorer: ScorerSpec, executor: Executor | None = None
) -> StudentCard:
    """Train the student unless it already exists, and make it the model's current one."""
    teacher, students = scorer.full_scorer, scorer.open_students(workspace.models)
    base = PretrainedScorer.from_location(workspace.locate_model(workspace.study.distillation.student))
    texts = split_distillation_texts(workspace, keyword_sentences, teacher)
    # A tuned model's weights already depend on its hypotheses.
    is_tuned_from_base = teacher.card and not teacher.card.general_weights
    teacher_key = (
        teacher.weights if is_tuned_from_base else compute_digest(teacher.weights, workspace.study.canonical_texts)
    )
    name = compute_student_name(teacher_key, base.weights, STUDENT_CONFIG, *texts)
    with lock_path(students.root / name):
        student = students.find_card(name) or _create_student(workspace, teacher, base, name, texts, executor)
        students.set_current(student)
    return student


def split_distillation_texts(
    workspace: Workspace, keyword_sentences: pl.DataFrame, teacher: ScorerSpec
) -> DistillationTexts:
    rows = keyword_sentences.filter(make_text_key_column().is_first_distinct())
    rows = rows.sort(pl.Series([compute_digest(text) for text in rows["text"]], dtype=pl.String))
    rows = rows.head(workspace.study.distillation.sentences)
    unseen = rows = rows.filter(~flag_near_duplicates(rows["text"].to_list(), read_held_out_texts(workspace)))
    if teacher.card:
        # The teacher is more confident on its training sentences than it will be on any other.
        trained_texts = workspace.models.read_training_labels(teacher.card).filter(role="train")["text"].to_list()
        unseen = rows.filter(~flag_near_duplicates(rows["text"].to_list(), trained_texts))
    # Whole transcripts are held out, because a broadcast repeats itself.
    held_out = unseen.sort("transcript", "position").head(round(HELD_OUT_SHARE * len(rows)))["text"].to_list()
    training = rows.filter(~flag_near_duplicates(rows["text"].to_list(), held_out))["text"].to_list()
    if len(rows) < MIN_SENTENCE_COUNT or not held_out or not training:
        raise UserError(
            f"Distilling needs {MIN_SENTENCE_COUNT} different keyword sentences, some of them unlabelled; "
            "so few are quickly scored by the full model"
        )
    return DistillationTexts(training, held_out)


def _create_student(
    workspace: Workspace,
    teacher: ScorerSpec,
    base: ScorerSpec,
    name: str,
    texts: DistillationTexts,
    executor: Executor | None,
) -> StudentCard:
    started, study = time.monotonic(), workspace.study
    hypotheses = teacher.select_claims(study.claims)
    canonical_indices = tuple(hypotheses.index(study.canonical_texts[text]) for text in hypotheses)
    checkpoint = create_student(base.location, len(hypotheses), teacher.location)
    pairs = make_pairs(pl.DataFrame({"text": texts.training + texts.held_out}), hypotheses)
    scores = score_pairs(pairs, teacher, workspace.scores, executor).select(LABELS).to_numpy()
    logits = np.log(scores.clip(1e-4)).reshape(-1, len(hypotheses), len(LABELS))
    training_logits, held_out_logits = np.split(logits, [len(texts.training)])

    partial = PartialDirectory.create(teacher.open_students(workspace.models).root / name)
    with track_progress("Distilling") as on_progress:
        state_path = partial.state_directory / "last"
        train_student(checkpoint, texts.training, hypotheses[0], training_logits, state_path, on_progress)
    checkpoint.save(partial.path)
    student = Scorer(checkpoint)
    student_logits = compute_student_logits(student, [(text, hypotheses[0]) for text in texts.held_out])
    rule = choose_rule(canonical_indices, student_logits, held_out_logits)
    # The reported agreement comes from running the cascade, since its int8 changes a few labels too.
    cascade = Cascade(load_full_model(teacher.location, teacher.weights), student, hypotheses, rule)
    cascade_scores = cascade.score_pairs(list(product(texts.held_out, hypotheses)))

    (partial.path / CARD_FILE).unlink(missing_ok=True)
    card = StudentCard(
        name=name,
        weights=resolve_revision(str(partial.path)),
        base=study.distillation.student,
        hypotheses=tuple(hypotheses),
        canonical_indices=canonical_indices,
        threshold=rule.threshold,
        equivalent_threshold=rule.equivalent_threshold,
        training_sentence_count=len(texts.training),
        held_out_count=len(texts.held_out),
        deferral_rate=evaluate_rule(rule, student_logits, held_out_logits).deferral_rate,
        disagreement_rate=float(np.mean(cascade_scores.argmax(1) != held_out_logits.argmax(2).ravel())),
        seconds=round(time.monotonic() - started),
    )
    (partial.path / CARD_FILE).write_text(card.model_dump_json(indent=2), encoding="utf-8")
    partial.publish()
    return card
