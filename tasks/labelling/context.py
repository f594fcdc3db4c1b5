"""The sentences before and after a drawn sentence, with the network and speakers masked."""

import re
from typing import NamedTuple

import polars as pl

from mediastance.core.records import NETWORK_ALIASES
from mediastance.core.schemas import SENTENCE_SCHEMA
from mediastance.core.storage.corpus import Corpus
from mediastance.core.text import make_text_key, make_text_key_column
from mediastance.core.workspace import Workspace

CONTEXT_SENTENCE_COUNT = 3
MAX_SENTENCE_CHARS = 600
MASK = "[name]"
# Words of speaker labels and show titles that identify nobody.
COMMON_WORDS = {
    *["the", "and", "with", "this", "for", "all", "new", "show", "day", "week", "today", "tonight", "live"],
    *["unidentified", "male", "female", "man", "woman", "police", "officer", "reporter", "america", "american"],
}


class ContextSentence(NamedTuple):
    text: str
    is_same_speaker: bool


class Context(NamedTuple):
    before: list[ContextSentence]
    after: list[ContextSentence]


def read_context(workspace: Workspace, item_number: int, text: str) -> Context | None:
    """Return None if the item was not drawn, or its transcript no longer has `text` among other sentences."""
    for draw in workspace.labels.read_draws().filter(item=item_number).reverse().iter_rows(named=True):
        show, sentences = _read_transcript(workspace.corpus, draw["source"], draw["network"], draw["transcript"])
        # Cleaning the corpus again can shift positions, so the text decides and the position only breaks ties.
        matches = sentences.with_row_index().filter(make_text_key_column() == make_text_key(text))
        if len(matches) and len(sentences) > 1:
            index = matches.sort((pl.col("position") - draw["position"]).abs())["index"][0]
            return _build_context(sentences, index, draw["network"], show)
    return None


def _read_transcript(corpus: Corpus, source: str, network: str, transcript: str) -> tuple[str, pl.DataFrame]:
    """Return the transcript's show, and its sentences in order."""
    for partition in corpus.list_partitions():
        if (partition.source, partition.network) == (source, network):
            shows = corpus.read("transcripts", partition, ["transcript", "show"]).filter(transcript=transcript)["show"]
            if len(shows):
                return shows[0] or "", corpus.read("sentences", partition).filter(transcript=transcript).sort(
                    "position"
                )
    return "", SENTENCE_SCHEMA.to_frame()


def _build_context(sentences: pl.DataFrame, index: int, network: str, show: str) -> Context:
    speakers, texts = sentences["speaker"].fill_null(""), sentences["text"]
    before = range(max(0, index - CONTEXT_SENTENCE_COUNT), index)
    after = range(index + 1, min(len(sentences), index + 1 + CONTEXT_SENTENCE_COUNT))
    # The first and the most frequent speaker are usually the host, whom guests address by name.
    names = [show, speakers[0], *speakers.mode(), *speakers[before.start : after.stop]]
    pattern = _compile_name_pattern(names, network)

    def mask_sentence(position: int) -> ContextSentence:
        text = pattern.sub(MASK, texts[position])
        text = text if len(text) <= MAX_SENTENCE_CHARS else f"{text[:MAX_SENTENCE_CHARS]}…"
        return ContextSentence(text, speakers[position] == speakers[index])

    return Context([*map(mask_sentence, before)], [*map(mask_sentence, after)])


def _compile_name_pattern(names: list[str], network: str) -> re.Pattern[str]:
    """Match runs of the capitalised words of `names`, and of any known network's name in any case."""
    words = {word for name in names for word in re.findall(r"\w{3,}", name.lower())} - COMMON_WORDS
    networks = {network, *NETWORK_ALIASES, *NETWORK_ALIASES.values()}
    alternatives = [
        *(f"(?i:{'[ -]'.join(map(re.escape, name.split('-')))})" for name in sorted(networks, key=len, reverse=True)),
        *(f"{re.escape(word[0].upper())}(?i:{re.escape(word[1:])})" for word in sorted(words)),
    ]
    name = rf"\b(?:{'|'.join(alternatives)})\b"
    return re.compile(rf"{name}(?: {name})*")
