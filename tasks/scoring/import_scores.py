"""Import another tool's predictions as a scorer."""

import math
from pathlib import Path

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.records import STANCES
from mediastance.core.schemas import SCORE_SCHEMA
from mediastance.core.storage.imported_scores import ImportedScoreStore
from mediastance.core.tables.reading import Row, read_table
from mediastance.core.text import make_text_key, normalise_whitespace
from mediastance.core.workspace import Workspace
from mediastance.tasks.scoring.scorers import GENERAL_NAME

# Probabilities that were rounded to two decimals need not sum to exactly 1.
SUM_TOLERANCE = 0.02
# A rounded tie between two probabilities is broken towards the row's label by this much.
TIE_BREAK = 1e-6


def import_scores(workspace: Workspace, path: Path, name: str) -> int:
    """Store every row or none, since a partial scorer gives no ratio. Return the number of distinct pairs."""
    if name == GENERAL_NAME or workspace.models.find_card(name):
        raise UserError(f"'{name}' is the name of a model; choose another --name")
    store, study = ImportedScoreStore.open(workspace.root, name), workspace.study
    table = read_table(path, ["text"], {"premise": "text", "sentence": "text", "claim": "hypothesis"})
    rows: dict[tuple[str, str], tuple[str, str, list[float]]] = {}
    for row in table.rows:
        try:
            text, hypothesis = normalise_whitespace(row["text"]), normalise_whitespace(row["hypothesis"])
            if not make_text_key(text):
                raise ValueError("the text is empty")
            if not hypothesis and len(study.canonical_claims) > 1:
                raise ValueError("the hypothesis is empty, and the study has several")
            hypothesis, scores = study.normalise_hypothesis(hypothesis), _parse_scores(row)
            if hypothesis not in study.claims:
                raise ValueError(f"the study has no hypothesis '{hypothesis}'")
            _, _, first = rows.setdefault((make_text_key(text), hypothesis), (text, hypothesis, scores))
            if first.index(max(first)) != scores.index(max(scores)):
                raise ValueError("an earlier row gives the same sentence and hypothesis another label")
        except ValueError as error:
            table.reject(row, str(error))
    table.require_all()
    if not rows:
        raise UserError(f"{path} has no rows")
    store.add(pl.DataFrame([(*pair, *scores) for *pair, scores in rows.values()], SCORE_SCHEMA, orient="row"))
    return len(rows)


def _parse_scores(row: Row) -> list[float]:
    label = row["label"].strip().rstrip(".").lower()
    if label and label not in STANCES:
        raise ValueError(f"the label '{row['label']}' is not one of {', '.join(STANCES)}")
    if not any(row[stance] for stance in STANCES):
        if not label:
            raise ValueError(f"there is no label, and no probabilities under {', '.join(STANCES)}")
        return [float(stance == label) for stance in STANCES]
    try:
        scores = [float(row[stance].replace(",", ".")) for stance in STANCES]
    except ValueError:
        raise ValueError(f"each of {', '.join(STANCES)} must be a number from 0 to 1") from None
    if not (min(scores) >= 0 and math.isclose(sum(scores), 1, abs_tol=SUM_TOLERANCE)):
        raise ValueError(f"the probabilities {scores} must be from 0 to 1, and sum to 1")
    if label:
        index = list(map(str, STANCES)).index(label)
        if scores[index] < max(scores):
            raise ValueError(f"the label '{label}' is not the one with the highest probability")
        scores[index] += TIE_BREAK
    return [score / sum(scores) for score in scores]
