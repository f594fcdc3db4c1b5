"""Mask the names and transcription conventions that would identify a sentence's network."""

import polars as pl

from mediastance.core.records import NETWORK_ALIASES

# A speaker with this share of a network's sentences is one of its presenters.
PRESENTER_SHARE = 0.02
NUMBERS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|first|second|third|(?:four|fif|six)th"
)
SPELLINGS = {
    r"\bokay\b": "ok",
    r"\balright\b": "all right",
    r"\b(?:yeah|yep|yup)\b": "yes",
    r"\bgonna\b": "going to",
    r"\bwanna\b": "want to",
    r"\bgotta\b": "got to",
    r"\bdoctor\b": "dr",
    r"\b(?:uh|um|er|ah|mm|hmm|percent|dollars?)\b": " ",
    rf"\b(?:(?:\d\w*|{NUMBERS})\b ?)+": "0 ",
}


def find_identifying_names(sentences: pl.DataFrame) -> list[str]:
    """Return the names of the networks and of their presenters."""
    presenters = sentences.filter(pl.len().over("network", "speaker") > PRESENTER_SHARE * pl.len().over("network"))
    speakers = [name for name in presenters["speaker"].unique() if not name.startswith("UNIDENTIFIED")]
    networks = sentences["network"].unique().to_list()
    aliases = [alias for alias, network in NETWORK_ALIASES.items() if network in networks]
    return sorted({word for name in speakers for word in name.lower().split() if len(word) > 2} | {*networks, *aliases})


def mask_text(names: list[str]) -> pl.Expr:
    """Remove `names`, and normalise case, punctuation, fillers and numbers, which the transcriber chooses."""
    text = pl.col("text").str.to_lowercase().str.replace_all(r"[.']", "").str.replace_all(r"[\W_]+", " ")
    words = "|".join(
        pl.escape_regex(name.replace("-", " ").replace("'", "")) for name in sorted(names, key=len, reverse=True)
    )
    for pattern, replacement in ({rf"\b(?:{words})s?\b": " "} | SPELLINGS).items():
        text = text.str.replace_all(pattern, replacement)
    # Only some transcribers record a repeated word.
    return (
        text.str.extract_all(r"\w+")
        .list.eval(pl.element().filter(pl.element().ne_missing(pl.element().shift())))
        .list.join(" ")
    )
