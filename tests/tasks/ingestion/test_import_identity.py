"""Which stored transcript an imported one replaces, and how `remove` undoes it."""

import datetime as dt

import pytest

from mediastance.core.errors import UserError
from mediastance.core.records import Transcript
from mediastance.core.storage.corpus import Corpus
from mediastance.tasks.ingestion.remove_transcripts import RemovalFilter, remove_transcripts, restore_transcripts
from tests.support.commands import run_cli
from tests.support.importing import import_file, make_csv, read_stored

DATE, NEXT_DATE, LATER_DATE = dt.date(2020, 6, 3), dt.date(2020, 6, 4), dt.date(2020, 9, 3)
SEGMENT_URL = "https://transcripts.cnn.com/show/acd/date/2020-06-03/segment/01"
SHOW_URL = "https://transcripts.cnn.com/show/acd"


def make_text(first_route, count=20):
    return " ".join(f"The police closed route {first_route + index} today." for index in range(count))


def make_row(text, date=DATE, url="", show="", network="cnn"):
    return [network, date, url, show, text]


def import_rows(corpus, name, *rows, **options):
    result = import_file(corpus, make_csv("network,date,url,show,text", *rows), name, **options)
    assert result.rejected == []
    return result.counts


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (make_row("Police came.", url=SHOW_URL), make_row("Police left.", LATER_DATE, SHOW_URL)),
        (make_row(make_text(0), url=SHOW_URL), make_row(make_text(100), url=SHOW_URL)),
        (make_row("Police came.", url="NA"), make_row("Police left.", url="NA")),
        (make_row("Police came.", url="http://a.test/#/1"), make_row("Police left.", url="http://a.test/#/2")),
        (make_row("The police closed pier 1."), make_row("The police closed pier 2.")),
        (make_row(make_text(0)), make_row(make_text(0, 18) + " A wholly new part follows, which nobody has heard.")),
        (make_row(make_text(0)), make_row(make_text(0), NEXT_DATE)),
        (make_row(make_text(0), show="Amanpour"), make_row(make_text(0), show="New Day")),
        (make_row(make_text(0)), make_row(make_text(0), network="fox")),
    ],
)
@pytest.mark.parametrize("in_one_file", [False, True])
def test_different_broadcast_never_replaces_another(corpus, first, second, in_one_file):
    files = {"both.csv": [first, second]} if in_one_file else {"first.csv": [first], "second.csv": [second]}
    for outcome in "new", "known":
        for name, rows in files.items():
            assert import_rows(corpus, name, *rows) == {outcome: len(rows)}
    assert read_stored(corpus, "text") == sorted([first[-1], second[-1]])
    assert len(corpus.read_catalog()) == 2


@pytest.mark.parametrize("url", [SEGMENT_URL, SHOW_URL])
def test_excerpt_does_not_replace_the_whole_but_the_whole_replaces_an_excerpt(corpus, url):
    whole = make_text(0, 100)
    import_rows(corpus, "first.csv", make_row(make_text(0, 3), url=url))
    assert import_rows(corpus, "second.csv", make_row(whole, url=url)) == {"revised": 1}
    assert import_rows(corpus, "third.csv", make_row(whole[:200], url=url)) == {"excerpt": 1}
    assert read_stored(corpus, "text") == [whole]


@pytest.mark.parametrize("url", ["", "http://a.test/{}"])
@pytest.mark.parametrize("fault", ["po1ice", "po lice", "poliÃ§e"])
def test_corrected_text_wins_and_removing_its_import_restores_the_faulty_one(corpus, fault, url):
    texts = sorted(make_text(100 * index) for index in range(20))
    faulty = [text.replace("police", fault, 4) for text in texts]
    for name, versions, outcome in ("faulty.csv", faulty, "new"), ("mended.csv", texts, "revised"):
        rows = [make_row(text, url=url.format(index)) for index, text in enumerate(versions)]
        assert import_rows(corpus, name, *rows) == {outcome: 20}
    assert read_stored(corpus, "text") == texts
    removal = remove_transcripts(corpus, RemovalFilter("2"))
    assert read_stored(corpus, "text") == faulty
    restore_transcripts(corpus, removal.change.number)
    assert read_stored(corpus, "text") == texts


def test_corrected_date_or_network_moves_a_transcript(corpus):
    unchanged = make_row(make_text(100))
    import_rows(corpus, "first.csv", make_row(make_text(0)), unchanged)
    assert import_rows(corpus, "second.csv", make_row(make_text(0), NEXT_DATE), unchanged) == {"revised": 1, "known": 1}
    assert import_rows(corpus, "second.csv", make_row(make_text(0), NEXT_DATE), unchanged, network="fox") == {
        "revised": 2
    }
    assert read_stored(corpus, "network", "date") == [("fox", DATE), ("fox", NEXT_DATE)]
    assert [partition.network for partition in corpus.list_partitions()] == ["fox"]


def test_late_rerun_among_new_transcripts_keeps_the_first_airing(corpus):
    import_rows(corpus, "june.csv", make_row(make_text(0)))
    assert import_rows(corpus, "later.csv", *(make_row(make_text(route), LATER_DATE) for route in (0, 100))) == {
        "new": 2
    }


SRT = "1\n00:00:01,000 --> 00:00:02,000\nPOLICE CAME.\n"


@pytest.mark.parametrize(
    ("stored", "content"),
    [
        ([{"url": "NA"}], make_csv("network,date,url,text", ["cnn", DATE, "NA", "Police came."])),
        ([{"network": "cnn-com"}], make_csv("network,date,text", ["CNN.com", DATE, "Police came."])),
        ([{"show": "NEW DAY"}], make_csv("network,date,show,text", ["cnn", DATE, "NEW DAY", "Police came."])),
        ([{"text": SRT}], make_csv("network,date,text", ["cnn", DATE, SRT])),
        ([{"text": SRT, "url": SHOW_URL}], make_csv("network,date,url,text", ["cnn", DATE, SHOW_URL, SRT])),
        ([{"text": "<p>Hi.</p>"}], make_csv("network,date,text", ["cnn", DATE, "<p>Hi.</p>"])),
        ([{"text": ">> a. >> b."}], make_csv("network,date,text", ["cnn", DATE, ">> a. >> b."])),
        (
            [{"text": "Hello."}, {"text": "Hi."}],
            make_csv("network,date,speaker,text", ["cnn", DATE, "Lee", "Hello."], ["cnn", DATE, "Toll", "Hi."]),
        ),
    ],
)
def test_reimport_replaces_what_a_corpus_without_history_holds_unparsed(corpus, stored, content):
    transcript = Transcript(network="cnn", date=DATE, text="Police came.")
    corpus.add(
        transcript.model_copy(update=fields | {"text": fields.get("text", transcript.text).strip()})
        for fields in stored
    )
    assert import_file(corpus, content).counts == {"revised": 1}
    assert import_file(corpus, content).counts == {"known": 1}
    assert read_stored(corpus, "network") == ["cnn"]


def test_removing_an_import_keeps_what_a_crawl_or_another_import_supplied(corpus, tmp_path):
    corpus.add([Transcript(network="cnn", date=DATE, text="Crawled.")])
    import_rows(corpus, "first.csv", *map(make_row, ["Crawled.", "Shared.", "Mistaken."]))
    import_rows(corpus, "second.csv", make_row("Shared."))
    remove_transcripts(corpus, RemovalFilter(str(tmp_path / "first.csv")))
    assert read_stored(corpus, "text") == ["Crawled.", "Shared."]
    remove_transcripts(corpus, RemovalFilter("2"))
    assert read_stored(corpus, "text") == ["Crawled."]
    with pytest.raises(UserError, match="no import 2"):
        remove_transcripts(corpus, RemovalFilter("2"))


def test_removal_skips_the_version_of_an_import_that_was_removed(corpus):
    for index, text in enumerate(["First.", "Second.", "Third."]):
        import_rows(corpus, f"{index}.csv", make_row(text, url=SEGMENT_URL))
    remove_transcripts(corpus, RemovalFilter("2"))
    assert read_stored(corpus, "text") == ["Third."]
    remove_transcripts(corpus, RemovalFilter("3"))
    assert read_stored(corpus, "text") == ["First."]


def test_text_that_a_crawl_revised_can_be_restored(corpus):
    for text in "First.", "Second.":
        corpus.add([Transcript(network="cnn", date=DATE, text=text, url=SEGMENT_URL)])
    restore_transcripts(corpus, 1)
    assert read_stored(corpus, "text") == ["First."]


def test_commands_preview_import_remove_and_restore(tmp_path):
    run_cli("init", tmp_path)
    corpus = Corpus(tmp_path / "corpus")
    rows = [make_row("One."), make_row("Two.", LATER_DATE), make_row("Three.", LATER_DATE, network="Fox News")]
    (tmp_path / "in.csv").write_text(make_csv("network,date,url,show,text", *rows))
    output = run_cli("import", "in.csv", "--dry-run", cwd=tmp_path)
    assert "3 new" in output and "Three." in output
    assert (read_stored(corpus, "text"), corpus.history.list_changes()) == ([], [])
    assert "remove --import 1" in run_cli("import", "in.csv", cwd=tmp_path)
    assert "Say what to remove" in run_cli("remove", cwd=tmp_path, fails=True)
    assert "Removed: 3" in run_cli("remove", "--import", "in.csv", "--dry-run", cwd=tmp_path)
    assert "--restore 2" in run_cli("remove", "--network", "CNN", "--start", LATER_DATE, cwd=tmp_path)
    run_cli("remove", "--id", read_stored(corpus, "text", "transcript")[0][1], cwd=tmp_path)
    assert read_stored(corpus, "text") == ["Three."]
    run_cli("remove", "--restore", 2, cwd=tmp_path)
    assert read_stored(corpus, "text") == ["Three.", "Two."]
    assert "undone" in run_cli("remove", "--list", cwd=tmp_path)
