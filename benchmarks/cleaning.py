"""Cleaning on the real corpus: its speed, the markup that it leaves, the hosts' speech, and the choice of splitter.

python benchmarks/cleaning.py
"""

import re
import tempfile
import time
from collections import Counter
from itertools import pairwise

import blingfire
import polars as pl
import pysbd
import sentencex
from common import unpack_archive

from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.characters import normalise_characters
from mediastance.tasks.cleaning.clean import clean_corpus, count_dropped
from mediastance.tasks.cleaning.clips import MARKS, classify_turns
from mediastance.tasks.cleaning.marks import Mark
from mediastance.tasks.cleaning.splitting import split_sentences
from mediastance.tasks.cleaning.transcript import prepare_official
from mediastance.tasks.ingestion.import_transcripts import import_transcripts
from mediastance.tasks.slicing.selection import slice_corpus

MARKUP = r"[A-Z]{3}\)?:|[\[\]`\x00-\x1f]|\([A-Z]{3}|(?i:rush transcript|video clip\)|commercial break\))"
HOSTS = {
    "Anderson Cooper 360": {"COOPER"},
    "The Five": {"GUTFELD", "WATTERS", "PERINO"},
    "Tucker Carlson Tonight": {"CARLSON"},
    "The Rachel Maddow Show": {"MADDOW"},
}
SPLITTERS = {
    "ours": split_sentences,
    "sentencex": lambda text: sentencex.segment("en", text),
    "blingfire": lambda text: blingfire.text_to_sentences(text).split("\n"),
    "pysbd": pysbd.Segmenter().segment,
}
NEVER_LAST = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|Sen|Gov|Lt|St|vs)\.$")


def measure_seconds(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def count_lost_host_turns(transcripts):
    """Turns of a show's host that were dropped, though no balanced pair of clip marks surrounds them."""
    lost = turns = 0
    for network, show, text in transcripts.select("network", "show", "text").rows():
        marked = prepare_official(text, Counter())
        pieces = MARKS.split(marked)
        balanced = [
            pieces[index]
            for index in range(2, len(pieces) - 1, 2)
            if (pieces[index - 1], pieces[index + 1]) == (Mark.CLIP, Mark.CLIP_END)
        ]
        for turn, kind in classify_turns(marked, network, Counter()):
            if turn.surname in HOSTS[show]:
                turns += 1
                if kind == "clip" and not any(turn.text in clip for clip in balanced):
                    lost += 1
                    print(f"  {show}, {turn.name}: {turn.text[:70]}")
    return lost, turns


def compare_splitters(transcripts):
    """Fox's paragraph ends are true sentence ends, and a title never is."""
    texts = [text for text in transcripts.filter(network="fox")["text"] if max(map(len, text.splitlines())) > 300]
    turns = [
        [normalise_characters(line) for line in turn.splitlines() if line.strip()]
        for text in texts[::3]
        for turn in re.split(r"\n[A-Z][^a-z\n]*: |\n\(.*\)\n", text)
    ]
    for name, split in SPLITTERS.items():
        found, seconds = measure_seconds(
            lambda split=split: [list(map(str.strip, split(" ".join(turn)))) for turn in turns]
        )
        ends = [
            any(sentence.endswith(before[-12:]) for sentence in sentences)
            for turn, sentences in zip(turns, found, strict=True)
            for before, after in pairwise(turn)
            if re.search(r'[a-z]{2}[.?!]"?$', before)
            and re.match(r'"?[A-Z]', after)
            and not re.search(r"[.?!] ", before[-12:])
        ]
        wrong = sum(bool(NEVER_LAST.search(item)) for sentences in found for item in sentences[:-1])
        size = sum(len(line) for turn in turns for line in turn) / 1e6
        print(
            f"{name:10} misses {ends.count(False)} of {len(ends)} paragraph ends, "
            f"cuts after {wrong} titles, {size / seconds:.1f} MB/s"
        )


def main():
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace.create(directory)
        corpus = workspace.corpus
        import_transcripts(corpus, [unpack_archive("transcripts") / "index.csv"])
        transcripts = pl.concat(corpus.read("transcripts", item) for item in corpus.list_partitions())
        size = transcripts["text"].str.len_bytes().sum() / 1e6
        _, seconds = measure_seconds(lambda: clean_corpus(corpus))
        _, bare = measure_seconds(lambda: [len(sentencex.segment("en", text)) for text in transcripts["text"]])
        print(
            f"{size:.1f} MB at {size / seconds:.1f} MB/s, Parquet to Parquet; "
            f"the bare splitter, on one core, {size / bare:.1f} MB/s"
        )
        print(dict(count_dropped(corpus)))
        keyword_sentences = slice_corpus(workspace).keyword_sentences
        print(
            f"markup in {keyword_sentences['text'].str.contains(MARKUP).sum()} "
            f"of {len(keyword_sentences)} keyword sentences"
        )
    print("hosts' turns lost to unbalanced marks: {} of {}".format(*count_lost_host_turns(transcripts)))
    compare_splitters(transcripts)


if __name__ == "__main__":
    main()
