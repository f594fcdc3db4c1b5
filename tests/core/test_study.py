import shutil

import pytest

from mediastance.core.errors import UserError
from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.clean import clean_corpus
from tests.support.workspaces import clean_and_slice, edit_study, populate_workspace

CONTRAST = '[[contrasts]]\nname = "a"\ntreated = ["fox"]\ncontrol = ["{}"]\nbefore = "floyd"\nafter = "{}"\n[selection]'


def test_two_studies_share_a_corpus_and_can_move_together(study, tmp_path):
    clean_corpus(populate_workspace(study).corpus)
    Workspace.create(tmp_path / "other", corpus=study.root)
    for name in "study", "other":
        shutil.move(tmp_path / name, tmp_path / "moved" / name)
    other = edit_study(Workspace.open(tmp_path / "moved" / "other"), '["police"]', '["good evening"]')
    assert clean_corpus(other.corpus) == 0
    assert len(clean_and_slice(other).keyword_sentences) == 48
    with pytest.raises(UserError, match="neither"):
        Workspace.create(tmp_path / "third", corpus=tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("end = 2020-05-24", "end = 2020-05-25", "'pre-floyd' and 'floyd' overlap.*start 'floyd' after"),
        ("end = 2020-12-31", 'end = "31/12/2020"', "periods #2 end: write the date as YYYY-MM-DD"),
        ("keywords =", "keyword =", "unknown key 'keyword'; did you mean 'keywords'"),
        ("[nightly]", '[nightly]\ncorpus = "x"', "nightly: unknown key 'corpus'; move it up"),
        ("keywords =", "budget = 400\nkeywords =", r"move it under \[labelling\]"),
        ('["police"]', '"police"', "keywords: it must be a list"),
        ('["police"]', '["polic*"]', "list each form"),
        ('# corpus = "corpus"', 'corpus = "../lost/corpus"', "is not a corpus"),
        ('same_as = "Police protect us"', 'same_as = "Other"', "same_as"),
        ("[selection]", CONTRAST.format("cnn", "flyod"), "names period 'flyod'; use one of pre-floyd, floyd"),
        ("[selection]", CONTRAST.format("Fox", "trial"), "lists 'fox' twice"),
        ("[selection]", CONTRAST.format("cnn", "pre-floyd"), "before must precede"),
        ('title = "Policing"', "title = “Policing”", "line 2.*straight quotes"),
    ],
)
def test_a_mistake_in_the_study_file_is_reported_with_its_key_and_a_fix(study, old, new, message):
    with pytest.raises(UserError, match=message):
        edit_study(study, old, new)
