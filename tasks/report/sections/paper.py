"""A study's figures beside the paper's, for a study that asks the paper's question."""

import polars as pl

from mediastance.core.example import load_example_study, read_paper_figures
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import Block, Section, Table
from mediastance.tasks.report.sections.columns import format_comparison_basis, format_relative_change
from mediastance.tasks.slicing.selection import has_keyword


def build_paper_section(result: Result) -> Section | None:
    study = result.study
    example = load_example_study()
    paper = read_paper_figures()
    cells = result.mentions.filter(pl.col("network").is_in(list(paper["transcripts"])), source="official")
    if (study.keywords, study.timeline) != (example.keywords, example.timeline) or cells.is_empty():
        return None

    with_word = result.selection.in_periods.filter(has_keyword([paper["word"]]), source="official")
    counts = [
        {
            "network": network,
            "transcripts": transcripts,
            "the paper's": paper["transcripts"][network],
            f"keyword sentences with “{paper['word']}”": len(with_word.filter(network=network)),
            "the paper's sentences": paper["with_word"].get(network),
        }
        for network, transcripts in cells.group_by("network", maintain_order=True)
        .agg(pl.col("transcripts").sum())
        .rows()
    ]
    blocks: list[Block] = [Table("Counts", pl.DataFrame(counts))]

    reported = [
        (period, network, f"{change:+.1%}")
        for period, network_changes in paper["changes"].items()
        for network, change in network_changes.items()
    ]
    changes = pl.DataFrame(reported, ["period", "network", "the paper's change"], orient="row").join(
        result.changes.filter(source="official", hypothesis=paper["hypothesis"]),
        on=["period", "network"],
        maintain_order="left",
    )
    if len(changes):
        rows = changes.select(
            "network",
            pl.col("before").alias("from"),
            pl.col("period").alias("to"),
            "the paper's change",
            pl.when("thin")
            .then(pl.lit("too thin to compare"))
            .otherwise(format_relative_change())
            .alias("this study (95% interval)"),
            format_comparison_basis(),
        )
        blocks.append(Table(f"Relative changes in the ratio for “{paper['hypothesis']}”", rows))
    return Section("paper", "Beside the paper", blocks)
