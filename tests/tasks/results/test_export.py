import datetime as dt
import shutil

import polars as pl
import pytest

from mediastance.app import api
from mediastance.core.storage.labels import Label
from mediastance.core.workspace import Workspace
from mediastance.tasks.report.blocks import Table
from mediastance.tasks.report.sections.outline import build_sections
from mediastance.tasks.results.freeze import freeze_result
from mediastance.tasks.results.load import find_current_estimate
from tests.support.audits import (
    CLAIM,
    add_broadcasts,
    analyse_known_study,
    answer_open_items,
    create_known_study,
    open_scorer,
)
from tests.support.commands import run_cli
from tests.support.workspaces import draw_audit, edit_study


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    workspace = create_known_study(tmp_path_factory.mktemp("exports"), ["cnn", "fox"])
    draw_audit(workspace, 120, open_scorer(workspace))
    answer_open_items(workspace)
    analyse_known_study(workspace)
    return workspace.root


@pytest.fixture
def workspace(template, tmp_path):
    return Workspace.open(shutil.copytree(template, tmp_path / "study"))


@pytest.mark.parametrize(
    ("table", "row_count", "columns"),
    [
        ("ratios", 4, "contradiction_ratio,contradiction_low,contradiction_high,net_stance,net_low,net_high"),
        ("differences", 2, "other,difference,simultaneous_low,net_difference,min_cell_labels"),
        ("changes", 2, "before,relative,contradiction_difference"),
        ("contrasts", 3, "contrast,outcome,estimate,low,high"),
        ("validation", 9, "class,precision,recall,f1"),
        ("design", 1200, "sentence_id,cluster,inclusion_probability,audit_label"),
        ("scores", 1200, "sentence_id,trained_on,model"),
        ("sentences", 1200, "sentence_id,text"),
    ],
)
def test_a_table_is_exported(template, tmp_path, table, row_count, columns):
    run_cli("export", table, "--out", tmp_path / "table.csv", cwd=template)
    rows = pl.read_csv(tmp_path / "table.csv")
    assert len(rows) == row_count and all(rows[column].count() for column in columns.split(","))


def test_nothing_stale_is_exported(workspace):
    assert find_current_estimate(workspace, open_scorer(workspace))
    text = workspace.labels.read_items().filter(label="neutral")["text"][0]
    before = api.load(workspace.root).ratios["entailment_ratio"].sum()
    workspace.labels.add([Label(text, CLAIM, "entailment", "ann")])
    assert find_current_estimate(workspace, open_scorer(workspace)) is None
    assert api.load(workspace.root).ratios["entailment_ratio"].sum() > before

    scores_path = next(workspace.root.glob("imported-scores/hard/*.parquet"))
    old_scores = scores_path.read_bytes()
    add_broadcasts(workspace, [dt.date(2021, 5, 1)])
    scores_path.write_bytes(old_scores)
    with pytest.raises(api.UserError, match="30 pairs have no score"):
        api.load(workspace.root)


def test_a_truncated_estimate_is_computed_again(workspace):
    expected = api.load(workspace.root).ratios
    for path in workspace.root.glob("estimates/*.zip"):
        path.write_bytes(path.read_bytes()[:1000])
    assert api.load(workspace.root).ratios.equals(expected)


def test_a_frozen_audit_keeps_its_validation_and_methods(workspace):
    pairs = workspace.labels.read_items().select("text", "hypothesis", "label").head(50).rows()
    workspace.labels.add(Label(*pair, "bob") for pair in pairs)
    result, path = api.load(workspace.root), freeze_result(workspace)
    edit_study(workspace, '["vaccine"]', '["booster"]')
    frozen = api.load(path)
    assert frozen.contrasts.equals(result.contrasts) and frozen.validation.equals(result.validation)
    sections = {section.key: section.blocks for section in build_sections(frozen)}
    for phrase in "120 labels from 2 labellers", "kappa is 1.00 on 50", "precision, recall and F1 were 1.00":
        assert phrase in sections["methods"][0]
    metrics = next(block for block in sections["validation"] if isinstance(block, Table))
    assert metrics.rows["network"].unique(maintain_order=True).to_list() == ["all", "cnn", "fox"]
