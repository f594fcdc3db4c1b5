"""Each kind of stored file, truncated and emptied, is either rebuilt or reported in one line that names it."""

import datetime as dt
import zipfile
from pathlib import Path

import polars as pl
import pytest

from mediastance.core.records import STANCES, Transcript
from mediastance.core.storage.damage import DamagedFileError
from mediastance.core.storage.imported_scores import ImportedScoreStore
from mediastance.core.storage.ledger import Ledger
from mediastance.core.storage.report_manifest import read_report_manifest
from mediastance.core.storage.scores import ScoreStore
from mediastance.core.storage.students import StudentRegistry
from mediastance.core.workspace import Workspace
from tests.support.workspaces import clean_and_slice

pytestmark = pytest.mark.parametrize("kept_share", [0.5, 0])
SCORES = pl.DataFrame({"text": "A", "hypothesis": "B"} | dict.fromkeys(STANCES, 0.3))


def truncate_file(root, pattern, kept_share):
    path = min(root.glob(pattern))
    content = path.read_bytes()
    path.write_bytes(content[: int(kept_share * len(content))])
    return path


@pytest.mark.parametrize(
    "directory", ["corpus/sentences", "corpus/hashes", "corpus/repeats", "corpus/adverts", "mentions"]
)
def test_derived_file_is_rebuilt(tmp_path, directory, kept_share):
    workspace = Workspace.create(tmp_path)
    text = " ".join(f"the police closed the harbour pier number {index}." for index in range(5))
    date = dt.date(2020, 6, 1)
    workspace.corpus.add(
        Transcript(network="cnn", date=date, text=text + end, source="captions") for end in ("", " ok.")
    )
    expected = clean_and_slice(workspace).keyword_sentences
    truncate_file(tmp_path / directory, "**/*.parquet", kept_share)
    assert len(expected) == 5
    assert clean_and_slice(workspace).keyword_sentences.equals(expected)


def test_pairs_of_a_damaged_score_shard_are_unscored(tmp_path, kept_share):
    store = ScoreStore(tmp_path)
    store.add(SCORES)
    truncate_file(tmp_path, "*.parquet", kept_share)
    store.add(SCORES.with_columns(text=pl.lit("C")))
    pairs = pl.DataFrame({"text": ["A", "C"], "hypothesis": "B"})
    assert store.attach_scores(pairs)["label"].is_null().to_list() == [True, False]


def read_student_card(workspace):
    directory = min(workspace.root.glob("models/*/*/**/card.json"), key=lambda path: path.stat().st_size).parent
    return StudentRegistry(directory.parent).find_card(directory.name)


READERS = {
    "corpus/transcripts/**/*.parquet": lambda workspace: workspace.corpus.read_catalog(),
    "corpus/ledger/days/**/*.parquet": lambda workspace: Ledger(workspace.corpus).read_days(),
    "models/state.json": lambda workspace: workspace.models.read_state(),
    "models/*/card.json": lambda workspace: workspace.models.list_cards(),
    "models/*/labels.parquet": lambda workspace: list(
        map(workspace.models.read_training_labels, workspace.models.list_cards())
    ),
    "models/*/*/**/card.json": read_student_card,
    "reports/provenance.json": lambda workspace: read_report_manifest(workspace.reports),
    "imported-scores/*/*.parquet": lambda workspace: ImportedScoreStore.open(workspace.root, "other").read_scores(),
}


@pytest.mark.parametrize("pattern", READERS)
def test_other_file_is_reported_with_a_remedy(tmp_path, pattern, kept_share):
    with zipfile.ZipFile(Path(__file__).parents[1] / "releases" / "format-1-audited.zip") as archive:
        archive.extractall(tmp_path)
    workspace = Workspace.open(tmp_path / "workspace")
    ImportedScoreStore.open(workspace.root, "other").add(SCORES)
    path = truncate_file(workspace.root, pattern, kept_share)
    with pytest.raises(DamagedFileError) as error:
        READERS[pattern](workspace)
    assert str(error.value).startswith(f"{path} is damaged; ")
