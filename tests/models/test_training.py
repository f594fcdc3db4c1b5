from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from mediastance.models import optimiser
from mediastance.models.checkpoint import load_checkpoint
from mediastance.models.config import RECIPES
from mediastance.models.fast.linear import LoraLinear
from mediastance.models.fast.packed import PackedEncoder
from mediastance.models.scorer import Scorer
from mediastance.models.training import fine_tune
from tests.models.samples import EXAMPLES, FP32, PAIRS, compute_stock_logits


def test_adapters_have_the_gradients_of_the_model_that_they_merge_into(tiny_model):
    checkpoint = load_checkpoint(tiny_model)
    network = PackedEncoder(checkpoint.model, FP32, partial(LoraLinear, device=FP32, rank=4)).eval()
    for name, weight in network.named_parameters():
        if name.endswith(".up"):
            weight.data = (0.1 * torch.randn_like(weight)).half().float()
        elif name.endswith(".down"):
            weight.data = weight.data.half().float()
    packed = network(checkpoint.encode_pairs(PAIRS))
    packed.square().sum().backward()
    network.merge_into(checkpoint)
    merged = compute_stock_logits(checkpoint)
    merged.square().sum().backward()
    torch.testing.assert_close(packed, merged, atol=1e-4, rtol=1e-4)
    for adapter, sources in zip(network.layers[0].linears, network.layers[0].source_groups, strict=True):
        whole = torch.cat([source.weight.grad for source in sources])
        torch.testing.assert_close(adapter.up.grad, whole @ adapter.down.T, atol=1e-3, rtol=1e-3)
        torch.testing.assert_close(adapter.down.grad, adapter.up.T @ whole, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", RECIPES)
def test_training_learns_and_an_interrupted_run_ends_like_an_uninterrupted_one(name, tiny_model, tmp_path, monkeypatch):
    config = replace(RECIPES[name], epochs=12, adapter_learning_rate=3e-3, full_learning_rate=5e-3)
    pairs = [(example.premise, "It is so") for example in EXAMPLES]
    whole = load_checkpoint(tiny_model)
    fine_tune(whole, EXAMPLES, config)
    expected = Scorer(whole).score_pairs(pairs)
    assert (expected.argmax(1) == [0, 1, 2] * 16).mean() > 0.9

    def interrupt(done, total):
        if done == 25:
            raise KeyboardInterrupt

    monkeypatch.setattr(optimiser, "SAVE_INTERVAL_SECONDS", -1)
    monkeypatch.setattr(optimiser, "SAVE_INTERVAL_FACTOR", 0)
    with pytest.raises(KeyboardInterrupt):
        fine_tune(load_checkpoint(tiny_model), EXAMPLES, config, tmp_path / "state", interrupt)
    resumed, steps = load_checkpoint(tiny_model), []
    fine_tune(resumed, EXAMPLES, config, tmp_path / "state", lambda done, total: steps.append(done))
    assert steps[0] == 25
    np.testing.assert_array_equal(Scorer(resumed).score_pairs(pairs), expected)


def test_a_bias_towards_neutral_shifts_only_its_log_odds(tiny_model):
    odds = []
    for bias in 0.0, 1.5:
        checkpoint = load_checkpoint(tiny_model)
        fine_tune(checkpoint, EXAMPLES, replace(RECIPES["default"], epochs=1, neutral_bias=bias))
        scores = np.log(Scorer(checkpoint, FP32).score_pairs(PAIRS))
        odds.append(scores - scores[:, :1])
    np.testing.assert_allclose(odds[1] - odds[0], [[0, 1.5, 0]] * len(PAIRS), atol=1e-4)
