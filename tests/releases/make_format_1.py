"""How the fixtures in this directory were generated.

This script runs only against release 0.1.0 (commit 37e49cc) with that commit's constraints.txt. It is kept as a
record. Never regenerate the fixtures: a release that cannot open them needs a migration.

    python make_format_1.py OUTPUT_DIRECTORY
"""

import datetime as dt
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

HUB_MODEL = "example/tiny-nli"
HUB_REVISION = "0123456789abcdef0123456789abcdef01234567"
CRAWL_START, CRAWL_END = dt.date(2021, 3, 8), dt.date(2021, 3, 12)
CLASSES = "entailment", "neutral", "contradiction"
HYPOTHESES = {
    False: ["Police protect us", "Police make us safe"],
    True: ["Police do not protect us", "Police do not make us safe"],
}
FAILED_DAY = "2021-03-10"


def save_tiny_model(directory, labels):
    """A random RoBERTa, fitted briefly to `labels` so that it predicts every class and the ratios are not all 0."""
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaForSequenceClassification

    counts = Counter(word for label in labels for word in re.findall(r"\w+", label.text.lower()))
    words = ["<s>", "<pad>", "</s>", "<unk>", "protect", "safe", *(word for word, _ in counts.most_common(400))]
    vocabulary = {word: index for index, word in enumerate(dict.fromkeys(words))}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    config = RobertaConfig(
        vocab_size=len(vocabulary),
        hidden_size=16,
        intermediate_size=16,
        num_attention_heads=2,
        num_hidden_layers=1,
        max_position_embeddings=260,
        initializer_range=0.1,
        attention_probs_dropout_prob=0,
        hidden_dropout_prob=0,
        id2label=dict(enumerate(CLASSES)),
    )
    torch.manual_seed(0)
    model = RobertaForSequenceClassification(config)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", model_input_names=["input_ids", "attention_mask"]
    )
    optimizer, generator = torch.optim.Adam(model.parameters(), 0.005), random.Random(0)
    by_class = [[label.text for label in labels if label.label == name] for name in CLASSES]
    for step in range(900):
        batch = [(text, index) for index, texts in enumerate(by_class) for text in generator.sample(texts, 10)]
        # Fine-tuning also reads the negated hypotheses, under which entailment and contradiction swap.
        negated = [step >= 200 and generator.random() < 0.5 for _ in batch]
        pairs = [(text, generator.choice(HYPOTHESES[flag])) for (text, _), flag in zip(batch, negated, strict=True)]
        targets = torch.tensor([2 - index if flag else index for (_, index), flag in zip(batch, negated, strict=True)])
        optimizer.zero_grad()
        model(**tokenizer(pairs, padding=True, return_tensors="pt"), labels=targets).loss.backward()
        optimizer.step()
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)


def splice_sentences(labels, count):
    """Join two starter sentences at the keyword, so that most of the corpus is not in the training set."""
    from mediastance.core.labels import Label

    generator = random.Random(0)
    candidates = [label for label in labels if " police " in label.text]
    pairs = (generator.sample(candidates, 2) for _ in range(count))
    return [
        Label(f"{a.text.partition(' police ')[0]} police {b.text.partition(' police ')[2]}", b.hypothesis, b.label, "x")
        for a, b in pairs
    ]


def edit_study(root, old, new):
    from mediastance.core.workspace import Workspace

    path = root / "study.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    return Workspace.open(root)


def run_cli(root, *arguments):
    command = [sys.executable, "-m", "mediastance.app", *map(str, arguments)]
    process = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert "Traceback" not in process.stderr and process.stdout, process.stderr
    return process.stdout


def write_fixture(root, path):
    """Archive the workspace under workspace/, and what this release reads from it under expected/."""
    from mediastance.app import api
    from mediastance.core.ledger import Ledger
    from mediastance.core.workspace import Workspace

    expected = Path(tempfile.mkdtemp())
    for table in "labels", "ratios", "scores", "sentences":
        run_cli(root, "export", table, "--out", expected / f"{table}.parquet")
    result = api.load(root)
    result.differences.write_parquet(expected / "differences.parquet")
    result.changes.write_parquet(expected / "changes.parquet")
    result.audit.labels.write_parquet(expected / "audit.parquet")
    Ledger(Workspace.open(root).corpus).days().write_parquet(expected / "ledger.parquet")
    for archive in root.glob("frozen/*.zip"):
        api.load(archive).ratios.write_parquet(expected / f"frozen-{archive.stem}-ratios.parquet")
    (expected / "status.txt").write_text(run_cli(root, "status").replace(str(root), "WORKSPACE"))
    names = {"model": result.model.card.name, "student": result.model.student and result.model.student.name}
    (expected / "names.json").write_text(json.dumps(names))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for prefix, directory in ("workspace", root), ("expected", expected):
            for file in sorted(directory.rglob("*")):
                if file.is_file() and ".prefect" not in file.parts and file.suffix != ".lock":
                    archive.write(file, f"{prefix}/{file.relative_to(directory)}")


def crawl_sample(root, transcripts):
    """Backfill from the demo's loopback sites, where one day of CNN fails. The backfill also runs `analyse`."""
    from mediastance.app.demo.copies import Reply
    from mediastance.app.demo.sites import serving
    from mediastance.core.errors import UserError
    from mediastance.flows.ingestion import backfill

    with serving(transcripts) as sites:
        respond = sites.servers["cnn"].respond
        sites.servers["cnn"].respond = lambda path: Reply(status=500, body=b"") if FAILED_DAY in path else respond(path)
        mirrors = ", ".join(f'{name} = "{url}"' for name, url in sites.mirrors.items())
        edit_study(root, "[crawl]", f'[crawl]\nsources = ["official"]\ndelay = 0\nmirrors = {{ {mirrors} }}')
        try:
            backfill(CRAWL_START, CRAWL_END, workspace=str(root))
        except UserError as error:
            assert "The report is updated, but has gaps" in str(error), error


def add_labels(workspace, rows, role="train"):
    """Import simulated answers: `rows` holds text, hypothesis, label, labeller and adjudication."""
    import polars as pl

    from mediastance.tasks.import_labels import import_labels

    path = Path(tempfile.mkdtemp(), "labels.csv")
    columns = ["text", "hypothesis", "label", "labeller", "adjudication"]
    pl.DataFrame(rows, schema=columns, orient="row").with_columns(split=pl.lit(role)).write_csv(path)
    assert not import_labels(workspace, path)[1]


def simulate_answers(items):
    """Two labellers, who overlap on 30 items and disagree on 6, of which a third adjudicates 4."""
    other = {"entailment": "neutral", "neutral": "entailment", "contradiction": "neutral"}
    rows = [(*item, "simulated-a", False) for item in items]
    rows += [(*item, "simulated-b", False) for item in items[6:30]]
    rows += [(text, hypothesis, other[label], "simulated-b", False) for text, hypothesis, label in items[:6]]
    rows += [(text, hypothesis, other[label], "simulated-c", True) for text, hypothesis, label in items[:2]]
    return rows + [(*item, "simulated-c", True) for item in items[2:4]]


def main(output_directory):
    scratch = Path(tempfile.mkdtemp())
    os.environ |= {"HF_HUB_CACHE": str(scratch / "hub"), "HF_HUB_OFFLINE": "1"}

    import plotly.offline

    # Each report would otherwise embed 1.5 MB of compressed JavaScript.
    plotly.offline.get_plotlyjs = lambda: ""

    from mediastance.app.demo.sample import broadcasts
    from mediastance.core.workspace import Workspace
    from mediastance.flows.session import connected
    from mediastance.tasks.freeze import freeze
    from mediastance.tasks.sampling.rounds import open_items
    from mediastance.tasks.training_set import starter_labels

    starter = Workspace.create(scratch / "starter", HUB_MODEL)
    labels = starter_labels(starter.study)
    repository = scratch / "hub" / f"models--{HUB_MODEL.replace('/', '--')}"
    save_tiny_model(repository / "snapshots" / HUB_REVISION, labels)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(HUB_REVISION)

    spliced = splice_sentences(labels, 1000)
    sentences = spliced[200:] + labels[:100]
    days = [period.start + dt.timedelta(10 + 2 * index) for period in starter.study.periods for index in range(6)]
    starter.corpus.add(broadcasts(sentences, days[::2], "official"))

    audited = Workspace.create(scratch / "audited", "base")
    shutil.copytree(repository / "snapshots" / HUB_REVISION, audited.root / "base")
    audited = edit_study(audited.root, "[distillation]", '[distillation]\nstudent = "base"')
    audited.corpus.add(broadcasts(sentences, days, "official"))

    with connected(audited):
        from mediastance.flows.analysis import analyse
        from mediastance.flows.labelling import labels_next
        from mediastance.flows.training import distil

        assert analyse(str(starter.root)).result.ratios["plain_ratio"].n_unique() > 3

        crawled_days = [CRAWL_START + dt.timedelta(index) for index in range(4)]
        crawl_sample(audited.root, list(broadcasts(sentences, crawled_days, "official")))
        items = [(label.text, label.hypothesis, label.label) for label in spliced[:200]]
        add_labels(audited, simulate_answers(items[:160]))
        add_labels(audited, simulate_answers(items[160:]), "test")

        labels_next(str(audited.root), "audit", 216)
        truth = {label.text: label.label for label in sentences}
        items = [
            (text, hypothesis, truth.get(text, "neutral"))
            for text, hypothesis in open_items(audited).select("text", "hypothesis").rows()
        ]
        # The last item stays open, and the one before it is skipped.
        add_labels(audited, [*simulate_answers(items[:-2]), (*items[-2][:2], "skip", "simulated-a", False)])
        distil(str(audited.root))
        assert analyse(str(audited.root)).result.corrected

    freeze(Workspace.open(audited.root), audited.root / "frozen" / "first.zip", with_model=True)
    write_fixture(starter.root, output_directory / "format-1-starter.zip")
    write_fixture(audited.root, output_directory / "format-1-audited.zip")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
