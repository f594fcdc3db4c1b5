"""A real Dask cluster, on loopback."""

import os
import signal
import sys
from contextlib import contextmanager

import polars as pl
import pytest

from mediastance.core.errors import UserError
from mediastance.core.runtime.progress import add_progress_listener
from mediastance.flows.runtime import cluster
from mediastance.tasks.scoring import score as scoring
from mediastance.tasks.scoring.score_study import score_study
from mediastance.tasks.scoring.scorers import PretrainedScorer
from tests.support.workspaces import clean_and_slice, create_workspace, edit_study, populate_workspace


def use_cluster(workspace, address):
    return edit_study(workspace, '# dask = "tcp://127.0.0.1:8786"', f'dask = "{address}"')


def test_a_cluster_that_loses_a_worker_gives_the_same_results(tmp_path, tiny_model, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(scoring, "SHARD_PAIRS", {"cpu": 32, "cuda": 32})
    local, remote = (populate_workspace(create_workspace(tmp_path / name, tiny_model)) for name in ("local", "remote"))
    model = PretrainedScorer.from_location(tiny_model)
    expected = score_study(local, clean_and_slice(local), model)

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 2, "threads_per_worker": 1}
    with distributed.LocalCluster(**options) as dask, distributed.Client(dask, set_as_default=False) as client:
        killed = {}

        @contextmanager
        def kill_one_worker(title):
            def on_progress(completed, total):
                if total / 4 < completed < total and title not in killed:
                    client.wait_for_workers(2)
                    killed[title] = min(client.run(os.getpid).values())
                    os.kill(killed[title], signal.SIGKILL)

            yield on_progress

        remote = use_cluster(remote, dask.scheduler_address)
        # Only the workers can load the model now.
        monkeypatch.setattr(PretrainedScorer, "load_model", None)
        with cluster.open_executor(remote.study) as executor, add_progress_listener(kill_one_worker):
            scored = score_study(remote, clean_and_slice(remote, executor), model, executor)
        assert list(killed) == ["Cleaning transcripts", "Scoring"]
        assert scored.select(~pl.selectors.float()).equals(expected.select(~pl.selectors.float()))
        assert (scored["entailment"] - expected["entailment"]).abs().max() < 1e-5

        monkeypatch.setattr(cluster, "get_worker_fingerprint", lambda: "older")
        with cluster.open_executor(remote.study) as executor, pytest.raises(UserError, match="another version"):
            clean_and_slice(populate_workspace(remote, days=5), executor)


def test_without_the_extra_the_error_says_what_to_install(study, monkeypatch):
    monkeypatch.setitem(sys.modules, "prefect_dask.task_runners", None)
    study = use_cluster(populate_workspace(study), "tcp://127.0.0.1:1")
    with cluster.open_executor(study.study) as executor, pytest.raises(UserError, match=r"\[dask\]"):
        clean_and_slice(study, executor)
