import polars as pl
import pytest

from mediastance.core.errors import UserError
from mediastance.tasks.scoring.import_scores import import_scores
from mediastance.tasks.scoring.resolve import ScorerRequest, resolve_scorer
from mediastance.tasks.scoring.score import make_pairs, score_pairs
from tests.support.workspaces import PROTECT, SAFE

PAIRS = make_pairs(pl.DataFrame({"text": ["Police came.", "It's the police!"]}), [PROTECT])


def import_text(workspace, text, name="llm"):
    (workspace.root / "in.csv").write_text(text, encoding="utf-8")
    import_scores(workspace, workspace.root / "in.csv", name)
    return resolve_scorer(workspace, ScorerRequest(name=name))


def test_predictions_match_despite_case_and_quotes_and_a_corrected_file_wins(study):
    first = import_text(study, "text,label\nPOLICE came,Neutral\nIt’s the police!,entailment\n")
    assert score_pairs(PAIRS, first, study.scores)["label"].to_list() == ["neutral", "entailment"]
    assert first.select_claims([PROTECT, SAFE]) == [PROTECT]
    second = import_text(study, "text,label,entailment,neutral,contradiction\nPolice came.,contradiction,0,0.5,0.5\n")
    assert score_pairs(PAIRS, second, study.scores)["label"].to_list() == ["contradiction", "entailment"]
    assert second.weights != first.weights


def test_a_missing_prediction_gives_no_ratio(study):
    with pytest.raises(UserError, match="no prediction for 1 pairs"):
        score_pairs(PAIRS, import_text(study, "text,label\nPolice came.,neutral\n"), study.scores)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,,yes,,,", "not one of"),
        ("A,,,,,", "no label"),
        ("A,,,90,5,5", "sum to 1"),
        ("A,,,nan,0.5,0.5", "sum to 1"),
        ("A,,neutral,0.9,0.1,0", "highest probability"),
        ("A,Judges are fair,neutral,,,", "no hypothesis"),
        ("A,,neutral,,,\na.,,entailment,,,", "earlier row"),
    ],
)
def test_a_bad_row_imports_nothing(study, rows, message):
    with pytest.raises(UserError, match=message):
        import_text(study, f"text,hypothesis,label,entailment,neutral,contradiction\nB,,neutral,,,\n{rows}\n")
    with pytest.raises(UserError, match="no scorer"):
        resolve_scorer(study, ScorerRequest(name="llm"))


@pytest.mark.parametrize("name", ["../x", "general", ""])
def test_a_name_cannot_be_a_path_or_a_models(study, name):
    with pytest.raises(UserError, match="name"):
        import_text(study, "text,label\nA,neutral\n", name)
