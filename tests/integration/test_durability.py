"""Kills, full disks and concurrent runs, on the steps that write. benchmarks/kills.py tests whole commands."""

import multiprocessing
import multiprocessing.forkserver
import os
import resource
import shutil
import signal
import sys
import zipfile
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from mediastance.app import api
from mediastance.app.cli import is_expected
from mediastance.app.commands.status_text import format_status
from mediastance.core.errors import UserError
from mediastance.core.runtime.progress import add_progress_listener
from mediastance.core.storage.files import lock_path, remove_abandoned_files
from mediastance.core.storage.ledger import Ledger
from mediastance.core.tables.writing import write_table
from mediastance.core.workspace import Workspace
from mediastance.tasks.estimation.estimate import read_result
from mediastance.tasks.estimation.planning import draw_audit_round
from mediastance.tasks.ingestion.import_transcripts import import_transcripts
from mediastance.tasks.labelling.import_labels import import_labels
from mediastance.tasks.report.sections.outline import build_sections
from mediastance.tasks.report.write import write_report
from mediastance.tasks.results.freeze import freeze_result
from mediastance.tasks.results.status import get_status
from mediastance.tasks.sampling.rounds import draw_round, plan_round
from mediastance.tasks.scoring.resolve import require_scorer
from mediastance.tasks.training import fine_tuning
from mediastance.tasks.training.distil import distil_student
from mediastance.tasks.training.train import update_model
from tests.support.crawling import read_transcripts
from tests.support.workspaces import (
    clean_and_slice,
    create_workspace,
    edit_study,
    estimate_with_scorer,
    populate_workspace,
)

FIXTURE = Path(__file__).parents[1] / "format-1.zip"
PRELOADED_MODULES = [
    __name__,
    "mediastance.models.cascade",
    "mediastance.models.student",
    "mediastance.models.training",
    "transformers.models.roberta.modeling_roberta",
    "torch._dynamo",
]
PLAIN_COLUMNS = ["sentences", "plain_ratio", "plain_low", "plain_high"]
EXPECTED_ERROR_STATUS = 2
KILLS_PER_STEP = 3

process_context = multiprocessing.get_context("forkserver")


class Baseline(NamedTuple):
    initial_root: Path
    event_counts: list[int]
    outcome: tuple


def import_files(workspace):
    import_transcripts(workspace.corpus, [workspace.root / "transcripts.csv"])
    import_labels(workspace, workspace.root / "labels.csv")


def draw_next_round(workspace):
    with lock_path(workspace.root / "round"):
        plan = plan_round(workspace, None, None)
        if plan and plan.strategy == "audit":
            draw_audit_round(workspace, estimate_with_scorer(workspace, None), plan)
        elif plan:
            draw_round(workspace, clean_and_slice(workspace).in_periods, plan, None)


def analyse_and_freeze(workspace):
    update_model(workspace)
    result = read_result(workspace, estimate_with_scorer(workspace, require_scorer(workspace)))
    write_report(workspace, result, build_sections(result))
    freeze_result(workspace)


def distil_model(workspace):
    distil_student(workspace, clean_and_slice(workspace).keyword_sentences, require_scorer(workspace))


STEPS = import_files, draw_next_round, analyse_and_freeze, distil_model


def run_step(step, root, event_count, kill_at_event, max_file_bytes):
    """Runs in the child. An event is a rename that is about to commit a file, or a progress report."""

    def count_event(*_):
        event_count.value += 1
        if event_count.value == kill_at_event:
            os.kill(os.getpid(), signal.SIGKILL)

    # A child does not inherit the fixture that accepts weak models.
    fine_tuning.MIN_TRAINING_RECALL = 0
    sys.addaudithook(lambda name, _: name == "os.rename" and count_event())
    if max_file_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
    try:
        with add_progress_listener(lambda title: nullcontext(count_event)):
            step(Workspace.open(root))
    except Exception as error:
        if not is_expected(error):
            raise
        sys.exit(EXPECTED_ERROR_STATUS)


def start_step(step, root, kill_at_event=None, max_file_bytes=None):
    event_count = process_context.RawValue("i")
    process = process_context.Process(target=run_step, args=(step, root, event_count, kill_at_event, max_file_bytes))
    process.start()
    process.event_count = event_count
    return process


def wait_for_exit(process):
    process.join(200)
    return process.exitcode


def assert_workspace_opens(root):
    assert format_status(get_status(Workspace.open(root)))


def assert_same_values(actual, expected, columns):
    assert_frame_equal(actual.select(columns), expected.select(columns), check_dtypes=False, rel_tol=0, abs_tol=1e-9)


def read_outcome(root):
    workspace, result = Workspace.open(root), api.load(root)
    archives = list((root / "frozen").glob("*.zip"))
    assert archives and all(api.load(path).ratios.equals(result.ratios) for path in archives)
    student = require_scorer(workspace).student.weights
    return workspace.labels.read_answers().rows(), workspace.labels.read_draws().rows(), result.ratios.rows(), student


@pytest.fixture(scope="module")
def baseline(tmp_path_factory, tiny_model):
    """A workspace before any step, and the event counts and outcome of running the steps without interruption."""
    # Children are forked from a process that has done the slow imports. Another test module may have started one.
    multiprocessing.forkserver._forkserver._stop()
    process_context.set_forkserver_preload(PRELOADED_MODULES)
    source = populate_workspace(create_workspace(tmp_path_factory.mktemp("source"), tiny_model), days=5)
    initial = create_workspace(tmp_path_factory.mktemp("initial"), tiny_model)
    edit_study(initial, "[distillation]", f'[distillation]\nstudent = "{tiny_model}"')
    edit_study(initial, "[labelling]", "[labelling]\nbudget = 200")
    write_table(read_transcripts(source.corpus), initial.root / "transcripts.csv")
    write_table(source.labels.read_answers(), initial.root / "labels.csv")
    root, event_counts = shutil.copytree(initial.root, tmp_path_factory.mktemp("baseline") / "study"), []
    for step in STEPS:
        process = start_step(step, root)
        assert wait_for_exit(process) == 0
        event_counts.append(process.event_count.value)
    yield Baseline(initial.root, event_counts, read_outcome(root))
    multiprocessing.forkserver._forkserver._stop()


def test_kills_change_no_result_and_leave_no_file(baseline, tmp_path):
    root = shutil.copytree(baseline.initial_root, tmp_path / "study")
    for step, event_count in zip(STEPS, baseline.event_counts, strict=True):
        # Each run resumes after the previous one, so the kills are spread over the step.
        for _ in range(KILLS_PER_STEP):
            process = start_step(step, root, kill_at_event=event_count // (KILLS_PER_STEP + 1))
            assert wait_for_exit(process) == -signal.SIGKILL
            assert_workspace_opens(root)
        assert wait_for_exit(start_step(step, root)) == 0
    assert read_outcome(root) == baseline.outcome
    remove_abandoned_files(root)
    assert not [*root.rglob("*.tmp"), *root.rglob("*.partial")]


def test_a_full_disk_gets_a_message_and_loses_nothing(baseline, tmp_path):
    root = shutil.copytree(baseline.initial_root, tmp_path / "study")
    for step, limits in zip(STEPS, [(1000, 40_000), (1000, 60_000), (200_000,), (1000, 200_000)], strict=True):
        for max_file_bytes in limits:
            assert wait_for_exit(start_step(step, root, max_file_bytes=max_file_bytes)) == EXPECTED_ERROR_STATUS
            assert_workspace_opens(root)
        assert wait_for_exit(start_step(step, root)) == 0
    assert read_outcome(root) == baseline.outcome


def test_two_concurrent_runs_give_the_result_of_one(baseline, tmp_path):
    root = shutil.copytree(baseline.initial_root, tmp_path / "study")
    for step in STEPS:
        assert list(map(wait_for_exit, [start_step(step, root), start_step(step, root)])) == [0, 0]
    assert read_outcome(root) == baseline.outcome


def test_a_workspace_of_format_1_opens_whole(tmp_path):
    """Never regenerate the fixture: a release that cannot pass this needs a migration."""
    zipfile.ZipFile(FIXTURE).extractall(tmp_path)
    workspace = Workspace.open(tmp_path)
    assert len(workspace.corpus.read_catalog()) == 48 and len(Ledger(workspace.corpus).read_days()) == 2
    expected_answers = pl.read_parquet(tmp_path / "expected-answers.parquet")
    assert workspace.labels.read_answers().select(expected_answers.columns).equals(expected_answers)
    assert dict(workspace.labels.read_items()["state"].value_counts().rows()) == {"settled": 261, "disputed": 1}

    archive_path = tmp_path / "frozen" / "first.zip"
    archived = pl.read_csv(zipfile.ZipFile(archive_path).read("ratios.csv"))
    assert_same_values(api.load(archive_path).ratios, archived, [*PLAIN_COLUMNS, "entailment_ratio", "low", "high"])

    # A live workspace is corrected by the current estimator, so only its plain ratios are fixed.
    result, expected = api.load(tmp_path), pl.read_parquet(tmp_path / "expected-ratios.parquet")
    assert_same_values(result.ratios, expected, PLAIN_COLUMNS)
    assert set(result.ratios["estimator"]) == set(expected["estimator"]) == {"corrected"}
    assert result.ratios["entailment_ratio"].is_between(expected["low"], expected["high"]).all()
    assert result.model.student
    probabilities = result.model.load_model().score_pairs([("Police came.", workspace.study.claims[0])])
    assert probabilities.sum(1) == pytest.approx(1)


@pytest.mark.parametrize("directory", [".", "corpus"])
def test_a_newer_format_is_refused(study, directory):
    (study.root / directory / "format-version").write_text("999")
    with pytest.raises(UserError, match=r"has format 999.*upgrade"):
        Workspace.open(study.root)
