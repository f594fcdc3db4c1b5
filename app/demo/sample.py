"""Synthetic broadcasts, generated from the starter sentences in the format of real ones."""

import datetime as dt
import random
from collections.abc import Iterator

from mediastance.core.example import load_example_study
from mediastance.core.records import Source, Transcript
from mediastance.core.storage.labels import Label

NETWORKS = "cnn", "fox", "msnbc"
MENTIONS_PER_BROADCAST = 6
SUBJECTS = "the harbour bridge", "the school budget", "the river festival", "the new library", "the transit strike"
REMARKS = (
    "We will have more on {} in about {} minutes.",
    "Our desk has had {1} calls about {0} since noon.",
    "I have covered {} for {} weeks now, and it keeps changing.",
)


def generate_broadcasts(sentences: list[Label], days: list[dt.date], source: Source) -> Iterator[Transcript]:
    """Assign `sentences` to networks at random, so that the sample carries no information about any network."""
    keyword = load_example_study().keywords[0]
    for day in days:
        for network in NETWORKS:
            rng = random.Random(f"{network} {day}")
            turns = [
                f"{rng.choice(REMARKS).format(rng.choice(SUBJECTS), rng.randint(2, 400))} {mention.text}"
                for mention in rng.sample(sentences, MENTIONS_PER_BROADCAST)
            ]
            text = (
                _format_official_text(turns, network, keyword)
                if source == "official"
                else "\n".join(f">> {turn.lower()}" for turn in turns)
            )
            yield Transcript(network=network, date=day, text=text, source=source, show="Invented Evening News")


def _format_official_text(turns: list[str], network: str, keyword: str) -> str:
    opening, *rest = turns
    return "\n".join(
        [
            f"[20:00:00] INVENTED PRESENTER, {network.upper()} HOST: Good evening. {opening} Take a look.",
            "(BEGIN VIDEO CLIP)",
            f"UNIDENTIFIED MALE: This is a clip about the {keyword}, so it is not counted.",
            "(END VIDEO CLIP)",
            *(f"{'IMAGINARY GUEST, ANALYST' if index % 2 else 'PRESENTER'}: {turn}" for index, turn in enumerate(rest)),
            "(COMMERCIAL BREAK)",
            "PRESENTER: That is all for tonight.",
        ]
    )
