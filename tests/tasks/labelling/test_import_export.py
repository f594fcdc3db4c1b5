import polars as pl
import pytest

from mediastance.core.errors import UserError
from mediastance.core.storage.labels import Label
from mediastance.core.tables.writing import TABLE_SUFFIXES, write_table
from mediastance.core.workspace import Workspace
from mediastance.tasks.labelling.export import build_label_table
from mediastance.tasks.labelling.identifiers import make_sentence_id_column
from mediastance.tasks.labelling.import_labels import import_labels
from tests.support.commands import run_cli
from tests.support.labels import add_drawn_items
from tests.support.workspaces import PROTECT


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path / "study")


def import_text(workspace, content, labeller="Ann"):
    path = workspace.root / "labels.csv"
    path.write_text(content, encoding="utf-8")
    return import_labels(workspace, path, labeller)


def read_verdicts(workspace):
    return workspace.labels.read_items().select("state", "label").rows()


def test_model_labels_train_but_never_answer_an_audit(workspace):
    add_drawn_items(workspace, [("Audited.", PROTECT)])
    (workspace.root / "llm.csv").write_text("text,label\nAudited.,e\nTrained.,e\n")
    assert "'llm' are model-labelled" in run_cli("labels", "import", "llm.csv", "--model-labelled", cwd=workspace.root)
    assert read_verdicts(workspace) == [("open", None), ("settled", "entailment")]
    # The declaration persists, and also applies to an item that an audit draws later.
    import_text(workspace, "text,label\nAudited later.,e\n", " LLM")
    add_drawn_items(workspace, [("Audited later.", PROTECT)])
    import_text(workspace, "text,label\nAudited.,n\nTrained.,c\n")
    assert read_verdicts(workspace) == [("settled", "neutral"), ("settled", "contradiction"), ("open", None)]
    run_cli("labels", "import", "llm.csv", "--human-labelled", cwd=workspace.root)
    assert read_verdicts(workspace) == [("disputed", None), ("disputed", None), ("settled", "entailment")]


def test_declaration_applies_to_labels_imported_before_it(workspace):
    add_drawn_items(workspace, [("Audited.", PROTECT)])
    import_text(workspace, "text,label\nAudited.,e\n", "llm")
    import_labels(workspace, workspace.root / "labels.csv", "llm", model_labelled=True)
    assert read_verdicts(workspace) == [("open", None)]


def test_import_cannot_create_an_audit_item(workspace):
    add_drawn_items(workspace, [("Drawn.", PROTECT)])
    import_text(workspace, "text,label,split\nDrawn.,e,train\nNot drawn.,e,audit\n")
    assert workspace.labels.read_items()["role"].to_list() == ["audit", "test"]


def test_claim_column_is_the_hypothesis(workspace):
    result = import_text(workspace, "text,claim,label\nA.,police do not protect us,c\nB.,Police use violence,e\n")
    assert workspace.labels.read_items()["hypothesis"].to_list() == ["Police do not protect us", "Police use violence"]
    assert result.unknown_hypotheses == {"Police use violence": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\nA.,y\nB.,n\n", "'n' may not mean neutral"),
        ("text,label\nA.,Yes\nB.,N\n", "'n' may not mean neutral"),
        ("text,label\nA.,p\nB.,c\n", "'c' may not mean contradiction"),
        ("text,Statement,label\nA.,Police do not protect us,e\n", "column 'Statement' holds a hypothesis"),
    ],
)
def test_ambiguous_file_stores_nothing(workspace, content, message):
    with pytest.raises(UserError, match=message):
        import_text(workspace, content)
    assert workspace.labels.read_items().is_empty()


def test_spellings_of_one_sentence_share_an_item(workspace):
    import_text(workspace, "text,label\nPolice don’t help.,c\n")
    import_text(workspace, "text,label\nPolice don't help.,e\n", "Bo")
    assert read_verdicts(workspace) == [("disputed", None)]
    assert len(import_text(workspace, "text,label\nPolice came.,e\nPOLICE CAME,c\n").rejected) == 2


@pytest.fixture
def labelled(workspace):
    add_drawn_items(workspace, [(text, PROTECT) for text in ["Ruled.", "Disputed.", "Agreed.", "=Unanswered"]])
    workspace.labels.add(
        [
            Label("Ruled.", PROTECT, "neutral", "Cy", adjudication=True, note="Checked the tape"),
            Label("Ruled.", PROTECT, "entailment", "Ann", context_shown=True, flagged=True, note='=1+1, "so"\nthere'),
            Label("Ruled.", PROTECT, "neutral", "Bo"),
            Label("Disputed.", PROTECT, "entailment", "Ann"),
            Label("Disputed.", PROTECT, "neutral", "Bo"),
            Label("Agreed.", PROTECT, "skip", "Ann"),
            Label("Agreed.", PROTECT, "neutral", "Bo"),
            Label("Agreed.", PROTECT, "entailment", "llm", model_labelled=True),
            Label("=Unanswered", PROTECT, "", "Ann", flagged=True),
        ]
    )
    return workspace


def test_export_marks_overruled_answers_and_gives_the_final_label(labelled):
    table = build_label_table(labelled.labels)
    assert table.select("labeller", "label", "state", "final_label", "flagged", "context_shown").rows() == [
        ("Ann", "entailment", "overruled", "neutral", True, True),
        ("Bo", "neutral", "settled", "neutral", False, False),
        ("Cy", "neutral", "settled", "neutral", False, False),
        ("Ann", "entailment", "disputed", None, False, False),
        ("Bo", "neutral", "disputed", None, False, False),
        ("Ann", "skip", "skipped", "neutral", False, False),
        ("Bo", "neutral", "settled", "neutral", False, False),
        ("llm", "entailment", "overruled", "neutral", False, False),
        ("Ann", None, "open", None, True, False),
    ]
    assert table.select("round", "strategy", "probability").unique().rows() == [(1, "audit", 0.25)]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_export_round_trips(labelled, tmp_path, suffix):
    expected, path = build_label_table(labelled.labels), tmp_path / f"labels{suffix}"
    write_table(expected, path)
    assert import_labels(labelled, path).outcomes == {"known": 8}
    assert build_label_table(labelled.labels).equals(expected)
    other = Workspace.create(tmp_path / "other")
    assert not import_labels(other, path).rejected
    draw_columns = "role", "round", "strategy", "probability"
    assert build_label_table(other.labels).drop(draw_columns).equals(expected.drop(draw_columns))


def test_export_of_an_empty_store_has_the_same_columns(labelled, tmp_path):
    empty = build_label_table(Workspace.create(tmp_path / "other").labels)
    assert empty.schema == build_label_table(labelled.labels).schema


def test_sentence_id_is_pinned():
    texts = pl.DataFrame({"text": ["Police don’t help.", "POLICE DON'T HELP"]})
    assert texts.select(make_sentence_id_column())["sentence_id"].to_list() == ["s-44d073c8adc889d7"] * 2
