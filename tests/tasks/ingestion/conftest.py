import pytest

from mediastance.core.storage.corpus import Corpus
from tests.support.forked_spiders import forked_spiders  # noqa: F401


@pytest.fixture
def corpus(tmp_path):
    return Corpus(tmp_path / "corpus")
