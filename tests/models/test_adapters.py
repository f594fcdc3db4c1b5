import shutil
from dataclasses import replace

import numpy as np
import pytest

from mediastance.models import ModelError
from mediastance.models.checkpoint import load_checkpoint
from mediastance.models.config import RECIPES
from mediastance.models.hub import ADAPTER_FILE
from mediastance.models.training import fine_tune
from tests.models.samples import EXAMPLES, compute_stock_scores

CONFIG = replace(RECIPES["default"], epochs=1, adapter_learning_rate=3e-3, neutral_bias=0.5)


def test_an_adapter_restores_each_round_of_training_without_its_parent(tiny_model, tmp_path):
    location, previous = tiny_model, compute_stock_scores(load_checkpoint(tiny_model))
    for name in "first", "second":
        checkpoint = load_checkpoint(location)
        fine_tune(checkpoint, EXAMPLES, CONFIG)
        checkpoint.save_adapter(tmp_path / name)
        if location != tiny_model:
            shutil.rmtree(location)
        location, expected = str(tmp_path / name), compute_stock_scores(checkpoint)
        np.testing.assert_allclose(compute_stock_scores(load_checkpoint(location)), expected, atol=1e-5)
        assert abs(expected - previous).max() > 0.01
        previous = expected


def test_a_changed_base_or_a_damaged_adapter_is_refused(tiny_model, tmp_path):
    shutil.copytree(tiny_model, tmp_path / "base")
    checkpoint = load_checkpoint(str(tmp_path / "base"))
    fine_tune(checkpoint, EXAMPLES, CONFIG)
    checkpoint.save_adapter(tmp_path / "adapter")
    checkpoint.save(tmp_path / "base")
    with pytest.raises(ModelError, match="files have changed"):
        load_checkpoint(str(tmp_path / "adapter"))
    path = tmp_path / "adapter" / ADAPTER_FILE
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ModelError, match="damaged"):
        load_checkpoint(str(tmp_path / "adapter"))
