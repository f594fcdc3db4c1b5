import csv
import json
import zipfile

import pytest

from mediastance.core.errors import UserError
from mediastance.core.workspace import Workspace
from mediastance.tasks.labelling.import_labels import import_labels
from mediastance.tasks.labelling.label_tables import read_label_table
from mediastance.tasks.labelling.sheets import SHEET_SUFFIXES, check_sheet_target, write_sheet
from tests.support.labels import add_drawn_items
from tests.support.workspaces import PROTECT, SAFE

BATCH = [
    ("The police pulled a café owner’s son from the flooded cellar on Monday night.", SAFE, "entailment"),
    ('=police said, "no comment"; then  left', PROTECT, "neutral"),
    ("Nobody on that street trusts the police after what they did.", SAFE, "contradiction"),
    ("Nobody on that street trusts the police after what they did!?  Really.", PROTECT, "skip"),
]


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace.create(tmp_path / "study")
    add_drawn_items(workspace, BATCH)
    return workspace


def create_sheet(workspace, name):
    write_sheet(workspace.labels.read_items(), workspace.root / name)
    return workspace.root / name


def fill_sheet(workspace, name="batch.csv"):
    rows = read_label_table(create_sheet(workspace, name)).rows
    return [row.cells | {"label": label} for row, (*_, label) in zip(rows, BATCH, strict=True)]


def import_rows(workspace, rows, labeller="", without=()):
    path = workspace.root / "returned.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [key for key in rows[0] if key not in without], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    result = import_labels(workspace, path, labeller)
    return result, [rejection.reason for rejection in result.rejected]


def read_stored(workspace, *columns):
    return workspace.labels.read_answers().select(columns or ["text", "hypothesis", "label"]).rows()


@pytest.mark.parametrize("suffix", SHEET_SUFFIXES)
def test_sheet_is_blind_and_round_trips(workspace, suffix):
    rows = fill_sheet(workspace, f"batch{suffix}")
    assert list(rows[0])[1:] == ["text", "hypothesis", "label"]
    assert [row["text"] for row in rows] == [text for text, *_ in BATCH]
    assert import_rows(workspace, rows[::-1])[1] == []
    assert read_stored(workspace) == BATCH
    assert workspace.labels.read_items()["role"].to_list() == ["audit"] * 4


def test_sheets_are_safe_to_open_in_excel(workspace):
    data = create_sheet(workspace, "batch.csv").read_bytes()
    assert data.startswith(b"\xef\xbb\xbfid,text,") and b"'=police" in data
    with zipfile.ZipFile(create_sheet(workspace, "batch.xlsx")) as book:
        page, styles = book.read("xl/worksheets/sheet1.xml"), book.read("xl/styles.xml")
    assert b"entailment,neutral,contradiction,skip" in page and b'sqref="D2:D5"' in page
    assert b"<f>" not in page and b'wrapText="1"' in styles


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"\.xlsx, \.json"):
        check_sheet_target(tmp_path / "batch.doc")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("batch.csv", b"text,label\nPolice came.,neutral\n"),
        ("batch.csv", b"id,text,hypothesis,Ann\nms-e97ea2f4280a,Police came.,Police protect us,neutral\n"),
        ("batch.csv", b"text,label,my answer\nPolice came.,,neutral\n"),
        ("batch.csv", b'text,label\n"Police came.,neutral\n'),
        ("batch.xlsx", b"an encrypted workbook"),
        ("batch.json", b"[{"),
    ],
)
def test_existing_file_is_never_overwritten(workspace, name, content):
    path = workspace.root / name
    for number in 1, 2:
        path.write_bytes(content)
        assert write_sheet(workspace.labels.read_items(), path) == path.with_stem(f"batch-filled-{number}")
    assert write_sheet(workspace.labels.read_items(), path) is None
    assert [renamed.read_bytes() for renamed in workspace.root.glob("batch-filled-*")] == [content] * 2
    assert len(read_label_table(path).rows) == len(BATCH)


def test_id_matches_a_garbled_text(workspace):
    rows = fill_sheet(workspace)
    rows[0]["text"] = rows[0]["text"].encode().decode("windows-1252")
    rows[1]["text"] = "#NAME?"
    rows[2]["text"] = rows[2]["text"].upper()
    assert import_rows(workspace, rows)[1] == []
    assert read_stored(workspace) == BATCH


@pytest.mark.parametrize("without", [["id"], ["hypothesis"], ["id", "hypothesis"]])
def test_deleted_columns(workspace, without):
    assert import_rows(workspace, fill_sheet(workspace), without=without)[1] == []
    assert read_stored(workspace) == BATCH


def test_damage_without_an_id_is_reported(workspace):
    rows = fill_sheet(workspace)
    rows[0]["text"] = rows[0]["text"].replace("é", "?")
    rows[1]["text"] = "#NAME?"
    rows[2]["label"] = "Contradiction."
    result, (rejected,) = import_rows(workspace, rows, without=["id"])
    assert result.undrawn_count == 1 and "replaced the text" in rejected
    assert BATCH[2] in read_stored(workspace)


def test_ambiguous_hypothesis_is_not_guessed(workspace):
    rows = fill_sheet(workspace)[:3]
    add_drawn_items(workspace, [(BATCH[2][0], PROTECT)], "margin")
    rows[0]["text"] = rows[0]["text"].replace("é", "e")
    _, rejected = import_rows(workspace, rows, without=["id", "hypothesis"])
    assert "nearly a sentence drawn for" in rejected[0] and "several hypotheses" in rejected[1]
    assert read_stored(workspace) == [BATCH[1]]


@pytest.mark.parametrize("column", ["id", "text", "hypothesis"])
def test_a_column_sorted_alone_is_rejected(workspace, column):
    rows = fill_sheet(workspace)
    _, rejected = import_rows(workspace, [row | {column: rows[3 - index][column]} for index, row in enumerate(rows)])
    assert len(rejected) == 4 and all("sorted without the others" in line for line in rejected)
    assert read_stored(workspace) == []


def test_another_workspaces_sheet_is_rejected(workspace, tmp_path):
    _, rejected = import_rows(Workspace.create(tmp_path / "other"), fill_sheet(workspace))
    assert len(rejected) == 4 and "not drawn in this workspace" in rejected[0]


def test_an_unrelated_id_column_is_ignored(workspace):
    import_rows(workspace, [{"id": 1, "text": "The police choir sang.", "label": "n"}])
    assert read_stored(workspace) == [("The police choir sang.", PROTECT, "neutral")]


def test_two_unsigned_sheets_of_one_name(workspace):
    rows = fill_sheet(workspace)
    import_rows(workspace, rows)
    assert import_rows(workspace, rows)[0].outcomes == {"known": 4}
    rows[0]["label"] = "neutral"
    with pytest.raises(UserError, match='--labeller "returned"'):
        import_rows(workspace, rows)
    assert read_stored(workspace) == BATCH
    assert import_rows(workspace, rows, "Bo Li")[0].outcomes == {"new": 4}
    assert import_rows(workspace, rows, " boli")[0].outcomes == {"known": 4}
    assert import_rows(workspace, rows, "returned")[0].outcomes == {"changed": 1, "known": 3}


def make_annotation(user, label=None):
    result = [{"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": [label]}}]
    return {"id": 7, "completed_by": user, "was_cancelled": not label, "result": result if label else []}


def import_tasks(workspace, tasks, labeller=""):
    path = workspace.root / "export.json"
    path.write_text(json.dumps(tasks))
    result = import_labels(workspace, path, labeller)
    return result, [rejection.reason for rejection in result.rejected]


def test_label_studio_json(workspace):
    tasks = json.loads(create_sheet(workspace, "batch.json").read_text())
    tasks[0]["annotations"] = [
        make_annotation(1, "Entailment"),
        make_annotation({"id": 2, "email": "bo@example.org"}, "neutral"),
    ]
    tasks[1]["annotations"] = [make_annotation(1)]
    tasks[2]["annotations"] = [make_annotation(1), make_annotation(1, "contradiction")]
    tasks[3]["annotations"] = []
    assert import_tasks(workspace, tasks)[1] == []
    assert read_stored(workspace, "item", "labeller", "label") == [
        (1, "Label Studio user 1", "entailment"),
        (1, "bo@example.org", "neutral"),
        (2, "Label Studio user 1", "skip"),
        (3, "Label Studio user 1", "contradiction"),
    ]


def test_label_studio_csv_export(workspace):
    data = json.loads(create_sheet(workspace, "batch.json").read_text())[0]["data"]
    assert list(data) == ["sheet_id", "text", "hypothesis"]
    import_rows(workspace, [{"annotation_id": 5, "annotator": 1, "id": 31, "label": "neutral", "lead_time": 2} | data])
    assert read_stored(workspace, "item", "labeller", "label") == [(1, "Label Studio user 1", "neutral")]


def test_label_studio_json_min_from_two_installations(workspace):
    data = json.loads(create_sheet(workspace, "batch.json").read_text())[0]["data"]
    record = data | {"id": 31, "text": "#NAME?", "annotator": 1, "annotation_id": 5}
    import_tasks(workspace, [record | {"label": "neutral"}])
    with pytest.raises(UserError, match='--labeller "Label Studio"'):
        import_tasks(workspace, [record | {"label": "entailment"}])
    import_tasks(workspace, [record | {"label": "entailment"}], "Bo")
    import_tasks(workspace, [record | {"label": "contradiction"}], "Label Studio")
    import_tasks(workspace, [record | {"label": "neutral", "annotator": user} for user in (1, 2)], "Lab")
    assert read_stored(workspace, "item", "labeller", "label") == [
        (1, "Bo", "entailment"),
        (1, "Label Studio user 1", "contradiction"),
        (1, "Lab user 1", "neutral"),
        (1, "Lab user 2", "neutral"),
    ]


@pytest.mark.parametrize("content", ["", "[1]", "3", '[{"annotations": [{}]}]', "[{"])
def test_other_json_is_refused(workspace, content):
    (workspace.root / "odd.json").write_text(content)
    with pytest.raises(UserError, match=r"odd\.json is not"):
        import_labels(workspace, workspace.root / "odd.json")
