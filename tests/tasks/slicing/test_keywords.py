import datetime as dt

from mediastance.core.records import Transcript
from mediastance.tasks.slicing.keywords import count_keyword_forms
from tests.support.workspaces import clean_and_slice

DAY = dt.date(2020, 6, 30)


def test_the_preview_counts_each_form_for_each_network(study):
    texts = {
        "fox": "Migrants came. The migrants met immigrants and migrants. Immigration law is old. It rains.",
        "msnbc": "Immigrants came. An anti-immigrant bill on immigration. A border wall.",
    }
    study.corpus.add(Transcript(network=network, date=DAY, text=text) for network, text in texts.items())
    assert count_keyword_forms(study, ["Immigration", "border wall", "asylum"]).select(
        "word", "fox", "msnbc"
    ).rows() == [
        ("immigration", 1, 1),
        ("border wall", 0, 1),
        ("asylum", 0, 0),
        ("(any keyword)", 1, 2),
        ("(all sentences)", 4, 3),
        ("immigrants", 1, 1),
        ("migrants", 2, 0),
        ("immigrant", 0, 1),
    ]


def test_articles_in_lower_case_and_garbled_by_a_scraper(study):
    text = "the march was quiet. â€œpolice stood by,â€\ufffd a witness said. the police left at noon."
    study.corpus.add([Transcript(network="The Daily Invention", date=DAY, text=text)])
    assert clean_and_slice(study).keyword_sentences["text"].to_list() == [
        '"police stood by," a witness said.',
        "the police left at noon.",
    ]
