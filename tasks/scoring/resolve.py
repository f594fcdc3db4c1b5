"""The one place that decides which scorer a command uses. It never trains one."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mediastance.core.defaults import DEFAULT_MODEL
from mediastance.core.errors import UserError
from mediastance.core.near_duplicates import flag_near_duplicates
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.imported_scores import ImportedScoreStore
from mediastance.core.storage.labels import HELD_OUT_ROLES
from mediastance.core.storage.models import ModelCard
from mediastance.core.storage.report_manifest import ReportManifest, read_report_manifest
from mediastance.core.workspace import Workspace
from mediastance.models.general import GENERAL_MODEL, is_general_model
from mediastance.models.hub import resolve_revision
from mediastance.tasks.scoring.scorers import (
    GENERAL_NAME,
    ArchivedScorer,
    CascadeScorer,
    GeneralScorer,
    ImportedScorer,
    PretrainedScorer,
    ScorerSpec,
    TunedScorer,
)


@dataclass(frozen=True)
class ScorerRequest:
    """By default: the current model or else the general one, with its student if it has one."""

    zero_shot: bool = False
    """The study's base model as it is."""
    name: str = ""
    """`general`, a model of the workspace, or imported scores."""
    reported: bool = False
    """The scorer of the latest report, if there is one."""
    exact: bool = False
    """No student."""
    location: str = ""
    """A hub name or a directory, whose checkpoint is used as it is."""

    def allows_training(self, workspace: Workspace) -> bool:
        return not (self.zero_shot or self.name or (self.reported and _read_scored_report(workspace)))


def resolve_scorer(workspace: Workspace | None, request: ScorerRequest | None = None) -> ScorerSpec | None:
    """Return None if the study has neither a general model nor a tuned one."""
    request = request or ScorerRequest()
    if request.location:
        return PretrainedScorer.from_location(request.location)
    if not workspace:
        return GeneralScorer.from_location(GENERAL_MODEL) if is_general_model(GENERAL_MODEL) else None
    if request.zero_shot and request.name:
        raise UserError("--zero-shot and --scorer each choose the scorer; give only one")
    if request.zero_shot:
        return PretrainedScorer.from_location(workspace.locate_model(workspace.study.model))
    scorer: ScorerSpec | None
    if request.reported and (manifest := _read_scored_report(workspace)):
        scorer, student = _restore_reported_scorer(workspace, manifest), manifest.student
    else:
        scorer = _find_named_scorer(workspace, request.name) if request.name else _find_current_scorer(workspace)
        student = scorer.open_students(workspace.models).find_current() if scorer else None
    if scorer and student and not request.exact:
        return CascadeScorer.from_teacher(scorer, student, workspace.models)
    return scorer


def require_scorer(workspace: Workspace | None, request: ScorerRequest | None = None) -> ScorerSpec:
    if scorer := resolve_scorer(workspace, request):
        return scorer
    raise UserError("There is no model trained for the study as it stands; run `mediastance train`")


def restore_archived_scorer(workspace: Workspace, manifest: ReportManifest) -> ScorerSpec:
    """Return the scorer that a frozen archive's manifest names, without needing its weights."""
    location, weights, card = workspace.study.model, manifest.weights or "", manifest.card
    if record := manifest.scorer:
        return ArchivedScorer(location, weights, card=card, error_scale=record.error_scale, record=record)
    return TunedScorer(location, weights, card=card) if card else PretrainedScorer(location, weights)


def find_general_scorer(workspace: Workspace) -> GeneralScorer | None:
    """Return the general model that the study names, or the one that is installed for the default base."""
    study = workspace.study
    location = GENERAL_MODEL if study.model == DEFAULT_MODEL else workspace.locate_model(study.model)
    if study.training.recipe == "default" and is_general_model(location):
        return GeneralScorer.from_location(location)
    return None


def compute_setup_digest(workspace: Workspace, hypotheses: list[str]) -> str:
    """Return a digest of the base, `hypotheses` and recipe. Only models that share it compete."""
    study = workspace.study
    base = workspace.locate_model(study.model)
    # A hub name stands for its weights, so that a nightly run does not depend on reaching the hub.
    weights = resolve_revision(base) if Path(base).is_dir() else base
    meanings = sorted((claim.text, claim.same_as or "") for claim in study.hypotheses if claim.text in hypotheses)
    return compute_digest(weights, meanings, study.training.recipe, study.training.starter_labels)


def read_held_out_texts(workspace: Workspace) -> list[str]:
    return workspace.labels.read_items().filter(pl.col("role").is_in(HELD_OUT_ROLES))["text"].to_list()


def is_model_usable(workspace: Workspace, card: ModelCard) -> bool:
    """Whether the model was made for the study's present settings, and has seen no held-out sentence."""
    if card.setup != compute_setup_digest(workspace, card.hypotheses):
        return False
    seen = workspace.models.read_training_labels(card)["text"].to_list()
    return not flag_near_duplicates(read_held_out_texts(workspace), seen).any()


def _find_current_scorer(workspace: Workspace) -> ScorerSpec | None:
    card = workspace.models.find_current()
    if card and is_model_usable(workspace, card):
        return TunedScorer.from_card(workspace.models, card)
    return find_general_scorer(workspace)


def _find_named_scorer(workspace: Workspace, name: str) -> ScorerSpec:
    if name == GENERAL_NAME and (general := find_general_scorer(workspace)):
        return general
    if card := workspace.models.find_card(name):
        if not is_model_usable(workspace, card):
            raise UserError(f"Model {name} was trained for other settings, or on sentences that are now held out")
        return TunedScorer.from_card(workspace.models, card)
    if name in ImportedScoreStore.list_names(workspace.root):
        return ImportedScorer.from_store(ImportedScoreStore.open(workspace.root, name))
    raise UserError(f"There is no scorer '{name}'; `mediastance models` lists them")


def _read_scored_report(workspace: Workspace) -> ReportManifest | None:
    manifest = read_report_manifest(workspace.reports)
    return manifest if manifest and manifest.weights else None


def _restore_reported_scorer(workspace: Workspace, manifest: ReportManifest) -> ScorerSpec:
    kind = manifest.scorer.kind if manifest.scorer else PretrainedScorer.kind
    if card := manifest.card:
        if workspace.models.find_card(card.name) and is_model_usable(workspace, card):
            return TunedScorer.from_card(workspace.models, card)
    elif kind == GeneralScorer.kind:
        if (general := find_general_scorer(workspace)) and general.weights == manifest.weights:
            return general
    elif kind == ImportedScorer.kind and manifest.scorer:
        return _find_named_scorer(workspace, manifest.scorer.name)
    elif manifest.study["model"] == workspace.study.model:
        return PretrainedScorer(workspace.locate_model(workspace.study.model), manifest.weights or "")
    raise UserError(
        "The scorer of the last report no longer suits the study, and only `mediastance analyse` may swap it; run that"
    )
