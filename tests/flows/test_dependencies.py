"""The dependencies between each flow's tasks, as the UI reads them from the API."""

import polars as pl
import pytest

from mediastance.core.tables.writing import write_table
from mediastance.tasks.training.train import update_model
from mediastance.tasks.training.training_set import load_starter_labels
from tests.support.commands import run_cli
from tests.support.prefect_server import find_latest_run, read_dependencies
from tests.support.workspaces import create_workspace, edit_study, populate_workspace

SELECTION = {"clean transcripts": set(), "select keyword sentences": {"clean transcripts"}}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, tiny_model):
    workspace = populate_workspace(create_workspace(tmp_path_factory.mktemp("graph"), tiny_model), days=7)
    edit_study(workspace, "[distillation]", f'[distillation]\nstudent = "{tiny_model}"')
    edit_study(workspace, "[separability]", f'[separability]\nencoder = "{tiny_model}"\nepochs = 1')
    labels = load_starter_labels(workspace.study)[300:340]
    rows = pl.DataFrame([{"text": row.text, "hypothesis": row.hypothesis, "label": row.label} for row in labels])
    write_table(rows, workspace.root / "test.csv")
    write_table(rows.rename({"text": "premise"}), workspace.root / "pairs.csv")
    update_model(workspace)
    return workspace


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            "train",
            {
                "collect training labels": set(),
                "fine tune on labels": {"collect training labels"},
                "publish models": {"fine tune on labels"},
            },
        ),
        (
            "analyse",
            SELECTION
            | {
                "fine tune model": set(),
                "distil if worthwhile": {"fine tune model", "select keyword sentences"},
                "choose scorer": {"fine tune model", "distil if worthwhile"},
                "score sentences": {"select keyword sentences", "choose scorer"},
                "estimate ratios": {"select keyword sentences", "choose scorer", "score sentences"},
                "render report": {"estimate ratios"},
                "publish artifacts": {"render report"},
            },
        ),
        ("evaluate test.csv", {"score labelled rows": set(), "publish evaluation": {"score labelled rows"}}),
        (
            "distil",
            SELECTION
            | {
                "fine tune model": set(),
                "train student": {"fine tune model", "select keyword sentences"},
                "publish student": {"train student"},
            },
        ),
        (
            "labels next --strategy margin --size 6",
            SELECTION
            | {
                "fine tune model": set(),
                "draw training batch": {"fine tune model", "select keyword sentences"},
                "publish rounds": {"draw training batch"},
            },
        ),
        (
            "labels next --strategy audit --size 48",
            SELECTION
            | {
                "choose audited scorer": set(),
                "score sentences": {"select keyword sentences", "choose audited scorer"},
                "estimate ratios": {"select keyword sentences", "choose audited scorer", "score sentences"},
                "draw audit sample": {"estimate ratios"},
                "publish rounds": {"draw audit sample"},
            },
        ),
        (
            "separability --shuffle",
            SELECTION
            | {
                "train network classifiers": {"select keyword sentences"},
                "publish accuracies": {"train network classifiers"},
            },
        ),
        (
            "train-snli --out snli --base {model} --data pairs.csv --epochs 1",
            {"load snli pairs": set(), "train encoder": {"load snli pairs"}, "publish snli model": {"train encoder"}},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_flow_records_its_dependencies_and_its_tables_fit(workspace, tiny_model, prefect_api, command, expected):
    output = run_cli(*command.format(model=tiny_model).split(), cwd=workspace.root)
    assert read_dependencies(prefect_api, find_latest_run(prefect_api, workspace), len(expected)) == expected
    assert all(len(line) <= 80 for line in output.splitlines() if "---" in line or command == "analyse")
