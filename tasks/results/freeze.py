"""A result and what reproduces it, in one archive that later crawls, labels and releases cannot change."""

import datetime as dt
import hashlib
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.schemas import OUTCOMES, STRATUM_KEY
from mediastance.core.storage.files import create_temporary_directory, write_atomically
from mediastance.core.storage.models import CARD_FILE, TRAINING_LABELS_FILE
from mediastance.core.storage.report_manifest import ReportManifest
from mediastance.core.study import Study
from mediastance.core.tables.writing import write_table
from mediastance.core.workspace import FORMAT_FILE, GUIDE_FILE, Workspace, check_format
from mediastance.tasks.estimation.comparisons import compute_changes, compute_contrasts, compute_differences
from mediastance.tasks.estimation.result import Result
from mediastance.tasks.estimation.result_files import (
    SCORES_FILE,
    deserialise_result,
    deserialise_selection,
    get_table_file,
    serialise_result,
)
from mediastance.tasks.estimation.stances import IS_CORRECTED
from mediastance.tasks.estimation.tables import compute_result
from mediastance.tasks.report.manifest import build_report_manifest
from mediastance.tasks.report.render.page import render_page
from mediastance.tasks.report.sections.outline import build_sections
from mediastance.tasks.results.export import export_table
from mediastance.tasks.results.load import load_result, load_result_for_scorer
from mediastance.tasks.scoring.resolve import restore_archived_scorer
from mediastance.tasks.scoring.score import score_pairs
from mediastance.tasks.scoring.scorers import ScorerSpec
from mediastance.tasks.separability.measure import load_separability

CHECKSUMS_FILE = "SHA256SUMS"
MANIFEST_FILE = "provenance.json"
RATIOS_FILE = "ratios.csv"


def freeze_result(workspace: Workspace, output_path: Path | None = None, with_model: bool = False) -> Path:
    output_path = output_path or workspace.root / "frozen" / f"{dt.datetime.now(dt.UTC):%Y-%m-%d-%H%M%S-%f}.zip"
    if output_path.exists():
        raise UserError(f"{output_path} already exists, and a frozen result is never replaced")
    result = load_result(workspace)
    if result.model and result.model.student:
        result = load_result_for_scorer(workspace, result.model.full_scorer, score_pairs)
    with create_temporary_directory() as directory:
        _write_files(workspace, result, directory)
        files = {
            path.relative_to(root).as_posix(): path
            for root, paths in [
                (directory, directory.rglob("*")),
                (workspace.root, _list_workspace_files(workspace, result.model, with_model)),
            ]
            for path in sorted(paths)
            if path.is_file()
        }
        with (
            write_atomically(output_path) as temporary_path,
            zipfile.ZipFile(temporary_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name, path in files.items():
                archive.write(path, name)
            archive.writestr(CHECKSUMS_FILE, "".join(f"{_hash_file(path)}  {name}\n" for name, path in files.items()))
    return output_path


def load_frozen_result(path: Path) -> Result:
    """Verify the archive's checksums, and read its tables. It needs neither the corpus nor the model."""
    try:
        with create_temporary_directory() as root, zipfile.ZipFile(path) as archive:
            archive.extractall(root)
            for line in (root / CHECKSUMS_FILE).read_text().splitlines():
                expected, name = line.split("  ", 1)
                if _hash_file(root / name) != expected:
                    raise UserError(f"{path}: {name} has changed since it was frozen")
            check_format(root)
            manifest = ReportManifest.model_validate_json(archive.read(MANIFEST_FILE))
            workspace = Workspace(root, Study.model_validate(manifest.study))
            scorer = restore_archived_scorer(workspace, manifest)
            if get_table_file("ratios") in archive.namelist():
                return deserialise_result(archive, workspace.study, scorer)
            return _restore_first_release(archive, workspace, scorer)
    except (zipfile.BadZipFile, zlib.error, EOFError, FileNotFoundError, KeyError) as error:
        raise UserError(f"{path} is not a complete frozen result: {error}") from error


def _restore_first_release(archive: zipfile.ZipFile, workspace: Workspace, scorer: ScorerSpec) -> Result:
    """Release 0.1.0 stored only its ratios. Its other tables were plain, so they follow from the scores alone."""
    workspace.labels.path.unlink()
    selection = deserialise_selection(archive, MANIFEST_FILE)
    result = compute_result(workspace, selection, scorer, pl.read_parquet(archive.read(SCORES_FILE)))
    stored = pl.read_csv(archive.read(RATIOS_FILE), infer_schema=False).drop(*STRATUM_KEY, "model")
    ratios = result.ratios.with_columns(column.cast(result.ratios.schema[column.name]) for column in stored)
    # That release corrected only entailment, and an uncorrected value must not appear in a corrected row.
    uncorrected_columns = [*OUTCOMES["contradiction"].columns, *OUTCOMES["net_stance"].columns]
    ratios = ratios.with_columns(
        pl.when(~IS_CORRECTED).then(pl.col(uncorrected_columns)),
        audit_problem=pl.when(IS_CORRECTED).then(pl.lit("")).otherwise(pl.lit("the archive has no valid audit")),
    )
    return replace(
        result,
        ratios=ratios,
        differences=compute_differences(ratios),
        changes=compute_changes(ratios),
        contrasts=compute_contrasts(ratios, []),
    )


def _write_files(workspace: Workspace, result: Result, directory: Path) -> None:
    manifest = build_report_manifest(workspace, result)
    page = render_page(
        result, build_sections(result, load_separability(workspace, result.selection)), manifest.created_at
    )
    texts = {MANIFEST_FILE: manifest.model_dump_json(indent=2), "report.html": page}
    for name, content in [*serialise_result(result), *((name, text.encode()) for name, text in texts.items())]:
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(content)
    write_table(result.ratios, directory / RATIOS_FILE)
    write_table(result.contrasts, directory / "contrasts.csv")
    export_table(workspace, "labels", directory / "labels.csv")
    workspace.labels.copy_to(directory / workspace.labels.path.name)


def _list_workspace_files(workspace: Workspace, scorer: ScorerSpec | None, with_model: bool) -> list[Path]:
    model_paths = Path(scorer.location).iterdir() if scorer and scorer.card else []
    return [
        workspace.root / FORMAT_FILE,
        workspace.root / GUIDE_FILE,
        *(path for path in model_paths if with_model or path.name in {CARD_FILE, TRAINING_LABELS_FILE, "README.md"}),
    ]


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
