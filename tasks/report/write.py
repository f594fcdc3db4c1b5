"""Write the report and its manifest into the workspace."""

from pathlib import Path

from mediastance.core.storage.files import lock_path, write_text
from mediastance.core.storage.report_manifest import get_manifest_path
from mediastance.core.workspace import Workspace
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.report.blocks import Section
from mediastance.tasks.report.manifest import build_report_manifest
from mediastance.tasks.report.render.page import render_page


def write_report(workspace: Workspace, result: Result, sections: list[Section]) -> Path:
    manifest = build_report_manifest(workspace, result)
    page = render_page(result, sections, manifest.created_at)
    path = get_report_path(workspace)
    with lock_path(path):
        write_text(path, page)
        write_text(get_manifest_path(workspace.reports), manifest.model_dump_json(indent=2))
    return path


def get_report_path(workspace: Workspace) -> Path:
    return workspace.reports / "report.html"
