"""The section on the separability of networks."""

import polars as pl

from mediastance.tasks.report.blocks import Block, Caution, Section, Table, format_interval
from mediastance.tasks.separability.measure import SeparabilityResult, Trial


def build_separability_section(result: SeparabilityResult) -> Section:
    blocks: list[Block] = [
        f"How well {result.encoder}, fine-tuned, tells two networks apart from one sentence. Chance is 0.5. "
        "Random sentences are the control: any excess over them is particular to the topic."
    ]
    if result.shuffled:
        blocks.append(Caution("Networks were shuffled among the transcripts, so accuracy should be at chance."))
    blocks.append(_build_accuracy_table(result.trials))
    if any(trial.examples for trial in result.trials):
        blocks.append(_build_example_table(result.trials))
    return Section("separability-shuffled" if result.shuffled else "separability", "Separability", blocks)


def _build_accuracy_table(trials: list[Trial]) -> Table:
    rows = pl.DataFrame([trial.model_dump(exclude={"examples"}, by_alias=False) for trial in trials]).select(
        "source",
        "network",
        pl.col("other_network").alias("against"),
        pl.col("sentence_kind").alias("sentences"),
        format_interval("accuracy").alias("accuracy (95% interval)"),
        pl.col("training_count").alias("trained on"),
        pl.col("test_count").alias("tested on"),
    )
    return Table("Accuracy", rows)


def _build_example_table(trials: list[Trial]) -> Table:
    rows = [
        {
            "network": network,
            "against": trial.other_network if network == trial.network else trial.network,
            "confidence": confidence,
            "sentence": text,
        }
        for trial in trials
        for network, confidence, text in trial.examples
    ]
    return Table("The most confident correct examples", pl.DataFrame(rows))
