"""The recipients of failure notices, which must be known even when study.toml is invalid."""

import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from mediastance.core.errors import UserError
from mediastance.core.storage.files import write_text
from mediastance.core.storage.serialisation import StoredRecord, store_as
from mediastance.core.study import load_study
from mediastance.core.workspace import STUDY_FILE

RECIPIENTS_FILE = ".recipients.json"


class Recipients(StoredRecord):
    study_title: Annotated[str, store_as("title")]
    block_names: Annotated[list[str], store_as("blocks")]


def resolve_recipients(workspace_root: Path) -> Recipients:
    """Return the study's recipients, and store a copy for the runs that fail because study.toml is invalid."""
    try:
        study = load_study(workspace_root / STUDY_FILE)
    except UserError, OSError:
        return _read_recipients_of_invalid_study(workspace_root)
    recipients = Recipients(study_title=study.title, block_names=study.nightly.notify)
    # A full disk must not prevent the notice about it.
    with suppress(OSError):
        if recipients.block_names:
            write_text(workspace_root / RECIPIENTS_FILE, recipients.model_dump_json())
        else:
            (workspace_root / RECIPIENTS_FILE).unlink(missing_ok=True)
    return recipients


def _read_recipients_of_invalid_study(workspace_root: Path) -> Recipients:
    """Read `nightly.notify` if the error is in another setting, and otherwise the stored copy."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        settings = tomllib.loads((workspace_root / STUDY_FILE).read_text(encoding="utf-8-sig"))
        title = str(settings.get("title", workspace_root.name))
        return Recipients(study_title=title, block_names=settings["nightly"]["notify"])
    with suppress(OSError, ValueError):
        return Recipients.model_validate_json((workspace_root / RECIPIENTS_FILE).read_bytes())
    return Recipients(study_title=workspace_root.name, block_names=[])
