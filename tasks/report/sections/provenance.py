"""The methods paragraph, and the inputs that a report rests on."""

from collections.abc import Iterator

import polars as pl

from mediastance.tasks.cleaning.versions import get_cleaning_fingerprint
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.estimation.stances import IS_CORRECTED
from mediastance.tasks.report.blocks import Section, Table, format_quoted_list
from mediastance.tasks.report.manifest import get_package_versions
from mediastance.tasks.report.sections.validation import describe_accuracy, describe_audit
from mediastance.tasks.scoring.scorers import ScorerSpec


def build_methods_section(result: Result) -> Section:
    study, scorer, selection = result.study, result.model, result.selection
    card = scorer.card if scorer else None
    cells = result.ratios.drop_nulls("entailment_ratio")
    inputs = {
        "periods": "; ".join(f"{period.name}: {period.start} to {period.end}" for period in study.timeline),
        "shows": ", ".join(study.selection.shows) or "all",
        "shows left out": ", ".join(study.selection.exclude_shows),
        "model": scorer and f"{scorer.title}, weights {scorer.weights[:12]}",
        "base": card and f"{card.base}, revision {card.base_revision[:12]}",
        "trained on": card and card.training_summary,
        "cascade": scorer and scorer.student and scorer.student.summary,
        "audit": scorer and f"corrects {len(cells.filter(IS_CORRECTED))} of {len(cells)} ratios",
        "corpus": f"{len(selection.transcripts):,} transcripts, {len(selection.gaps):,} gaps, hash {selection.inputs}",
        "cleaning rules": get_cleaning_fingerprint(),
        "versions": ", ".join(f"{package} {version}" for package, version in get_package_versions().items()),
    }
    dropped = pl.DataFrame(list(selection.dropped.items()), ["reason", "count"], orient="row")
    tables = [
        Table("Provenance", pl.DataFrame([row for row in inputs.items() if row[1]], ["input", "value"], orient="row")),
        Table("Dropped or repaired in cleaning", dropped, folded=True),
    ]
    sentences = [_describe_corpus(result)]
    if result.hypotheses and scorer:
        sentences += [*_describe_scoring(scorer), *_describe_estimation(result, scorer)]
    return Section("methods", "Methods and provenance", [" ".join(sentences), *tables])


def _describe_corpus(result: Result) -> str:
    packages = "kept" if result.study.selection.packages else "removed"
    return (
        f"From {result.selection.transcripts['period'].count():,} transcripts in the study's periods we removed "
        f"speaker labels, markup and marked clips, {packages} reporters' taped packages, and took the "
        f"{len(result.selection.in_periods):,} sentences that contain {format_quoted_list(result.study.keywords)}."
    )


def _describe_scoring(scorer: ScorerSpec) -> Iterator[str]:
    yield (
        f"Following Dutta, Li, Nagin and KhudaBukhsh (IJCAI 2022), {scorer.description}, classed each as entailing, "
        "contradicting or neutral towards the hypothesis. The uncorrected entailment ratio is the share classed as "
        "entailing. Its 95% interval is Korn and Graubard's, with broadcasts as clusters."
    )
    if scorer.student:
        yield (
            "A small model distilled from it settled the clear cases. The full model also scored a random sample of "
            "each network and period; uncorrected ratios are adjusted for the shift that this shows, and their "
            "intervals include its uncertainty."
        )


def _describe_estimation(result: Result, scorer: ScorerSpec) -> Iterator[str]:
    cells = result.ratios.drop_nulls("entailment_ratio")
    corrected = cells.filter(IS_CORRECTED)
    if len(corrected):
        subject = "All ratios" if result.corrected else f"{len(corrected)} of the {len(cells)} ratios"
        yield (
            f"{subject} are corrected by prediction-powered inference on an audit, a probability sample of each "
            f"network and period, with {min(corrected['audit_labels']):,} to {max(corrected['audit_labels']):,} "
            "labels for each ratio. Their intervals cover the audit's sampling and the variation between broadcasts."
        )
    if len(result.validation):
        yield (
            "The model's scores were calibrated on the audit by cross-fitted logistic regression. "
            f"{describe_audit(result)} {describe_accuracy(result)}"
        )
    if partial_count := corrected["audited_through"].count():
        yield f"In {partial_count} of the corrected cells, the ratio covers the period only to its last audited date."
    if not result.corrected:
        subject = "The other ratios are" if len(corrected) else "No valid audit was available, so ratios are"
        intervals = (
            "are widened, in quadrature, by the model's error as measured on claims that it was not trained on"
            if scorer.error_scale
            else "leave out the model's error"
        )
        yield f"{subject} uncorrected, and their intervals {intervals}."
    yield (
        "Intervals for differences, changes and contrasts are recovered from the cells' own (MOVER), and simultaneous "
        "ones use Bonferroni's correction."
    )
