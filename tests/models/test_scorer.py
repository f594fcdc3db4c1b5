import random

import numpy as np
import polars as pl
import pytest
import torch
from torch.nn import functional
from transformers import AutoModelForSequenceClassification, BertConfig, DistilBertConfig

from mediastance.core.defaults import SMALL_MODEL
from mediastance.core.example import get_starter_labels_path
from mediastance.models import LABELS, ModelError
from mediastance.models.checkpoint import load_checkpoint
from mediastance.models.device import Device
from mediastance.models.fast.quantised import QuantisedLinear
from mediastance.models.scorer import Scorer
from tests.models.samples import BF16, FP32, PAIRS, X86, compute_stock_scores


def test_the_small_model_scores_as_stock_transformers_does_in_any_order():
    checkpoint = load_checkpoint(SMALL_MODEL)
    expected = compute_stock_scores(checkpoint)
    assert [LABELS[column] for column in expected[:3].argmax(1)] == list(LABELS)
    np.testing.assert_allclose(Scorer(checkpoint, FP32).score_pairs(PAIRS), expected, atol=1e-4)
    scorer = Scorer(checkpoint)
    scores = scorer.score_pairs(PAIRS)
    np.testing.assert_allclose(scores, expected, atol=0.05)
    order = random.Random(0).sample(range(len(PAIRS)), len(PAIRS))
    np.testing.assert_array_equal(scorer.score_pairs([PAIRS[row] for row in order]), scores[order])


@pytest.mark.parametrize(
    "config",
    [
        BertConfig(hidden_size=32, intermediate_size=64, num_attention_heads=2, num_hidden_layers=2),
        DistilBertConfig(dim=32, hidden_dim=64, n_heads=2, n_layers=2),
    ],
    ids=["packed", "stock"],
)
def test_other_architectures_and_label_orders(config, tiny_model, tmp_path):
    tokenizer = load_checkpoint(tiny_model).tokenizer
    config.update({"vocab_size": len(tokenizer), "initializer_range": 0.2})
    config.id2label = {0: "NEUTRAL", 1: "Contradiction", 2: "entailment"}
    AutoModelForSequenceClassification.from_config(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    checkpoint = load_checkpoint(str(tmp_path))
    assert checkpoint.columns == [2, 0, 1]
    np.testing.assert_allclose(Scorer(checkpoint, FP32).score_pairs(PAIRS), compute_stock_scores(checkpoint), atol=1e-4)


@pytest.mark.parametrize(
    "dtype", [pytest.param(torch.bfloat16, marks=BF16), torch.float16, pytest.param(torch.int8, marks=X86)]
)
def test_low_margins_are_rescored_in_fp32(tiny_model, dtype):
    checkpoint = load_checkpoint(tiny_model)
    exact, approximate = Scorer(checkpoint, FP32).score_pairs(PAIRS), Scorer(checkpoint, Device("cpu", dtype))
    stages = [
        approximate.get_stage(approximate.device),
        approximate.get_stage(approximate.device.with_higher_precision()),
    ]
    stages[0].min_margin = 0
    assert not np.array_equal(approximate.score_pairs(PAIRS), exact)
    for stage in stages:
        stage.min_margin = 100
    np.testing.assert_array_equal(approximate.score_pairs(PAIRS), exact)


@X86
@pytest.mark.parametrize("vnni", [True, False])
def test_int8_keeps_the_small_models_labels(vnni, monkeypatch):
    if not vnni:
        monkeypatch.setattr("mediastance.models.fast.quantised.has_cpu_feature", lambda *features: False)
    checkpoint = load_checkpoint(SMALL_MODEL)
    with get_starter_labels_path().open("rb") as file:
        pairs = [(text, "Police protect us") for text in pl.read_csv(file)["text"][:120]]
    scorer = Scorer(checkpoint, Device("cpu", torch.int8))
    approximate, exact = scorer.score_pairs(pairs), Scorer(checkpoint, FP32).score_pairs(pairs)
    assert isinstance(scorer.get_stage(scorer.device).network.linears[0], QuantisedLinear)
    assert (approximate.argmax(1) == exact.argmax(1)).mean() >= 0.99
    assert abs(approximate - exact).mean() < 0.02


def test_scores_that_overflow_are_rescored(tiny_model):
    checkpoint = load_checkpoint(tiny_model)
    checkpoint.model.base_model.encoder.layer[0].intermediate.dense.bias.data[0] = 1e6
    half = Scorer(checkpoint, Device("cpu", torch.float16))
    assert not half.compute_logits(PAIRS, rescore=False).isfinite().any()
    np.testing.assert_array_equal(half.score_pairs(PAIRS), Scorer(checkpoint, FP32).score_pairs(PAIRS))


def test_batches_shrink_after_running_out_of_memory(tiny_model):
    scorer = Scorer(load_checkpoint(tiny_model), FP32)
    expected, stage = scorer.score_pairs(PAIRS), scorer.get_stage(FP32)
    network, token_limit = stage.network, 60

    def run_with_limit(batch):
        if sum(len(pair.token_ids) for pair in batch) > token_limit:
            raise torch.OutOfMemoryError
        return network(batch)

    stage.network = run_with_limit
    np.testing.assert_allclose(scorer.score_pairs(PAIRS), expected, atol=1e-5)
    assert stage.batch_tokens < 2 * token_limit
    token_limit = 5
    with pytest.raises(ModelError, match="out of memory"):
        scorer.score_pairs(PAIRS)


def test_variable_length_attention_gets_the_layout_that_its_kernel_documents(tiny_model, monkeypatch):
    """The kernel itself runs only on CUDA, where benchmarks/gpu.py checks it."""

    def emulate_kernel(query, key, value, offsets, key_offsets, max_length, max_length_key):
        assert (
            offsets.dtype == torch.int32
            and offsets.equal(key_offsets)
            and max_length == max_length_key == max(offsets.diff())
        )
        assert query.dim() == 3 and offsets[-1] == len(query) and query.stride(-1) == 1
        pieces = (tensor.transpose(0, 1).split(offsets.diff().tolist(), 1) for tensor in (query, key, value))
        return torch.cat(list(map(functional.scaled_dot_product_attention, *pieces, strict=False)), 1).transpose(0, 1)

    monkeypatch.setattr(Device, "has_flash_attention", True)
    monkeypatch.setattr("mediastance.models.fast.attention.varlen_attn", emulate_kernel)
    checkpoint = load_checkpoint(tiny_model)
    np.testing.assert_allclose(Scorer(checkpoint, FP32).score_pairs(PAIRS), compute_stock_scores(checkpoint), atol=1e-4)
