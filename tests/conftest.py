import inspect
import os
import shutil
import tarfile
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

import pytest
from hypothesis import settings

from mediastance.core.storage.digests import compute_digest
from mediastance.core.storage.files import PartialDirectory, lock_path
from mediastance.tasks.training import fine_tuning
from tests.support.prefect_server import connect_to_api, share_server
from tests.support.tiny_model import create_tiny_model
from tests.support.workspaces import create_workspace

# Tests run side by side, and torch's threads would spin while they wait for each other.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

DATA = Path(os.environ.get("MEDIASTANCE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


def pytest_configure(config):
    # This runs before any test module imports Prefect, and before xdist starts workers, which inherit the environment.
    stack = ExitStack()
    config.add_cleanup(stack.close)
    stack.enter_context(share_server())


@pytest.fixture(scope="session")
def prefect_api():
    """An HTTP client for the Prefect server that all tests share."""
    with connect_to_api(os.environ["PREFECT_API_URL"], os.environ["PREFECT_API_AUTH_STRING"]) as api:
        yield api


@pytest.fixture(scope="session")
def shared():
    if not DATA.is_dir():
        pytest.skip("the real data is not here; set MEDIASTANCE_DATA")
    return DATA


@pytest.fixture(scope="session")
def real_corpus(shared, tmp_path_factory):
    directory = tmp_path_factory.mktemp("real")
    with tarfile.open(shared / "transcripts.tar.xz") as archive:
        archive.extractall(directory, filter="data")
    return directory / "transcripts" / "index.csv"


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, pytestconfig):
    """The small model's label order on a RoBERTa so narrow that it trains in a second.

    It is kept in pytest's cache, so that it is built once for all workers, and most tests never import torch.
    """
    source = Path(inspect.getfile(create_tiny_model)).read_text()
    cache = getattr(pytestconfig, "cache", None)
    parent = cache.mkdir("tiny-model") if cache else tmp_path_factory.mktemp("cache")
    directory = parent / compute_digest(source, version("torch"), version("transformers"))
    with lock_path(directory):
        if not directory.exists():
            partial = PartialDirectory.create(directory)
            create_tiny_model(partial.path)
            partial.publish()
    return str(shutil.copytree(directory, tmp_path_factory.mktemp("tiny"), dirs_exist_ok=True))


@pytest.fixture(scope="session", autouse=True)
def accept_weak_models():
    """The tiny model often finds no entailment. One test restores the check that rejects such a model."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fine_tuning, "MIN_TRAINING_RECALL", 0)
        yield


@pytest.fixture
def study(tmp_path, tiny_model):
    """A workspace with the policing study, the tiny model and no starter labels."""
    return create_workspace(tmp_path / "study", tiny_model)
