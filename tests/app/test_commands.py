"""The commands as a user runs them."""

import datetime as dt
import subprocess
import sys

import polars as pl
import pytest

from mediastance.app.demo.sample import generate_broadcasts
from mediastance.core.records import get_today
from mediastance.core.storage.ledger import Feed, Ledger
from mediastance.tasks.training.training_set import load_starter_labels
from tests.support.commands import COMMAND, run_cli
from tests.support.prefect_server import get_unshared_environment
from tests.support.workspaces import populate_workspace

SLOW_MODULES = {"prefect", "torch", "transformers", "scrapy"}


def list_imported_modules(*arguments, cwd):
    command = [sys.executable, "-X", "importtime", "-m", "mediastance.app", *arguments]
    log = subprocess.run(
        command, cwd=cwd, env=get_unshared_environment(), capture_output=True, text=True, check=True
    ).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_short_commands_import_no_slow_module(study):
    assert not list_imported_modules("--help", cwd=study.root) & {*SLOW_MODULES, "polars", "pydantic"}
    assert not list_imported_modules("status", cwd=populate_workspace(study).root) & SLOW_MODULES
    assert not list_imported_modules("export", "sentences", "--all", "--out", "all.csv", cwd=study.root) & SLOW_MODULES
    assert len(pl.read_csv(study.root / "all.csv").filter(pl.col("text") == "Good evening.")) == 48


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["status", "--workspace", "nowhere"], "has no study.toml"),
        (["init", "."], "already exists"),
        (["import", "lost.csv"], "is not a file"),
        (["labels", "import", "study.toml"], "no column named"),
        (["export", "ratios", "--out", "ratios.csv"], "mediastance analyse"),
        (["export", "labels", "--out", "labels.doc"], "ends in .csv"),
    ],
)
def test_a_mistake_gets_one_line(study, arguments, message):
    [line] = run_cli(*arguments, cwd=study.root, fails=True).splitlines()
    assert message in line


def test_without_a_model_there_are_counts_and_ratios_need_zero_shot(study):
    root = populate_workspace(study, labels=0).root
    output = run_cli("analyse", cwd=root)
    assert output.startswith("Keyword mentions") and "mediastance labels next" in output and "Scoring" not in output
    run_cli("--workspace", root, "analyse", "--zero-shot")
    run_cli("export", "ratios", "--out", "ratios.parquet", cwd=root)
    assert pl.read_parquet(root / "ratios.parquet")["model"].str.ends_with("not fine-tuned").all()


def test_status_fails_when_the_data_has_gone_stale(study):
    last_month = get_today() - dt.timedelta(30)
    study.corpus.add(generate_broadcasts(load_starter_labels(study.study), [last_month], "captions"))
    assert "Stale" not in run_cli("status", cwd=study.root)
    Ledger(study.corpus).record_days(Feed("captions", "fox"), [(last_month, "provisional", "")], last_month)
    assert "Stale: fox captions" in run_cli("status", cwd=study.root, fails=True)


def test_a_batch_goes_out_as_a_blind_sheet_and_comes_back_as_the_audit(study):
    root = populate_workspace(study, labels=0).root
    assert "by audit sampling" in run_cli("labels", "next", "--size", 24, "--out", "batch.csv", cwd=root)
    sheet = pl.read_csv(root / "batch.csv")
    assert (sheet.columns, sheet["label"].count()) == (["id", "text", "hypothesis", "label"], 0)
    sheet.with_columns(label=pl.lit("neutral")).write_csv(root / "batch.csv")
    run_cli("labels", "import", "batch.csv", "--labeller", "Ann", cwd=root)
    run_cli("export", "labels", "--out", "labels.parquet", cwd=root)
    labels = pl.read_parquet(root / "labels.parquet")
    assert len(labels) == len(sheet)
    assert labels.select("labeller", "role").unique().rows() == [("Ann", "audit")]
    assert labels["probability"].fill_null(0).is_between(0, 1, closed="right").all()


def test_the_demo_crawls_trains_and_reports_and_a_second_analysis_does_nothing(tmp_path, tiny_model):
    """This is the one test in which a command starts its own server."""
    command = [*COMMAND, "demo", "--model", tiny_model]
    process = subprocess.run(command, cwd=tmp_path, env=get_unshared_environment(), capture_output=True, text=True)
    assert process.returncode == 0 and "Traceback" not in process.stderr, process.stderr
    assert "This is a demo" in process.stdout and max(map(len, process.stdout.splitlines())) <= 80
    root = tmp_path / "mediastance-demo"
    report = (root / "reports" / "report.html").read_text()
    assert "are invented" in report and 'id="recent-trend"' in report and "This is a clip" not in report

    assert not list_imported_modules("analyse", cwd=root) & SLOW_MODULES
    run_cli("export", "ratios", "--out", "ratios.csv", cwd=root)
    ratios = pl.read_csv(root / "ratios.csv")
    assert len(ratios) == 24
    assert ratios.select(pl.col("entailment_ratio").is_between("low", "high")).to_series().all()
    assert 0.1 < ratios["entailment_ratio"].mean() < 0.4
    assert "Audit: unvalidated" in run_cli("status", cwd=root)


def test_rejected_rows_are_counted_and_listed(study):
    rows = [*[",2020-01-01,Words."] * 20, "cnn,2020-01-01,Fine.", ",2020-01-01,Words."]
    (study.root / "in.csv").write_text("\n".join(["network,date,text", *rows]))
    output = run_cli("import", "in.csv", cwd=study.root, fails=True)
    assert all(part in output for part in ("1 new", "rows 2 to 21: it names no", "row 23:", "21 rejected"))
