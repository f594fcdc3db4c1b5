"""The columns and keys of the frames that are stored or that pass between packages.

Column names are serialised names: workspaces, frozen archives and exports contain them.
"""

from typing import NamedTuple

import polars as pl

from mediastance.core.records import STANCES

SENTENCE_KEY = ["transcript", "position"]
"""One occurrence of a sentence in the corpus."""
PAIR_KEY = ["text", "hypothesis"]
"""A premise and a hypothesis: the unit that is scored and labelled."""
FEED_KEY = ["source", "network"]
CELL_KEY = [*FEED_KEY, "period"]
STRATUM_KEY = [*CELL_KEY, "hypothesis"]
"""The unit that has an entailment ratio, and to which audit labels are allocated."""


class Outcome(NamedTuple):
    """The names of one estimate's columns."""

    value: str
    low: str
    high: str
    error: str
    """The standard deviation of the scorer's error, by which an uncorrected interval is widened."""

    @property
    def columns(self) -> list[str]:
        return [self.value, self.low, self.high]


OUTCOMES = {
    "entailment": Outcome("entailment_ratio", "low", "high", "entailment_error"),
    "contradiction": Outcome("contradiction_ratio", "contradiction_low", "contradiction_high", "contradiction_error"),
    "net_stance": Outcome("net_stance", "net_low", "net_high", "net_error"),
}

TRANSCRIPT_SCHEMA = pl.Schema(
    {
        "transcript": pl.String,
        "source": pl.String,
        "network": pl.String,
        "show": pl.String,
        "show_code": pl.String,
        "date": pl.Date,
        "url": pl.String,
        "digest": pl.String,
        "text": pl.String,
    }
)
SENTENCE_SCHEMA = pl.Schema(
    {"transcript": pl.String, "position": pl.Int32, "speaker": pl.String, "kind": pl.String, "text": pl.String}
)
SENTENCE_COUNT_SCHEMA = pl.Schema({"transcript": pl.String, "sentences": pl.UInt32})
SELECTED_SENTENCE_COLUMNS = [
    "transcript",
    "source",
    "network",
    "show",
    "date",
    "period",
    "speaker",
    "kind",
    "position",
    "url",
    "text",
]
"""A sentence joined with its transcript's metadata. `period` is null outside the study's periods."""

CRAWL_DAY_SCHEMA = pl.Schema(
    {"date": pl.Date, "state": pl.String, "reason": pl.String, "first_tried": pl.Date, "last_tried": pl.Date}
)
CRAWL_PAGE_SCHEMA = pl.Schema({"url": pl.String, "modified": pl.Date, "date": pl.Date, "outcome": pl.String})
FEED_DAY_SCHEMA = pl.Schema(
    {"source": pl.String, "network": pl.String, "date": pl.Date, "state": pl.String, "reason": pl.String}
)

ITEM_SCHEMA = pl.Schema({"item": pl.Int64, "text": pl.String, "hypothesis": pl.String, "role": pl.String})
ANSWER_SCHEMA = pl.Schema(
    {
        "item": pl.Int64,
        "text": pl.String,
        "hypothesis": pl.String,
        "label": pl.String,
        "labeller": pl.String,
        "role": pl.String,
        "adjudication": pl.Boolean,
        "model_labelled": pl.Boolean,
    }
)
ROUND_SCHEMA = pl.Schema(
    {
        "round": pl.Int64,
        "strategy": pl.String,
        "scheduled": pl.Boolean,
        "model": pl.String,
        "frame": pl.String,
        "design": pl.String,
    }
)
DRAW_SCHEMA = pl.Schema(
    {
        "round": pl.Int64,
        "item": pl.Int64,
        "strategy": pl.String,
        "source": pl.String,
        "network": pl.String,
        "period": pl.String,
        "transcript": pl.String,
        "position": pl.Int32,
        "probability": pl.Float64,
    }
)
TRAINING_LABEL_SCHEMA = pl.Schema(
    {"text": pl.String, "hypothesis": pl.String, "label": pl.String, "role": pl.String, "starter": pl.Boolean}
)

SCORE_SCHEMA = pl.Schema(dict.fromkeys(PAIR_KEY, pl.String()) | dict.fromkeys(STANCES, pl.Float32()))
AUDIT_WEIGHT_SCHEMA = pl.Schema(
    {"round": pl.Int64, "hypothesis": pl.String, "random_number": pl.Float64, "weight": pl.Float64}
)
