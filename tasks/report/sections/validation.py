"""The audit: its size, its labellers and their agreement, and how well the scorer matches it."""

import polars as pl

from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import SOURCE_NAMES, Block, Section, Table, format_interval, split_with_titles


def build_validation_section(result: Result) -> Section | None:
    if result.validation.is_empty():
        return None
    blocks: list[Block] = [
        f"{describe_audit(result)} Precision, recall and F1 compare the model's label with the audit's. Each label is "
        "weighted by the inverse of its inclusion probability, so they describe all keyword sentences."
    ]
    for index, (title, metrics) in enumerate(split_with_titles(result.validation)):
        rows = metrics.select(
            pl.col("network").fill_null("all"),
            "class",
            *(
                format_interval(name, f"{name}_low", f"{name}_high", ".2f").alias(f"{name} (95% interval)")
                for name in ("precision", "recall")
            ),
            format_interval("f1", "", "", ".2f").alias("F1"),
            pl.format("{} of {}", pl.col("class_labels").round().cast(pl.Int64), "audit_labels").alias("labels"),
        )
        blocks.append(Table(title, rows, folded=index > 0))
    blocks.append(Table("Labellers", result.labellers.rename({"items": "answers"})))
    if len(result.kappa):
        blocks.append(Table("Agreement before adjudication", result.kappa.rename({"items": "answered by both"})))
    return Section("validation", "Validation", blocks)


def describe_audit(result: Result) -> str:
    """Return sentences on the size of the audit that the corrected ratios use, its labellers and their kappa."""
    states = result.design.filter("is_audited").drop_nulls("item").unique("item")["audit_state"]
    counts = dict.fromkeys(["settled", "disputed", "skipped", "open"], 0) | dict(states.value_counts().rows())
    labeller_count = len(result.labellers)
    sentences = [
        f"The audit has {counts['settled'] + counts['disputed']:,} labels from {labeller_count} "
        f"{'labeller' if labeller_count == 1 else 'labellers'}."
    ]
    if counts["disputed"]:
        sentences.append(f"Disputed labels ({counts['disputed']:,}) are divided between their labellers' answers.")
    if unused_count := counts["skipped"] + counts["open"]:
        sentences.append(f"Skipped and unanswered sentences ({unused_count:,}) are left out.")
    if len(pairs := result.kappa.drop_nulls("kappa")):
        kappa = pairs.select((pl.col("kappa") * pl.col("items")).sum() / pl.col("items").sum()).item()
        scope = ", averaged over pairs of labellers" if len(pairs) > 1 else ""
        sentences.append(f"Cohen's kappa is {kappa:.2f} on {pairs['items'].sum():,} paired answers{scope}.")
    else:
        sentences.append("Agreement between labellers was not measured.")
    return " ".join(sentences)


def describe_accuracy(result: Result) -> str:
    """Return a sentence for each claim with the scorer's metrics on both stances, over all networks."""
    rows = result.validation.filter(pl.col("network").is_null(), pl.col("class") != "neutral")

    def format_metrics(row: dict[str, float | None]) -> str:
        return ", ".join(
            "undefined" if row[name] is None else f"{row[name]:.2f}" for name in ("precision", "recall", "f1")
        )

    return " ".join(
        f"For “{hypothesis}” in {SOURCE_NAMES[source]}, design-weighted precision, recall and F1 were "
        f"{' and '.join(f'{format_metrics(row)} for {row["class"]}' for row in metrics.iter_rows(named=True))}."
        for (source, hypothesis), metrics in rows.partition_by("source", "hypothesis", as_dict=True).items()
    )
