"""Workspaces and frozen archives that release 0.1.0 wrote must open whole, with nothing trained or scored again.

Never regenerate the fixtures: a release that cannot pass these tests needs a migration. The tests use only the
command line and `mediastance.app.api`, so that they survive any refactoring. New columns and new files are allowed.

- audited: a model tuned on starter and own labels, its student, an audit, disputes, a crawl ledger with a failed day
  and a frozen archive.
- starter: the default study, with a hub model tuned on the starter labels alone. The hub model is not available.
"""

import hashlib
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mediastance.app import api
from tests.support.commands import run_cli

# Training, distilling, scoring and crawling write to these directories. New cleaning rules may clean the text again,
# but must give the same sentences.
STORED_DIRECTORIES = "models", "scores", "corpus/transcripts", "corpus/ledger", "frozen"


@dataclass(frozen=True)
class Fixture:
    root: Path
    expected_directory: Path
    original_files: dict[str, tuple[int, str]]

    def read_expected(self, name):
        # The `thin` caution now also counts empty months at the ends of a period.
        return pl.read_parquet(self.expected_directory / f"{name}.parquet").drop("thin", strict=False)

    def run_cli(self, *arguments):
        return run_cli(*arguments, cwd=self.root)

    def export_table(self, name):
        path = self.root.parent / f"{name}.parquet"
        self.run_cli("export", name, "--out", path)
        return pl.read_parquet(path)


def unpack_fixture(name, directory):
    with zipfile.ZipFile(Path(__file__).with_name(f"format-1-{name}.zip")) as archive:
        archive.extractall(directory)
    return Fixture(directory / "workspace", directory / "expected", fingerprint_files(directory / "workspace"))


def fingerprint_files(root):
    """The modification time and SHA-256 of each data file, by relative path."""
    return {
        str(path.relative_to(root)): (path.stat().st_mtime_ns, hashlib.sha256(path.read_bytes()).hexdigest())
        for directory in STORED_DIRECTORIES
        for path in (root / directory).rglob("*")
        if path.suffix in {".parquet", ".safetensors", ".zip"}
    }


def assert_nothing_recomputed(fixture):
    assert fingerprint_files(fixture.root) == fixture.original_files


def assert_same_rows(actual, expected):
    """Compare the columns of `expected`, in any row order, to within 1e-9."""
    keys = [name for name, dtype in expected.schema.items() if not dtype.is_float()]
    actual, expected = (frame.select(expected.columns).sort(keys) for frame in (actual, expected))
    assert_frame_equal(actual, expected, check_dtypes=False, rel_tol=0, abs_tol=1e-9)


@pytest.fixture
def audited(tmp_path):
    return unpack_fixture("audited", tmp_path)


def assert_same_audited_ratios(actual, expected):
    """The estimator has changed since release 0.1.0, so its corrected ratios need only agree within their intervals."""
    estimates = ["entailment_ratio", "low", "high", "audit_labels"]
    assert_same_rows(actual, expected.drop(estimates))
    rows = actual.join(expected, on=["source", "network", "period", "hypothesis"], suffix="_old")
    assert set(rows["estimator"]) == {"corrected"}
    assert (rows["audit_labels"] >= rows["audit_labels_old"]).all()
    assert rows["entailment_ratio"].is_between(rows["low_old"], rows["high_old"]).all()
    assert rows["entailment_ratio_old"].is_between(rows["low"], rows["high"]).all()


def test_workspace_without_an_audit_gives_the_same_result(tmp_path):
    fixture = unpack_fixture("starter", tmp_path)
    result = api.load(fixture.root)
    for table in "ratios", "differences", "changes":
        assert_same_rows(getattr(result, table), fixture.read_expected(table))
    assert_nothing_recomputed(fixture)


def test_audited_workspace_gives_the_same_plain_ratios_and_stays_corrected(audited):
    assert_same_audited_ratios(api.load(audited.root).ratios, audited.read_expected("ratios"))
    assert_nothing_recomputed(audited)


@pytest.mark.parametrize("table", ["scores", "sentences"])
def test_export_gives_the_same_rows(audited, table):
    assert_same_rows(audited.export_table(table), audited.read_expected(table))
    assert_nothing_recomputed(audited)


def test_export_gives_the_same_labels(audited):
    actual, expected = audited.export_table("labels"), audited.read_expected("labels")
    # Release 0.1.0 gave every answer on a settled sentence the state "settled"; that is now a `final_label`.
    state = pl.when(pl.col("final_label").is_not_null()).then(pl.lit("settled")).otherwise("state")
    assert_same_rows(actual.with_columns(state=state), expected)
    assert_nothing_recomputed(audited)


def test_fixture_has_disputes_adjudications_and_an_audit(audited):
    labels = audited.read_expected("labels")
    assert set(labels["state"]) == {"settled", "disputed", "skipped"}
    assert set(labels["role"]) == {"train", "validation", "test", "audit"}
    assert labels["labeller"].n_unique() == 3
    assert labels["adjudication"].any()


def test_status_reports_the_model_student_and_failed_day(audited):
    names = json.loads((audited.expected_directory / "names.json").read_text())
    # Without sources to crawl, no feed can be stale, so the exit status does not depend on today's date.
    study_path = audited.root / "study.toml"
    study_path.write_text(study_path.read_text().replace('\nsources = ["official"]', "\nsources = []"))
    output = " ".join(audited.run_cli("status").split())
    assert names["model"] in output
    assert names["student"] in output
    assert audited.read_expected("ledger")["state"].to_list().count("failed") == 1
    assert "Gaps: 1 day" in output
    assert "Audit: valid" in output


def test_frozen_archive_gives_the_same_ratios(audited, tmp_path):
    archive = (audited.root / "frozen" / "first.zip").rename(tmp_path / "first.zip")
    assert_same_rows(api.load(archive).ratios, audited.read_expected("frozen-first-ratios"))


def test_analyse_reuses_the_model_student_scores_and_sentences(audited):
    audited.run_cli("analyse")
    assert_nothing_recomputed(audited)
    assert_same_audited_ratios(api.load(audited.root).ratios, audited.read_expected("ratios"))


def test_stored_model_and_student_give_the_stored_scores(audited, tmp_path):
    """The tolerance allows for int8 and bf16 kernels, which differ between processors."""
    expected = audited.read_expected("scores").unique(["text", "hypothesis"], maintain_order=True).head(200)
    expected.select("text", "hypothesis").write_parquet(tmp_path / "pairs.parquet")
    (audited.root / "scores").rename(tmp_path / "stored-scores")
    audited.run_cli("score", tmp_path / "pairs.parquet", "--out", tmp_path / "scored.parquet")
    actual = pl.read_parquet(tmp_path / "scored.parquet")
    assert (actual["entailment"] - expected["entailment"]).abs().mean() < 0.02
