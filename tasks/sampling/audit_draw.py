"""Draw a round of the audit: the sampled sentences that no round has listed, and more by raising thresholds."""

import polars as pl

from mediastance.core.schemas import CELL_KEY, SENTENCE_KEY
from mediastance.core.storage.audit_design import Threshold, add_audit_round
from mediastance.core.storage.labels import LabelStore
from mediastance.tasks.sampling.allocation import StratumKey
from mediastance.tasks.sampling.audit import IS_SAMPLED, attach_audit_labels, read_audit_labels
from mediastance.tasks.sampling.design import AuditDesign, compute_weights, find_threshold


def draw_audit(
    store: LabelStore, design: AuditDesign, scored: pl.DataFrame, counts: dict[StratumKey, int], scheduled: bool
) -> int:
    """Draw `counts` sentences from each stratum, weighted by any `scored` rows, and return the round number."""
    labels, periods = read_audit_labels(store), {period.name: period for period in design.study.periods}
    draws, thresholds, new_weights = [], [], []
    for claim in design.study.canonical_claims:
        hypotheses = design.study.get_equivalent_texts(claim)
        frozen = design.get_weights(claim)
        sentences = attach_audit_labels(design.trace_probabilities(claim)[-1], labels, hypotheses).with_columns(
            weight=frozen.fill_null(_compute_score_weights(design.sentences, scored, hypotheses)),
            is_frozen=frozen.is_not_null(),
            hypothesis=pl.lit(claim),
        )
        for (source, network, period), cell in sentences.partition_by(CELL_KEY, as_dict=True).items():
            count = counts.get((source, network, period, claim), 0)
            undrawn = cell.filter(audit_state="undrawn")
            if count <= len(undrawn):
                draws.append(undrawn.sort("random_number").head(count))
                continue
            default_weight = cell.select(pl.col("weight").mean().fill_null(1.0)).item()
            weights = pl.col("weight").fill_null(default_weight)
            candidates = cell.filter(~IS_SAMPLED).select("random_number", weights).to_numpy().T
            threshold = Threshold(
                hypothesis=claim,
                source=source,
                network=network,
                start=periods[period].start,
                end=periods[period].end,
                last_air_date=cell.select(pl.col("date").max()).item(),
                value=find_threshold(candidates[0], candidates[1], count - len(undrawn)),
                default_weight=default_weight,
            )
            raised = pl.max_horizontal("inclusion_probability", threshold.value * weights).clip(0, 1)
            is_new = pl.col("audit_state").fill_null("undrawn") == "undrawn"
            draws.append(cell.with_columns(inclusion_probability=raised).filter(IS_SAMPLED, is_new))
            thresholds.append(threshold)
            new_weights.append(cell.filter(~pl.col("is_frozen")).drop_nulls("weight"))
    rows = pl.concat(draws).with_columns(strategy=pl.lit("audit"), probability="inclusion_probability")
    weights_to_freeze = pl.concat([rows.clear(), *new_weights], how="diagonal")
    return add_audit_round(store, rows.sort("hypothesis", "random_number"), thresholds, weights_to_freeze, scheduled)


def _compute_score_weights(sentences: pl.DataFrame, scored: pl.DataFrame, hypotheses: list[str]) -> pl.Series:
    """Return a weight for each of `sentences`, or null if it has no score under any of `hypotheses`."""
    means = (
        scored.filter(pl.col("hypothesis").is_in(hypotheses))
        .drop_nulls("period")
        .group_by(SENTENCE_KEY, maintain_order=True)
        .agg(pl.col("entailment", "contradiction").cast(pl.Float64).mean())
    )
    weights = means.with_columns(
        weight=compute_weights(means["entailment"].to_numpy(), means["contradiction"].to_numpy())
    )
    return sentences.select(SENTENCE_KEY).join(weights, on=SENTENCE_KEY, how="left", maintain_order="left")["weight"]
