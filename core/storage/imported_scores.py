"""Another tool's predictions. Unlike a model's scores they cannot be recomputed, so they are kept outside scores/."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self, override

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.records import STANCES
from mediastance.core.schemas import PAIR_KEY, SCORE_SCHEMA
from mediastance.core.storage.damage import read_stored_file
from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.files import lock_path, write_atomically
from mediastance.core.storage.scores import ScoreStore, join_scores
from mediastance.core.text import make_text_key, make_text_key_column

DIRECTORY_NAME = "imported-scores"
SCORES_FILE = "scores.parquet"
TEXT_KEYS = {f"{column}_key": make_text_key_column(column) for column in PAIR_KEY}
"""Another tool may change case, spacing or quotation marks, so pairs are matched by these."""


@dataclass(frozen=True)
class ImportedScoreStore(ScoreStore):
    @classmethod
    def open(cls, workspace_root: Path, name: str) -> Self:
        if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,59}", name):
            raise UserError(f"The name '{name}' must be at most 60 lower-case letters, digits, dots and dashes")
        return cls(workspace_root / DIRECTORY_NAME / name)

    @staticmethod
    def list_names(workspace_root: Path) -> list[str]:
        return sorted(path.parent.name for path in (workspace_root / DIRECTORY_NAME).glob(f"*/{SCORES_FILE}"))

    def read_scores(self) -> pl.DataFrame:
        path = self.directory / SCORES_FILE
        remedy = "delete it and run `mediastance scores import` again"
        return read_stored_file(path, pl.read_parquet, remedy) if path.exists() else SCORE_SCHEMA.to_frame()

    def compute_fingerprint(self) -> str:
        return compute_digest(self.read_scores().rows())

    def select_claims(self, claims: list[str]) -> list[str]:
        imported = set(map(make_text_key, self.read_scores()["hypothesis"].unique()))
        return [claim for claim in claims if make_text_key(claim) in imported]

    @override
    def add(self, scores: pl.DataFrame) -> None:
        """A later prediction for a pair replaces an earlier one, so that a corrected file wins."""
        with lock_path(self.directory / SCORES_FILE), write_atomically(self.directory / SCORES_FILE) as temporary_path:
            rows = pl.concat([self.read_scores(), scores.select(SCORE_SCHEMA.names()).cast(SCORE_SCHEMA)])
            rows.filter(pl.struct(*TEXT_KEYS.values()).is_last_distinct()).sort(PAIR_KEY).write_parquet(temporary_path)

    @override
    def attach_scores(self, pairs: pl.DataFrame) -> pl.DataFrame:
        scores = self.read_scores().select(*STANCES, **TEXT_KEYS)
        return join_scores(pairs, pairs.select(*PAIR_KEY, **TEXT_KEYS).join(scores, on=list(TEXT_KEYS)))
