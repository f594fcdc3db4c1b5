"""The command that previews claims."""

from collections.abc import Iterator
from typing import Annotated

import typer
lazy import polars as pl

from mediastance.app.commands.options import WorkspaceOption, open_workspace
lazy from mediastance.app.commands.output import print_blocks
lazy from mediastance.tasks.report.blocks import Block, Table
lazy from mediastance.tasks.scoring.preview import ClaimPreview, Preview, preview_claims
lazy from mediastance.tasks.scoring.scorers import PretrainedScorer

EXAMPLE_HEADINGS = {"entailment": "Clearest for", "contradiction": "Clearest against", "doubtful": "Most doubtful"}

app = typer.Typer()


@app.command()
def preview(
    claims: Annotated[list[str] | None, typer.Argument(help="By default, the study's hypotheses.")] = None,
    size: Annotated[int, typer.Option(min=1, help="How many keyword sentences to sample.")] = 150,
    workspace: WorkspaceOption = None,
) -> None:
    """Score a small sample under each claim, and show its shares by network and some of its sentences."""
    print_blocks(_format_preview(preview_claims(open_workspace(workspace), claims or [], size)))


def _format_preview(preview: Preview) -> Iterator[Block]:
    for claim in preview.claims:
        yield from _format_claim(claim, preview.sample_size)
    yield (
        f"A sample of {preview.sample_size:,} of {preview.keyword_sentence_count:,} keyword sentences, scored by "
        f"{preview.scorer.title}. Use it to compare wordings; it is too small to compare networks."
    )
    if isinstance(preview.scorer, PretrainedScorer):
        yield "A model that is not fine-tuned misses most entailments, so these shares are too low."


def _format_claim(claim: ClaimPreview, sample_size: int) -> Iterator[Block]:
    yield f'"{claim.claim}"'
    if claim.is_rare:
        yield (
            f"Flag: almost nothing bears on this claim: {claim.relevant_count} of {sample_size} sentences. "
            "Try a broader claim, or narrower keywords."
        )
    for item in claim.divergences:
        yield (
            f"Flag: the result moves with the wording. The count of entailments is {item.entailment_count}, and "
            f'{item.other_entailment_count} under "{item.other_wording}".'
        )
    shares = claim.shares
    yield Table("Shares", shares if shares["source"].n_unique() > 1 else shares.drop("source"))
    for kind, rows in claim.examples.items():
        if len(rows):
            yield f"{EXAMPLE_HEADINGS[kind]}:"
        confidence = pl.max_horizontal("entailment", "neutral", "contradiction")
        for network, label, probability, text in rows.select("network", "label", confidence, "text").rows():
            yield f"- {text} ({network}; {label} {probability:.2f})"
    yield ""
