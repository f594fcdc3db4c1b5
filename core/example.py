"""The example study that ships with the package: the template for new workspaces, and its reference data."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from mediastance.core.study import Study, load_study


def read_example_study_text() -> str:
    return (_find_directory() / "study.toml").read_text(encoding="utf-8")


def load_example_study() -> Study:
    return load_study(_find_directory() / "study.toml")


def read_example_guide() -> str:
    return (_find_directory() / "guide.md").read_text(encoding="utf-8")


def read_paper_figures() -> dict[str, Any]:
    """Return the published figures that a replication of the example study is compared with."""
    return tomllib.loads((_find_directory() / "paper.toml").read_text(encoding="utf-8"))


def get_starter_labels_path() -> Path:
    return _find_directory() / "starter_labels.csv"


@cache
def _find_directory() -> Path:
    """The example is the one subdirectory of this package that has a study file, whatever its topic."""
    [study_path] = Path(__file__).parent.glob("*/study.toml")
    return study_path.parent
