"""A real NLI model that is small enough to fine-tune in a second."""

from dataclasses import replace

import polars as pl
lazy import torch
lazy from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from mediastance.core.defaults import SMALL_MODEL
from mediastance.core.example import get_starter_labels_path, load_example_study
from mediastance.models import NEGATED_LABELS
from mediastance.models.config import RECIPES, Example
lazy from mediastance.models.checkpoint import load_checkpoint
lazy from mediastance.models.training import fine_tune


def create_tiny_model(directory):
    """It is pretrained briefly, because adapters on random weights learn nothing."""
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = AutoConfig.from_pretrained(
        SMALL_MODEL, initializer_range=0.2, hidden_dropout_prob=0, attention_probs_dropout_prob=0, **sizes
    )
    labels = pl.read_csv(get_starter_labels_path().read_bytes()).select("text", "label")
    # A small vocabulary loads many times faster.
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL).train_new_from_iterator(
        labels["text"], 3000, show_progress=False
    )
    config.vocab_size = len(tokenizer)
    torch.manual_seed(0)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    rows = labels.head(160).rows()
    examples = [
        Example(text, ((hypothesis.text, label), (hypothesis.negation, NEGATED_LABELS[label])))
        for text, label in rows
        for hypothesis in load_example_study().hypotheses
    ]
    checkpoint = load_checkpoint(str(directory))
    fine_tune(checkpoint, examples, replace(RECIPES["plain"], epochs=12, batch_size=32, full_learning_rate=5e-3))
    checkpoint.save(directory)
    return str(directory)
