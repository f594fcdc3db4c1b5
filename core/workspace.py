"""A study's directory. Every path in it is relative, so it can be copied or moved."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mediastance.core.defaults import DEFAULT_MODEL
from mediastance.core.errors import UserError
from mediastance.core.example import read_example_guide, read_example_study_text
from mediastance.core.storage.corpus import Corpus
from mediastance.core.storage.files import write_text
from mediastance.core.storage.labels import LabelStore
from mediastance.core.storage.models import ModelRegistry
from mediastance.core.study import Study, load_study

FORMAT_VERSION = 1
STUDY_FILE = "study.toml"
GUIDE_FILE = "guide.md"
FORMAT_FILE = "format-version"


@dataclass(frozen=True)
class Workspace:
    root: Path
    study: Study

    @classmethod
    def create(cls, directory: str | Path, model: str = DEFAULT_MODEL, corpus: Path | None = None) -> Self:
        """Create a workspace from the example study."""
        root = Path(directory)
        if (root / STUDY_FILE).exists():
            raise UserError(f"{root / STUDY_FILE} already exists; edit it, or choose another directory")
        if not model.strip():
            raise UserError("The model name is empty; give a hub name or a directory")
        model = str(Path(model).resolve()) if Path(model).is_dir() else model
        study = read_example_study_text()
        study = study.replace(f'"{DEFAULT_MODEL}"', json.dumps(model, ensure_ascii=False), 1)
        if corpus:
            corpus_root = cls.open(corpus).corpus.root if (corpus / STUDY_FILE).exists() else corpus
            if not (corpus_root / FORMAT_FILE).exists():
                raise UserError(f"{corpus} is neither a workspace nor a corpus")
            quoted_path = json.dumps(os.path.relpath(corpus_root.resolve(), root.resolve()), ensure_ascii=False)
            study = study.replace('# corpus = "corpus"', f"corpus = {quoted_path}", 1)
        if not (root / GUIDE_FILE).exists():
            write_text(root / GUIDE_FILE, read_example_guide())
        write_text(root / STUDY_FILE, study)
        return cls.open(root)

    @classmethod
    def open(cls, directory: str | Path = ".") -> Self:
        root = Path(directory).resolve()
        if not (root / STUDY_FILE).is_file():
            raise UserError(
                f"{root} has no {STUDY_FILE}; run `mediastance init DIR`, or name a workspace with --workspace"
            )
        check_format(root)
        workspace = cls(root, load_study(root / STUDY_FILE))
        corpus = workspace.corpus.root
        if not corpus.parent.is_dir() or (corpus / STUDY_FILE).exists():
            raise UserError(f"{root / STUDY_FILE}: corpus: {corpus} is not a corpus; name one such as ../other/corpus")
        # A corpus can be shared with workspaces that run another release, so it has a version of its own.
        check_format(corpus)
        return workspace

    @property
    def corpus(self) -> Corpus:
        return Corpus(self.root / Path(self.study.corpus).expanduser())

    @property
    def labels(self) -> LabelStore:
        return LabelStore(self.root / "labels.sqlite")

    @property
    def models(self) -> ModelRegistry:
        return ModelRegistry(self.root / "models")

    @property
    def scores(self) -> Path:
        return self.root / "scores"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    def locate_model(self, model: str) -> str:
        """Resolve `model` against the workspace if it names a directory there; otherwise return it as a hub name."""
        return str(self.root / model) if (self.root / model).is_dir() else model


def check_format(root: Path) -> None:
    path = root / FORMAT_FILE
    if not path.exists():
        write_text(path, f"{FORMAT_VERSION}\n")
    elif not (stored_version := path.read_text(errors="replace").strip()).isdecimal():
        raise UserError(f"{path} is damaged; write {FORMAT_VERSION} in it")
    elif stored_version != str(FORMAT_VERSION):
        raise UserError(
            f"{root} has format {stored_version}, and this release reads format {FORMAT_VERSION}; upgrade mediastance"
        )
