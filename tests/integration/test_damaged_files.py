import gzip
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mediastance.app.demo.mock_sites import MOCK_SITES, Entry
from mediastance.core.errors import UserError
from mediastance.core.example import load_example_study, read_example_study_text
from mediastance.core.storage.corpus import Corpus
from mediastance.core.study import load_study
from mediastance.tasks.ingestion.import_transcripts import import_transcripts
from mediastance.tasks.labelling.import_labels import read_labels
from tests.support.crawling import CAPTIONS, CNN, FOX, MSNBC, make_june_date, make_transcript

TABLE = "url,network,date,text,path,label\r\n"
TABLE += f'http://cnn.com/TRANSCRIPTS/2006/01/acd.01.html,cnn,{make_june_date(1)},"A, b.",,n\r\n'
TASKS = '[{"data": {"text": "A"}, "annotations": [{"completed_by": 1, "result": [{"value": {"choices": ["n"]}}]}]}]'
FRAGMENTS = [b"null", b"[]", b"{}", b"99", b"1e999", b"\xff\xfe", b"\x00", b"<p>", b"//[", *map(str.encode, '"<>,\n-/')]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(FRAGMENTS) | st.binary(max_size=3)), max_size=4
)


@pytest.fixture(scope="module")
def samples():
    """A valid file for each reader, by file name."""
    contents = {"in.csv": TABLE.encode(), "in.csv.gz": gzip.compress(TABLE.encode()), "tasks.json": TASKS.encode()}
    contents["in.jsonl"] = b'{"network": "cnn", "date": "2020-06-01", "text": "A", "label": "n"}\n'
    contents["study.toml"] = re.sub(rb"#.*\n", b"", read_example_study_text().encode())
    for name, feed in {"cnn": CNN, "fox": FOX, "archive": CAPTIONS, "msnbc": MSNBC}.items():
        entry = Entry(0, feed.network, "The Evening Desk", make_june_date(1), 1)
        site = MOCK_SITES[name]([make_transcript(feed, make_june_date(1))], [entry])
        contents[f"{name}.html"] = site.render_page(entry).body
    contents["msnbc.json"] = site("/wp-json/wp/v2/transcript").body
    return contents


def read_input(path):
    if path.name == "study.toml":
        return load_study(path)
    if path.suffix == ".html" or path.name == "msnbc.json":
        return import_transcripts(Corpus(path.parent / "corpus"), [path]).counts
    labels = read_labels(path, load_example_study())[1]
    return labels if path.suffix == ".json" else import_transcripts(Corpus(path.parent / "corpus"), [path]).counts


@pytest.mark.parametrize(
    "name",
    [
        "in.csv",
        "in.csv.gz",
        "in.jsonl",
        "tasks.json",
        "study.toml",
        "cnn.html",
        "fox.html",
        "archive.html",
        "msnbc.json",
    ],
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(samples, name, tmp_path):
    path = tmp_path / name
    path.write_bytes(samples[name])
    assert read_input(path)

    @given(edits)
    def fuzz(changes):
        content = samples[name]
        for fraction, length, fragment in changes:
            index = int(fraction * len(content))
            content = content[:index] + fragment + content[index + length :]
        path.write_bytes(content)
        with suppress(UserError):
            read_input(path)

    fuzz()
