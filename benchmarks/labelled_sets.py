"""The labelled sets that train and measure the general model. Needs only the standard library."""

import csv
import gzip
import json
import os
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("MEDIASTANCE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
OWN_DATA = Path(__file__).resolve().parent / "general_data"
TOPICS = {
    topic["name"]: topic for topic in map(json.loads, (OWN_DATA / "topics.jsonl").read_text("utf-8").splitlines())
}
POLICE_CLAIMS = {"Police protect us": "Police do not protect us", "Police make us safe": "Police do not make us safe"}
CLAIMS = [claim for topic in TOPICS.values() for claim in topic["claims"]]
NEGATIONS = {claim: negation for claim, negation, _ in CLAIMS} | POLICE_CLAIMS
SIDES = {claim: side for claim, _, side in CLAIMS}
HELD_OUT_PATTERN = r"^x-(abortion|amazon|canada|cheney|church|desantis|hydroxy|iran|newsom|opioids|postal|statues)\d*$"
GWSD_CLAIM = "Global warming is a serious concern"
GWSD_LABELS = {"agree": "entailment", "neutral": "neutral", "disagree": "contradiction"}
VALIDATION_TOPICS = {"china", "crime", "economy", "fbi", "masks", "schools"}


class Row(NamedTuple):
    text: str
    hypothesis: str
    label: str
    topic: str
    network: str = ""


def read_rows(path, delimiter=","):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def read_claims(split):
    """`validation` is the training topics that the general model does not train on."""
    return [
        Row(*(row[column] for column in Row._fields))
        for row in read_rows(DATA / "labelled/claims/labels.csv.gz")
        if split == ("validation" if row["topic"] in VALIDATION_TOPICS else row["split"])
    ]


def read_police(split):
    rows = read_rows(DATA / "labelled/police/labels.csv")
    return [
        Row(row["text"], row["hypothesis"], row["label"], "police", row["network"])
        for row in rows
        if row["split"] == split
    ]


def label_gwsd_row(row):
    return GWSD_LABELS[max(GWSD_LABELS, key=lambda vote: float(row[vote]))]


def read_gwsd():
    rows = read_rows(DATA / "labelled/gwsd/GWSD.tsv", "\t")
    return [Row(row["sentence"], GWSD_CLAIM, label_gwsd_row(row), "gwsd") for row in rows if row["agree"]]
