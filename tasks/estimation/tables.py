"""Compute every table of a result from the scored sentences and the labels as they now stand."""

import polars as pl

from mediastance.core.schemas import CELL_KEY, OUTCOMES, SENTENCE_KEY, STRATUM_KEY
from mediastance.core.study import Study
from mediastance.core.text import make_text_key_column
from mediastance.core.workspace import Workspace
from mediastance.tasks.estimation.comparisons import compute_changes, compute_contrasts, compute_differences
from mediastance.tasks.estimation.guards import (
    compare_equivalent_hypotheses,
    estimate_at_fixed_mix,
    estimate_without_each_keyword,
)
from mediastance.tasks.estimation.mentions import count_mentions
from mediastance.tasks.estimation.result import Result, select_timeline_step
from mediastance.tasks.estimation.stances import IS_CORRECTED, TRUE_EFFECTIVE_SIZE, attach_log_odds, estimate_stances
from mediastance.tasks.estimation.validation import compute_validation, summarise_labellers
from mediastance.tasks.sampling.audit import IS_LABELLED, assess_audit
from mediastance.tasks.sampling.design import AuditDesign
from mediastance.tasks.scoring.score import make_pairs
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.slicing.periods import is_recent
from mediastance.tasks.slicing.selection import CorpusSelection

HEADLINE_COLUMNS = [column for outcome in OUTCOMES.values() for column in outcome.columns]
PLAIN_COLUMNS = ["plain_ratio", "plain_low", "plain_high"]
SERIES_KEY = ["source", "hypothesis", "network"]
# Before an audit, planning assumes that the scorer does not help, and that the true ratio may be this much nearer 0.5.
UNAUDITED_RATIO_ERROR = 0.05


def compute_result(
    workspace: Workspace, selection: CorpusSelection, scorer: ScorerSpec | None, scored: pl.DataFrame
) -> Result:
    study, store = workspace.study, workspace.labels
    scored = _mark_training_sentences(workspace, scorer, scored)
    hypotheses = scored["hypothesis"].unique(maintain_order=True).to_list()
    audit = assess_audit(store, AuditDesign.load(store, study, selection.in_periods))
    design = _expand_to_equivalents(audit.sample.drop(CELL_KEY), study, hypotheses)
    rows = attach_log_odds(scored.join(design, on=[*SENTENCE_KEY, "hypothesis"], maintain_order="left"))
    audited = rows.filter("is_audited")

    mentions = count_mentions(study, selection)
    cells = estimate_stances(rows, STRATUM_KEY, scorer, audited)
    ratios = _assemble_ratios(
        make_pairs(mentions.select(*CELL_KEY, "thin"), hypotheses),
        cells,
        _expand_to_equivalents(
            audit.strata.select(*STRATUM_KEY, "audit_problem", "audited_through"), study, hypotheses
        ),
        rows.group_by(STRATUM_KEY).agg(pl.col("trained_on").sum()),
        estimate_at_fixed_mix(rows),
    ).with_columns(model=pl.lit(scorer and scorer.title))

    def estimate_subsets(subsets: pl.DataFrame, *by: str, correct: bool = True) -> pl.DataFrame:
        return _estimate_subsets(subsets, [*SERIES_KEY, *by], scorer, correct)

    recent = scored.filter(is_recent(selection.as_of))
    labellers, kappa = summarise_labellers(store, audited.filter(IS_LABELLED)["item"].unique().to_list())
    return Result(
        study=study,
        selection=selection,
        model=scorer,
        scored=scored,
        design=design,
        mentions=mentions,
        ratios=ratios,
        differences=compute_differences(ratios),
        changes=compute_changes(ratios),
        contrasts=compute_contrasts(ratios, study.contrasts),
        timeline=estimate_subsets(_add_start(rows, select_timeline_step(study)), "start", correct=False),
        trend=estimate_subsets(_add_start(recent, "1w"), "start", correct=False),
        by_quarter=estimate_subsets(_add_start(rows, "1q"), "start"),
        by_show=estimate_subsets(rows, "show", "period"),
        by_speaker=estimate_subsets(_resolve_surnames(rows), "speaker"),
        without_each_keyword=estimate_without_each_keyword(rows, study.keywords),
        agreement=compare_equivalent_hypotheses(rows, study),
        validation=compute_validation(audited),
        labellers=labellers,
        kappa=kappa,
        variances=compute_planning_variances(cells),
    )


def compute_planning_variances(cells: pl.DataFrame) -> pl.DataFrame:
    """Split the variance of each estimate of `estimate_stances` into that of one label and that between broadcasts."""
    share = pl.col("entailment_ratio").clip(0.05, 0.95)
    unaudited_share = (pl.min_horizontal(share, 1 - share) + UNAUDITED_RATIO_ERROR).clip(0, 0.5)
    sampling_factor = 1 / pl.col("audit_labels") - 1 / pl.col("sentences")
    return cells.select(
        *STRATUM_KEY,
        label_variance=pl.when(IS_CORRECTED, sampling_factor > 0)
        .then(pl.col("audit_variance") / sampling_factor)
        .otherwise(unaudited_share * (1 - unaudited_share)),
        cluster_variance=share * (1 - share) / TRUE_EFFECTIVE_SIZE,
    )


def _mark_training_sentences(workspace: Workspace, scorer: ScorerSpec | None, scored: pl.DataFrame) -> pl.DataFrame:
    """Add `trained_on`. It is only reported: the model's copy of its labels enters no estimate."""
    if not (scorer and scorer.card):
        return scored.with_columns(trained_on=False)
    canonical = pl.col("hypothesis").replace(workspace.study.canonical_texts)
    key = pl.concat_str(canonical, make_text_key_column(), separator="\n")
    trained = workspace.models.read_training_labels(scorer.card).filter(role="train").select(key).to_series()
    return scored.with_columns(trained_on=key.is_in(trained.implode()))


def _expand_to_equivalents(rows: pl.DataFrame, study: Study, hypotheses: list[str]) -> pl.DataFrame:
    """Repeat the `rows` of each canonical claim for its equivalents among `hypotheses`."""
    parts = [
        rows.filter(hypothesis=study.canonical_texts[text]).with_columns(hypothesis=pl.lit(text)) for text in hypotheses
    ]
    return pl.concat([rows.clear(), *parts])


def _assemble_ratios(strata: pl.DataFrame, *tables: pl.DataFrame) -> pl.DataFrame:
    """A stratum without sentences has counts of 0 and null estimates."""
    for table in tables:
        strata = strata.join(table, on=STRATUM_KEY, how="left", maintain_order="left")
    return strata.with_columns(
        pl.col("sentences", "transcripts", "trained_on", "audit_labels", "checked").fill_null(0),
        pl.col("estimator").fill_null(
            pl.when(IS_CORRECTED.all(), IS_CORRECTED.any()).then(pl.lit("corrected")).otherwise(pl.lit("plain"))
        ),
        pl.col("audit_problem").fill_null(""),
    ).select(
        *STRATUM_KEY,
        "sentences",
        *HEADLINE_COLUMNS,
        *["estimator", "audit_labels", "audited_through", "audit_problem", "transcripts"],
        *PLAIN_COLUMNS,
        *["neutral_share", "contradiction_share", "cascade_shift", "checked", "trained_on"],
        pl.selectors.starts_with("fixed_mix_"),
        *(outcome.error for outcome in OUTCOMES.values()),
        "thin",
    )


def _estimate_subsets(rows: pl.DataFrame, by: list[str], scorer: ScorerSpec | None, correct: bool) -> pl.DataFrame:
    # A cascade is verified on a sample of each cell, which is too small to measure its shift in a subset.
    rows = rows.with_columns(full_label=pl.lit(None, pl.String))
    audited = None
    if correct:
        audited = rows.with_columns(
            inclusion_probability=pl.when("is_audited").then("inclusion_probability").otherwise(0.0),
            audit_state=pl.when("is_audited").then("audit_state"),
        )
    return (
        estimate_stances(rows, by, scorer, audited)
        .select(*by, "sentences", "transcripts", *HEADLINE_COLUMNS, "estimator", "audit_labels", *PLAIN_COLUMNS)
        .rename({"entailment_ratio": "share"})
        .sort(by[2:4], maintain_order=True)
    )


def _add_start(rows: pl.DataFrame, step: str) -> pl.DataFrame:
    return rows.with_columns(start=pl.col("date").dt.truncate(step))


def _resolve_surnames(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep the rows with a speaker. A bare surname becomes the full name if only one speaker of the network has it."""
    speaker = pl.col("speaker")
    full_names = speaker.filter(speaker.str.contains(" "))
    unique_name = pl.when(full_names.n_unique() == 1).then(full_names.first())
    return rows.filter(speaker != "").with_columns(
        speaker=pl.coalesce(unique_name.over("network", speaker.str.extract(r"(\S+)$")), speaker)
    )
