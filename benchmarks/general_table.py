"""Write the table that `mediastance train-general` builds a general stance model from.

python benchmarks/general_table.py table.parquet

The labels in general_data/transcript_labels.csv name their sentences by a hash, and get their text from the
real transcripts.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import run_command, unpack_archive
from labelled_sets import (
    DATA,
    HELD_OUT_PATTERN,
    NEGATIONS,
    OWN_DATA,
    POLICE_CLAIMS,
    TOPICS,
    VALIDATION_TOPICS,
    Row,
    read_claims,
    read_police,
    read_rows,
)
from sklearn.feature_extraction.text import TfidfVectorizer

from mediastance.models.general import hash_sentences

TEST_TOPIC_PATTERN = (
    r"(?i)vaccin|vaxx|booster|immuni[sz]|pfizer|moderna|immigra|migrant|border|illegal alien|asylum|refugee|deport"
    r"|militar|pentagon|troops|soldier|milley|\barmy\b|marines|climate|global warming|green new deal|greenhouse|carbon"
    r"|emissions|cuomo"
)
POLICE_PATTERN = r"(?i)polic(e|ing)|\bcops?\b|officer|law enforcement"
LABEL_CODES = {"E": "entailment", "N": "neutral", "C": "contradiction"}
SENTENCES_PER_CLAIM = 220
SENTENCES_PER_FREE_CLAIM = 30
OFF_TOPIC_SENTENCES_PER_CLAIM = 8


def format_hashes(texts):
    return [f"{value:012x}" for value in hash_sentences(texts)]


def read_sentences():
    """Return the real sentences, without those on a test topic, or on policing in a test transcript."""
    with tempfile.TemporaryDirectory() as directory:
        run_command("init", directory, quiet=True)
        run_command("import", unpack_archive("transcripts") / "index.csv", "-w", directory, quiet=True)
        run_command(
            "export", "sentences", "--all", "--out", Path(directory, "all.parquet"), "-w", directory, quiet=True
        )
        sentences = pl.read_parquet(Path(directory, "all.parquet")).unique("text", keep="first", maintain_order=True)
    test_days = {
        f"{row['network']} {row['date']}"
        for row in read_rows(DATA / "labelled/police/labels.csv")
        if row["split"] == "test"
    }
    is_test_day = pl.format("{} {}", "network", "date").is_in(test_days)
    text = pl.col("text")
    return sentences.filter(~text.str.contains(TEST_TOPIC_PATTERN), ~(is_test_day & text.str.contains(POLICE_PATTERN)))


def read_own_labels(sentences):
    by_hash = dict(zip(format_hashes(sentences["text"]), sentences.select("text", "network").rows(), strict=True))
    rows = []
    for row in read_rows(OWN_DATA / "transcript_labels.csv") + read_rows(OWN_DATA / "invented_labels.csv"):
        if sentence := (row["text"], "") if "text" in row else by_hash.get(row["sentence_hash"]):
            for (claim, _, _), code in zip(TOPICS[row["topic"]]["claims"], row["labels"], strict=True):
                rows.append(Row(sentence[0], claim, LABEL_CODES[code], row["topic"], sentence[1]))
    return rows


def draw_unlabelled_pairs(texts, topics, free_claims):
    """Pair each claim with sentences that hold its topic's keywords, or that share its words."""
    rng, pairs = np.random.default_rng(0), []
    for topic in topics:
        matches = texts.filter(texts.str.contains(f"(?i){topic['pattern']}"))
        for claim in [text for entry in topic["claims"] for text in entry[:2]] + topic["unlabelled_claims"]:
            drawn = matches.gather(rng.permutation(len(matches))[:SENTENCES_PER_CLAIM])
            pairs += [
                (text, claim)
                for text in [*drawn, *texts.gather(rng.integers(len(texts), size=OFF_TOPIC_SENTENCES_PER_CLAIM))]
            ]
    police = texts.filter(texts.str.contains(POLICE_PATTERN))
    pairs += [(text, claim) for claims in POLICE_CLAIMS.items() for claim in claims for text in police]
    vectoriser = TfidfVectorizer(stop_words="english", dtype=np.float32)
    sentence_vectors = vectoriser.fit_transform(texts).T.tocsr()
    for claim, vector in zip(free_claims, vectoriser.transform(free_claims), strict=True):
        similarity = vector @ sentence_vectors
        best = similarity.indices[np.argsort(-similarity.data)[:SENTENCES_PER_FREE_CLAIM]]
        pairs += [(text, claim) for text in texts.gather(best)]
    return pl.DataFrame(pairs, schema=["text", "hypothesis"], orient="row").unique(maintain_order=True)


def build_table():
    sentences, pool = read_sentences(), read_police("pool")
    police = [row._replace(hypothesis=claim) for row in pool for claim in POLICE_CLAIMS]
    labelled = pl.DataFrame(read_claims("train") + read_claims("validation") + police + read_own_labels(sentences))
    topic = pl.col("topic")
    split = pl.when(topic.is_in(VALIDATION_TOPICS)).then(pl.lit("validation"))
    split = split.when(topic.str.contains(HELD_OUT_PATTERN)).then(pl.lit("test")).otherwise(pl.lit("train"))
    labelled = labelled.with_columns(split=split, negation=pl.col("hypothesis").replace_strict(NEGATIONS, default=None))
    held_out = labelled.filter(pl.col("split") != "train")
    held_out_topics = set(held_out["topic"])

    texts = sentences["text"].filter(sentences["text"].str.len_chars().is_between(20, 500))
    topics = [topic for name, topic in TOPICS.items() if topic["pattern"] and name not in held_out_topics]
    free_claims = labelled.filter(topic="free")["hypothesis"].unique(maintain_order=True).to_list()
    unlabelled = draw_unlabelled_pairs(texts, topics, free_claims).join(labelled, on=["text", "hypothesis"], how="anti")
    train = pl.concat([labelled.filter(split="train"), unlabelled.with_columns(split=pl.lit("train"))], how="diagonal")
    # No training pair has a claim on a held-out topic, or a held-out sentence.
    excluded_claims = "|".join([TEST_TOPIC_PATTERN, *(TOPICS[name]["pattern"] for name in sorted(held_out_topics))])
    test_texts = [row.text for row in read_claims("test") + read_police("test")]
    train_texts = train["text"].unique()
    is_held_out = np.isin(hash_sentences(train_texts), hash_sentences([*held_out["text"], *test_texts]))
    excluded_texts = train_texts.filter(is_held_out).to_list()
    train = train.filter(~pl.col("hypothesis").str.contains(excluded_claims), ~pl.col("text").is_in(excluded_texts))
    return pl.concat([train, held_out])


if __name__ == "__main__":
    table = build_table()
    table.write_parquet(sys.argv[1])
    print(table.group_by("split", "label").agg(pl.len(), pl.col("hypothesis").n_unique()).sort("split", "label"))
