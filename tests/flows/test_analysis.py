"""What an analysis prints and publishes, and which scorer it uses."""

from mediastance.app import api
from mediastance.app.demo.sample import generate_broadcasts
from mediastance.app.demo.sites import serve_mock_sites
from mediastance.core.records import get_today
from mediastance.core.storage.report_manifest import read_report_manifest
from mediastance.flows.outcome import find_unchanged_analysis
from mediastance.flows.runtime.artifacts import NO_RATIOS_NOTICE, WITHDRAWN_NOTICE
from mediastance.tasks.scoring.resolve import ScorerRequest
from mediastance.tasks.training.training_set import load_starter_labels
from tests.support.commands import run_cli
from tests.support.prefect_server import find_latest_run, read_artifacts
from tests.support.workspaces import PROTECT, edit_study, populate_workspace


def test_the_output_leads_with_the_ratios_and_fits_80_columns(study):
    lines = run_cli("analyse", "--zero-shot", cwd=populate_workspace(study, labels=0).root).splitlines()
    assert max(map(len, lines)) <= 80
    assert lines[0].startswith(f"“{PROTECT}”, in official transcripts")
    assert "do not publish" in " ".join(lines) and "Report: reports/report.html" in lines
    cells = api.load(study.root).ratios.filter(hypothesis=PROTECT, period="floyd").sort("network")
    expected = [
        f"{ratio:.3f} ({low:.3f}–{high:.3f})*" for ratio, low, high in cells["entailment_ratio", "low", "high"].rows()
    ]
    assert next(line for line in lines if line.startswith("floyd")).split() == ["floyd", *" ".join(expected).split()]


def test_a_run_without_ratios_replaces_every_artifact_that_had_them(study, prefect_api):
    def publish(*options):
        run_cli("analyse", *options, cwd=study.root)
        return read_artifacts(prefect_api, find_latest_run(prefect_api, study))

    populate_workspace(study, labels=0)
    before, after = publish("--zero-shot"), publish()
    assert "Fox News" in before["entailment-ratios"]["data"]
    assert after["entailment-ratios"]["data"] == "[]" and NO_RATIOS_NOTICE in after["entailment-ratios"]["description"]
    assert set(before) <= set(after)
    assert after["entailment-chart"]["description"] == after["comparisons"]["description"] == WITHDRAWN_NOTICE


def test_nightly_keeps_the_reported_scorer_after_another_model_becomes_current(study, prefect_api):
    run_cli("analyse", cwd=populate_workspace(study).root)
    reported_card = study.models.find_current()
    run_cli("labels", "next", "--strategy", "margin", "--size", 6, cwd=populate_workspace(study, labels=160).root)
    [new_card] = [card for card in study.models.list_cards() if card != reported_card]
    run_cli("models", "--use", new_card.name, cwd=study.root)

    broadcasts = list(generate_broadcasts(load_starter_labels(study.study)[200:], [get_today()], "captions"))
    with serve_mock_sites(broadcasts) as sites:
        mirrors = ", ".join(f'{name} = "{url}"' for name, url in sites.mirrors.items())
        edit_study(study, "[crawl]", f'[crawl]\nsources = ["captions"]\ndelay = 0\nmirrors = {{ {mirrors} }}')
        edit_study(study, "[selection]", '[selection]\nnetworks = ["fox"]')
        run_cli("nightly", cwd=study.root)
    assert read_report_manifest(study.reports).card == reported_card
    artifacts = read_artifacts(prefect_api, find_latest_run(prefect_api, study))
    assert "data:image/png" in artifacts["recent-trend"]["description"]

    run_cli("analyse", cwd=study.root)
    assert read_report_manifest(study.reports).card == new_card


def test_the_last_analysis_is_reused_only_while_nothing_has_changed(study, monkeypatch):
    (study.root / ".prefect").mkdir()
    monkeypatch.setenv("PREFECT_HOME", str(study.root / ".prefect"))
    run_cli("analyse", cwd=populate_workspace(study).root)
    assert find_unchanged_analysis(study, ScorerRequest()).result.ratios.equals(api.load(study.root).ratios)
    assert not find_unchanged_analysis(study, ScorerRequest(zero_shot=True))

    marker = study.root / ".prefect" / "published"
    moved_marker = marker.rename(study.root / "moved")
    assert not find_unchanged_analysis(study, ScorerRequest())
    moved_marker.rename(marker)
    assert not find_unchanged_analysis(populate_workspace(study, labels=0, days=5), ScorerRequest())
