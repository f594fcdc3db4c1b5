"""NLI scoring and fine-tuning. Needs only torch, transformers and numpy, so it runs on a bare GPU host."""

import os
from collections.abc import Callable

MAX_HUB_TIMEOUT_SECONDS = 600

# Hugging Face's libraries read these on import. By default they report usage, count downloads, and ask a server to
# convert a pickled model.
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_UPDATE_DOWNLOAD_COUNTS="0", DISABLE_SAFETENSORS_CONVERSION="1")
# The hub client raises OverflowError for a very large timeout.
for _variable in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
    if os.environ.get(_variable, "").isdecimal():
        os.environ[_variable] = str(min(int(os.environ[_variable]), MAX_HUB_TIMEOUT_SECONDS))

LABELS = ("entailment", "neutral", "contradiction")
"""The order of every probability that this package returns, whatever the checkpoint's own order."""
NEGATED_LABELS = dict(zip(LABELS, reversed(LABELS), strict=True))
"""A premise's label under the negation of a hypothesis."""

type Pair = tuple[str, str]
"""A premise and a hypothesis."""
type ProgressCallback = Callable[[int, int], None]


class ModelError(Exception):
    """A model cannot be used as requested. The message is one line, meant for the user."""
