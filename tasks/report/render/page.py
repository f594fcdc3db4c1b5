"""The report as one HTML file that opens offline."""

import json

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import Section
from mediastance.tasks.report.evidence import collect_evidence
from mediastance.tasks.report.render.interactive import render_figure
from mediastance.tasks.report.sections.outline import build_cautions


def render_page(result: Result, sections: list[Section], created_at: str) -> str:
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return templates.get_template("report.html.jinja").render(
        title=result.study.title,
        created_at=created_at,
        cautions=build_cautions(result),
        sections=sections,
        evidence=collect_evidence(result),
        get_kind=lambda block: type(block).__name__.lower(),
        serialise_figure=lambda chart: json.loads(render_figure(chart).to_json()),
        plotly=get_plotlyjs(),
    )
