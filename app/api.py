"""A study's results, for notebooks and scripts. Nothing here loads a model or Prefect."""

from pathlib import Path

from plotly.graph_objects import Figure

from mediastance.core.errors import UserError
from mediastance.core.workspace import Workspace
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import Chart
from mediastance.tasks.report.render.interactive import render_figure
from mediastance.tasks.report.sections.outline import build_sections
from mediastance.tasks.results.freeze import load_frozen_result
from mediastance.tasks.results.load import load_result

__all__ = ["Result", "UserError", "figures", "load"]


def load(path: str | Path = ".") -> Result:
    """The result of an analysed workspace, or of a frozen archive."""
    return load_frozen_result(Path(path)) if Path(path).is_file() else load_result(Workspace.open(path))


def figures(result: Result) -> dict[str, list[Figure]]:
    """The report's charts, under the key of their section."""
    charts = {
        section.key: [render_figure(block, titled=True) for block in section.blocks if isinstance(block, Chart)]
        for section in build_sections(result)
    }
    return {key: section_figures for key, section_figures in charts.items() if section_figures}
