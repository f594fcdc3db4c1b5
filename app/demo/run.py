"""Run the whole pipeline, from crawling to the report, against mock sites on loopback."""

import datetime as dt
import json
from itertools import chain, count
from pathlib import Path

from mediastance.app.commands.analysis import print_analysis
from mediastance.app.demo.sample import NETWORKS, generate_broadcasts
from mediastance.app.demo.sites import serve_mock_sites
from mediastance.core.records import Source, get_today
from mediastance.core.storage.files import write_text
from mediastance.core.workspace import STUDY_FILE, Workspace
from mediastance.flows.runtime.session import connect_to_server
from mediastance.tasks.ingestion.crawl import RECENT_DAYS, DateRange
from mediastance.tasks.training.training_set import load_starter_labels
lazy from mediastance.flows.ingestion import backfill, nightly

DIRECTORY_NAME = "mediastance-demo"
NOTICE = (
    "This is a demo. Its transcripts, speakers and labels are invented, and the labels are model-labelled. "
    "Its numbers say nothing about any network."
)
TRAINING_LABEL_COUNT = 400
BROADCAST_INTERVAL_DAYS = 16


def run_demo(parent_directory: Path, model: str) -> None:
    """Backfill the study's periods from official transcripts, then fetch recent captions as a nightly run does."""
    workspace = Workspace.create(_find_unused_directory(parent_directory), model)
    labels = load_starter_labels(workspace.study)
    workspace.labels.add(labels[:TRAINING_LABEL_COUNT])

    study_range = DateRange(workspace.study.timeline[0].start, workspace.study.timeline[-1].end)
    recent_range = DateRange(get_today() - dt.timedelta(days=RECENT_DAYS), get_today())
    sentences = labels[TRAINING_LABEL_COUNT:]
    transcripts = [
        *generate_broadcasts(sentences, study_range.list_days()[::BROADCAST_INTERVAL_DAYS], "official"),
        *generate_broadcasts(sentences, recent_range.list_days(), "captions"),
    ]
    study_path = workspace.root / STUDY_FILE
    template = study_path.read_text(encoding="utf-8")

    with serve_mock_sites(transcripts) as sites, connect_to_server(workspace.root):
        write_text(study_path, _render_study(template, workspace.study.title, sites.mirrors, "official"))
        backfill(*study_range, workspace=str(workspace.root))
        write_text(study_path, _render_study(template, workspace.study.title, sites.mirrors, "captions"))
        print_analysis(nightly(str(workspace.root)))


def _find_unused_directory(parent_directory: Path) -> Path:
    names = chain([DIRECTORY_NAME], (f"{DIRECTORY_NAME}-{number}" for number in count(2)))
    return next(parent_directory / name for name in names if not (parent_directory / name).exists())


def _render_study(template: str, title: str, mirrors: dict[str, str], source: Source) -> str:
    """Return the study file `template` with the demo's settings."""
    mirror_table = ", ".join(f'{name} = "{url}"' for name, url in mirrors.items())
    settings_by_section = {
        "selection": f"networks = {json.dumps(NETWORKS)}",
        "training": "starter_labels = false",
        "crawl": f'sources = ["{source}"]\ndelay = 0\nmirrors = {{ {mirror_table} }}',
    }
    text = template.replace(f'title = "{title}"', f'title = "{title} (demo)"\nnotice = {json.dumps(NOTICE)}')
    for section, settings in settings_by_section.items():
        text = text.replace(f"\n[{section}]\n", f"\n[{section}]\n{settings}\n")
    return text
