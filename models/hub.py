"""Identifiers of a model's exact weights, found without importing torch."""

import hashlib
from pathlib import Path

from huggingface_hub import hf_hub_download

from mediastance.models import ModelError

ADAPTER_FILE = "adapter.safetensors"
PINNED_REVISIONS = {
    "FacebookAI/roberta-large-mnli": "2a8f12d27941090092df78e4ba6f0928eb5eac98",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli": "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
}


def is_adapter(location: str) -> bool:
    return (Path(location) / ADAPTER_FILE).is_file()


def resolve_revision(location: str) -> str:
    """Return the commit of a hub model, or a hash of the files in a model directory."""
    if Path(location).is_dir():
        digest = hashlib.sha256()
        for path in sorted(Path(location).iterdir()):
            if path.suffix in {".safetensors", ".json", ".txt", ".model"}:
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:40]
    if location in PINNED_REVISIONS:
        return PINNED_REVISIONS[location]
    try:
        return Path(hf_hub_download(location, "config.json")).parent.name
    except (OSError, ValueError) as error:
        raise ModelError(
            f"Model '{location}' is not a directory, and the Hugging Face hub did not supply it; "
            "check its name in study.toml or on the command line, and the connection"
        ) from error
