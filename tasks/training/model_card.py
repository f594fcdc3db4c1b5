"""The README in a fine-tuned model's directory."""

import json

import polars as pl

from mediastance.core.storage.models import ModelCard


def render_model_card(card: ModelCard, validation: pl.DataFrame) -> str:
    score = "not measured" if card.validation_f1 is None else f"{card.validation_f1:.3f}"
    facts = {
        "Base": f"{card.base}, revision {card.base_revision}",
        "Continued from": card.general_description or "the base",
        "Hypotheses": "; ".join(card.hypotheses),
        "Trained on": card.training_summary,
        "Labels by class": ", ".join(f"{count:,} {label}" for label, count in card.class_counts.items()),
        "Validation": f"{len(validation):,} labels, of which {validation['starter'].sum():,} are starter labels",
        "Validation macro-F1": score,
        "Recipe": ", ".join(f"{name} {value}" for name, value in card.training_config.items()),
        "Made": f"{card.created_at:%Y-%m-%d %H:%M} UTC on {card.device}",
    }
    lines = "\n".join(f"- **{name}:** {fact}" for name, fact in facts.items())
    return (
        f"---\nbase_model: {json.dumps(card.base)}\npipeline_tag: text-classification\n---\n"
        f"# Model {card.name}\n\nA three-way NLI model, fine-tuned by mediastance.\n\n{lines}\n\n"
        "`labels.parquet` holds every label that trained or validated it. Validation labels choose between models, "
        "so quote `mediastance evaluate` on test labels as its accuracy.\n"
    )
