"""Put drawn items into a label store."""

import datetime as dt

import polars as pl

from mediastance.core.records import Transcript
from mediastance.core.schemas import PAIR_KEY
from mediastance.core.storage.labels import DRAW_COLUMNS
from mediastance.tasks.cleaning.clean import clean_corpus


def add_drawn_items(workspace, pairs, strategy="audit", transcript="t1"):
    """Record a batch, as `labels next` does."""
    rows = [
        (text, hypothesis, strategy, "official", "zed-tv", "floyd", transcript, position, 0.25)
        for position, (text, hypothesis, *_) in enumerate(pairs)
    ]
    draws = pl.DataFrame(rows, schema=[*PAIR_KEY, *DRAW_COLUMNS], orient="row")
    workspace.labels.add_round(strategy, draws, scheduled=False)


def add_item_with_context(workspace, hypothesis):
    """Draw one sentence of a cleaned transcript whose other sentences name the network, the show and the speakers."""
    text = (
        "DANA QUILL, HOST: The harbour was quiet today. Welcome to Quayside on Zed TV. What happened, Oscar Toll?\n"
        "OSCAR TOLL, GUEST: Thank you, Dana. The police pulled him out. It took a toll on them.\n"
        "QUILL: Fox News has not covered it."
    )
    workspace.corpus.add([Transcript(network="zed-tv", date=dt.date(2020, 6, 1), show="Quayside", text=text)])
    clean_corpus(workspace.corpus)
    transcript = workspace.corpus.read_catalog()["transcript"].item()
    add_drawn_items(workspace, [("The police pulled him out.", hypothesis)], transcript=transcript)
