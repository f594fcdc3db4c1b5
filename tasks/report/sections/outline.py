"""The report's cautions and sections, in order."""

from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import Caution, Section
from mediastance.tasks.report.sections.breakdowns import build_breakdown_section
from mediastance.tasks.report.sections.cautions import (
    iter_audit_cautions,
    iter_scorer_cautions,
    iter_selection_cautions,
)
from mediastance.tasks.report.sections.checks import build_cascade_section, build_robustness_section
from mediastance.tasks.report.sections.comparisons import build_comparison_section, build_contrast_section
from mediastance.tasks.report.sections.counts import build_coverage_section, build_mention_section
from mediastance.tasks.report.sections.paper import build_paper_section
from mediastance.tasks.report.sections.provenance import build_methods_section
from mediastance.tasks.report.sections.ratios import build_opposition_section, build_ratio_section
from mediastance.tasks.report.sections.separability import build_separability_section
from mediastance.tasks.report.sections.timelines import build_timeline_section, build_trend_section
from mediastance.tasks.report.sections.validation import build_validation_section
from mediastance.tasks.separability.measure import SeparabilityResult


def build_sections(result: Result, separability: SeparabilityResult | None = None) -> list[Section]:
    sections = [
        build_ratio_section(result),
        build_opposition_section(result),
        build_contrast_section(result),
        build_comparison_section(result),
        build_validation_section(result),
        build_timeline_section(result),
        build_trend_section(result),
        build_breakdown_section(result),
        build_robustness_section(result),
        build_cascade_section(result),
        build_mention_section(result),
        build_coverage_section(result),
        separability and build_separability_section(separability),
        build_paper_section(result),
        build_methods_section(result),
    ]
    return [section for section in sections if section and section.blocks]


def build_cautions(result: Result) -> list[Caution]:
    texts = [
        result.study.notice,
        *iter_selection_cautions(result),
        *iter_scorer_cautions(result),
        *iter_audit_cautions(result),
    ]
    return [Caution(text) for text in texts if text]
