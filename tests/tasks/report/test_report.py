import datetime as dt
import zipfile

import polars as pl
import pytest

from mediastance.app import api
from mediastance.core.records import Transcript
from mediastance.tasks.estimation.tables import compute_result
from mediastance.tasks.report import evidence
from mediastance.tasks.report.render.markdown import render_markdown
from mediastance.tasks.report.sections.outline import build_sections
from mediastance.tasks.report.write import write_report
from mediastance.tasks.results.freeze import freeze_result
from tests.support.browser import open_browser_page
from tests.support.workspaces import create_workspace, edit_study, populate_workspace, run_analysis

MARKUP = "Police </script><img src=x onerror=document.title=1> said <b>so</b>."
SHOW = "![x](http://127.0.0.1:9/x) <i>Desk</i> | $1"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, tiny_model):
    workspace = edit_study(
        populate_workspace(create_workspace(tmp_path_factory.mktemp("report"), tiny_model)),
        "Policing",
        "<u>Policing</u>",
    )
    days = {"https://news.test/a": dt.date(2019, 6, 1), "javascript:alert(1)": dt.date(2019, 6, 2)}
    workspace.corpus.add(
        Transcript(network="cnn", date=day, text=f"AL DAY, HOST: {MARKUP}", show=SHOW, url=url)
        for url, day in days.items()
    )
    return workspace


@pytest.fixture(scope="module")
def result(workspace):
    return run_analysis(workspace)


def test_the_report_opens_offline_and_a_click_shows_the_sentences(workspace, result):
    # The tiny model may find no entailment, which would leave no bar to click.
    label = pl.when(pl.col("position") % 3 == 0).then(pl.lit("entailment")).otherwise(pl.lit("neutral"))
    result = compute_result(workspace, result.selection, result.model, result.scored.with_columns(label=label))
    path = write_report(workspace, result, build_sections(result))
    with open_browser_page(offline=True) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert page.locator(".chart .main-svg").count() >= page.locator(".chart").count() == 9
        assert "unvalidated" in page.inner_text(".caution")
        page.locator("#mentions .barlayer .point path").first.click(force=True)
        assert page.locator("#evidence li").count() == 26
        items = page.locator("#evidence li", has_text=MARKUP)
        assert "2019-06-01" in items.first.inner_text() and "AL DAY" in items.first.inner_text()
        assert [link.get_attribute("href") for link in items.locator("a").all()] == ["https://news.test/a"]

        page.keyboard.press("Escape")
        bars = result.ratios.filter(hypothesis=result.hypotheses[0]).with_row_index()
        cell = bars.sort("plain_ratio").row(-1, named=True)
        page.locator("#entailment-chart .barlayer .point path").nth(cell["index"]).click(force=True)
        assert page.locator("#evidence li").count() == round(cell["plain_ratio"] * cell["sentences"]) > 0
        assert (page.title(), page.locator("img").count(), requests) == ("<u>Policing</u>", 0, [path.as_uri()])


def test_a_large_study_shows_some_sentences_of_every_point(result, monkeypatch):
    monkeypatch.setattr(evidence, "MAX_BYTES", 20_000)
    actual = evidence.collect_evidence(result)
    assert len(actual["sentences"]) < 60
    assert len({(transcript["network"], transcript["period"]) for transcript in actual["transcripts"]}) == 12


def test_artifacts_hold_the_chart_and_no_live_markup(result):
    from markdown_it import MarkdownIt

    pages = {
        section.key: MarkdownIt().enable("table").render(render_markdown(section.blocks))
        for section in build_sections(result)
    }
    assert pages["entailment-chart"].count('<img src="data:image/png;base64,') == 2
    assert "&lt;i&gt;Desk&lt;/i&gt; | $1" in pages["breakdowns"]
    assert "<img" not in pages["breakdowns"]


def test_python_gives_the_same_numbers(workspace, result):
    loaded = api.load(workspace.root)
    assert loaded.ratios.equals(result.ratios)
    bars = api.figures(loaded)["entailment-chart"][0].data[0]
    assert (
        list(bars.y)
        == loaded.ratios.filter(network="cnn", hypothesis=loaded.hypotheses[0])["entailment_ratio"].to_list()
    )


def test_a_frozen_result_outlasts_later_crawls(study, tmp_path):
    ratios = run_analysis(populate_workspace(study)).ratios
    path = freeze_result(study)
    assert not run_analysis(populate_workspace(study, days=5)).ratios.equals(ratios)
    assert api.load(path).ratios.equals(ratios)
    with pytest.raises(api.UserError, match="never replaced"):
        freeze_result(study, path)

    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(tmp_path / "edited.zip", "w") as edited:
        for name in archive.namelist():
            edited.writestr(name, b"0.9" if name == "ratios.csv" else archive.read(name))
    with pytest.raises(api.UserError, match="has changed"):
        api.load(tmp_path / "edited.zip")
