from mediastance.tasks.estimation.estimate import read_result
from mediastance.tasks.report.sections.outline import build_cautions
from tests.support.audits import create_known_study
from tests.support.workspaces import edit_study, estimate_with_scorer

SELECTION = """[selection]
networks = ["abc", "fox"]
shows = ["Show 1", "Show 9"]
exclude_shows = ["Show 0", "Shwo 0", "Amanpour"]"""


def test_a_keyword_network_or_show_that_matches_nothing_is_named(tmp_path):
    workspace = edit_study(create_known_study(tmp_path, ["fox"]), '["vaccine"]', '["vaccine", "vacine"]')
    workspace = edit_study(workspace, "[selection]", SELECTION)
    cautions = build_cautions(read_result(workspace, estimate_with_scorer(workspace, None)))
    text = " ".join(caution.text for caution in cautions)
    assert "mentions “vacine”." in text and "selects “abc”, “Show 9”," in text and "excludes “Shwo 0”, but" in text
