"""Write tasks for Label Studio, and read its JSON and JSON-MIN exports."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.storage.files import write_text
from mediastance.core.storage.labels import SKIP
from mediastance.core.tables.files import read_text
from mediastance.core.tables.reading import Row, Table

# The JSON-MIN and CSV exports put Label Studio's own task number in `id`.
ID_KEY = "sheet_id"


def write_tasks(sheet: pl.DataFrame, path: Path) -> None:
    # A `label` key in a task's data would replace the annotation in Label Studio's CSV export.
    tasks = [{"data": row} for row in sheet.drop("label").rename({"id": ID_KEY}).iter_rows(named=True)]
    write_text(path, json.dumps(tasks, indent=1))


def read_tasks(path: Path, aliases: Mapping[str, str]) -> Table:
    """Return a row for each annotation, numbered by its task."""
    try:
        tasks = json.loads(read_text(path))
        rows = [
            Row(number, {aliases.get(key, key): "" if cell is None else str(cell) for key, cell in record.items()})
            for number, task in enumerate([tasks] if isinstance(tasks, dict) else tasks, 1)
            for record in _iter_records(task)
        ]
    except json.JSONDecodeError as error:
        raise UserError(f"{path} is not valid JSON: {error}") from error
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is not a JSON or JSON-MIN export from Label Studio") from error
    return Table(path, {key: key for row in rows for key in row.cells}, rows)


def get_user_number(row: Row) -> str:
    """Label Studio numbers its users from 1 in every installation, so the number alone identifies nobody."""
    return row["labeller"] if "annotation_id" in row.cells and row["labeller"].isdigit() else ""


def _iter_records(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a record for each annotation of `task`, in the flat shape of JSON-MIN."""
    annotations = task.get("annotations") or []
    if not annotations:
        yield task.get("data", task)
    answered = {_get_annotator(annotation) for annotation in annotations if not annotation.get("was_cancelled")}
    for annotation in annotations:
        annotator = _get_annotator(annotation)
        if not annotation.get("was_cancelled"):
            label = ", ".join(
                choice for part in annotation["result"] for choice in part.get("value", {}).get("choices", [])
            )
        elif annotator in answered:
            continue
        else:
            label = SKIP
        yield task["data"] | {"label": label, "annotator": annotator, "annotation_id": annotation.get("id")}


def _get_annotator(annotation: dict[str, Any]) -> object:
    user = annotation.get("completed_by")
    return user.get("email") or user.get("id") if isinstance(user, dict) else user
