"""The paper's section 2.1: how well a classifier distinguishes two networks by one sentence."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Annotated

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.runtime.progress import track_progress
from mediastance.core.schemas import SENTENCE_KEY
from mediastance.core.shuffling import hash_rows
from mediastance.core.storage.damage import read_derived_file
from mediastance.core.storage.digests import compute_digest, compute_versioned_digest
from mediastance.core.storage.files import write_text
from mediastance.core.storage.serialisation import StoredRecord, store_as
from mediastance.core.workspace import Workspace
from mediastance.models.config import RECIPES, Example
from mediastance.tasks.estimation.intervals import estimate_shares
from mediastance.tasks.separability.masking import find_identifying_names
from mediastance.tasks.separability.splitting import shuffle_networks, split_balanced
from mediastance.tasks.slicing.selection import CorpusSelection, iter_selected_sentences
lazy from mediastance.models.checkpoint import load_checkpoint
lazy from mediastance.models.scorer import Scorer
lazy from mediastance.models.training import fine_tune

SEPARABILITY_VERSION = 1
"""Raise it to discard stored trials."""
MIN_SENTENCES_PER_NETWORK = 10
EXAMPLES_PER_NETWORK = 3
CONTROL_OVERSAMPLING = 4
"""Balancing and masking discard some of the control sample."""


class Trial(StoredRecord):
    source: Annotated[str, store_as("source")]
    network: Annotated[str, store_as("network")]
    other_network: Annotated[str, store_as("other")]
    sentence_kind: Annotated[str, store_as("sentences")]
    """`keyword`, or `random` for the control."""
    training_count: Annotated[int, store_as("trained")]
    test_count: Annotated[int, store_as("tested")]
    accuracy: Annotated[float, store_as("accuracy")]
    low: Annotated[float, store_as("low")]
    high: Annotated[float, store_as("high")]
    examples: Annotated[list[tuple[str, float, str]], store_as("examples")]


class SeparabilityResult(StoredRecord):
    encoder: Annotated[str, store_as("encoder")]
    shuffled: Annotated[bool, store_as("shuffled")]
    trials: Annotated[list[Trial], store_as("trials")]


def load_separability(workspace: Workspace, selection: CorpusSelection) -> SeparabilityResult | None:
    """Return the stored result, unless the sentences or settings have changed since."""
    path = _get_result_directory(workspace, selection, shuffled=False) / "all.json"
    return read_derived_file(path, SeparabilityResult.load)


def measure_separability(
    workspace: Workspace, selection: CorpusSelection, shuffled: bool = False
) -> SeparabilityResult:
    """Each trial is stored as it ends, so an interrupted run resumes."""
    settings, seed = workspace.study.separability, workspace.study.training.seed
    directory = _get_result_directory(workspace, selection, shuffled)
    control = _sample_control_sentences(workspace, selection)
    names = find_identifying_names(control)
    sentences_by_kind = {"keyword": selection.in_periods} | ({} if shuffled else {"random": control})
    trials = []
    for (source,), source_sentences in (
        selection.in_periods.sort("network").partition_by("source", as_dict=True).items()
    ):
        for pair in combinations(source_sentences["network"].unique(maintain_order=True), 2):
            max_per_network = settings.sentences
            for kind, sentences in sentences_by_kind.items():
                rows = sentences.filter(pl.col("network").is_in(pair), source=source)
                train, test = split_balanced(
                    shuffle_networks(rows, seed) if shuffled else rows, names, max_per_network, seed
                )
                if min(len(train), len(test)) < 2 * MIN_SENTENCES_PER_NETWORK:
                    break
                # The control gets no more sentences than the topic had, or it would have the easier task.
                max_per_network = (len(train) + len(test)) // 2
                path = directory / f"{compute_digest(source, pair, kind)}.json"
                if not (trial := read_derived_file(path, Trial.load)):
                    trial = _run_trial(workspace, train, test, pair, kind)
                    write_text(path, trial.model_dump_json())
                trials.append(trial)
    if not trials:
        raise UserError(
            "Separability needs two networks with enough keyword sentences, on several days of the same periods"
        )
    result = SeparabilityResult(encoder=settings.encoder, shuffled=shuffled, trials=trials)
    write_text(directory / "all.json", result.model_dump_json())
    return result


def _sample_control_sentences(workspace: Workspace, selection: CorpusSelection) -> pl.DataFrame:
    """Return a bounded random sample of all sentences of the selected transcripts."""
    study = workspace.study
    transcripts = selection.transcripts.filter(pl.col("period").is_not_null())
    sentence_counts = {
        row[:2]: row[2] for row in transcripts.group_by("source", "network").agg(pl.col("sentences").sum()).rows()
    }
    parts = [selection.keyword_sentences.clear()]
    for part in iter_selected_sentences(workspace):
        share = (
            CONTROL_OVERSAMPLING * study.separability.sentences / sentence_counts[part["source"][0], part["network"][0]]
        )
        parts.append(part.filter(hash_rows(part, SENTENCE_KEY, study.training.seed) < share))
    return pl.concat(parts)


def _run_trial(
    workspace: Workspace, train: pl.DataFrame, test: pl.DataFrame, pair: tuple[str, str], kind: str
) -> Trial:
    settings = workspace.study.separability
    checkpoint = load_checkpoint(workspace.locate_model(settings.encoder), new_head=pair)
    examples = [Example(text, (("", network),)) for text, network in train.select("masked_text", "network").rows()]
    config = replace(
        RECIPES["default"].scale_to(len(examples)), epochs=settings.epochs, seed=workspace.study.training.seed
    )
    with track_progress(f"Classifying {pair[0]} against {pair[1]}, {kind} sentences") as on_progress:
        fine_tune(checkpoint, examples, config, on_progress=on_progress)
    probability = pl.Series(Scorer(checkpoint).score_pairs([(text, "") for text in test["masked_text"]])[:, 0])
    test = test.with_columns(
        confidence=pl.when(pl.col("network") == pair[0]).then(probability).otherwise(1 - probability)
    )
    accuracy = estimate_shares(test, ["source"], pl.col("confidence") > 0.5).row(0, named=True)
    most_confident = test.filter(pl.col("confidence") > 0.5).sort("network", "confidence", descending=[False, True])
    most_confident = most_confident.group_by("network", maintain_order=True).head(EXAMPLES_PER_NETWORK)
    return Trial(
        source=accuracy["source"],
        network=pair[0],
        other_network=pair[1],
        sentence_kind=kind,
        training_count=len(train),
        test_count=len(test),
        accuracy=accuracy["share"],
        low=accuracy["low"],
        high=accuracy["high"],
        examples=most_confident.select("network", "confidence", "text").rows() if kind == "keyword" else [],
    )


def _get_result_directory(workspace: Workspace, selection: CorpusSelection, shuffled: bool) -> Path:
    study = workspace.study
    sentences = selection.in_periods.select("transcript", "network", "period", "text").rows()
    transcripts = selection.transcripts.filter(pl.col("period").is_not_null()).select("digest", "sentences").rows()
    settings = {
        "encoder": study.separability.encoder,
        "sentences": study.separability.sentences,
        "epochs": study.separability.epochs,
    }
    key = compute_versioned_digest(
        SEPARABILITY_VERSION, sentences, transcripts, settings, study.training.seed, shuffled
    )
    return workspace.root / "separability" / key
