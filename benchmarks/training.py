"""The default recipe beside the stock transformers Trainer, on the same labels, with the model loaded.

python benchmarks/training.py [MODEL [LABELS]]
"""

import random
import sys
import tempfile
import time

from common import read_police_rows
from transformers import Trainer, TrainingArguments

from mediastance.core.defaults import SMALL_MODEL
from mediastance.core.workspace import Workspace
from mediastance.models import LABELS
from mediastance.models.checkpoint import load_checkpoint
from mediastance.models.config import RECIPES, Example
from mediastance.models.scorer import Scorer
from mediastance.models.training import fine_tune
from mediastance.tasks.training.metrics import compute_macro_f1
from mediastance.tasks.training.training_set import expand_label


def train_with_default_recipe(checkpoint, rows, directory):
    study = Workspace.create(directory).study
    fine_tune(
        checkpoint,
        [Example(row["text"], expand_label(study, row["hypothesis"], row["label"])) for row in rows],
        RECIPES["default"].scale_to(len(rows)),
    )


def train_with_trainer(checkpoint, rows, directory):
    """With the same epochs and batches, and with bf16 switched on, which it is not by default."""
    data = [
        {
            **checkpoint.tokenizer(row["text"], row["hypothesis"]),
            "label": checkpoint.columns[LABELS.index(row["label"])],
        }
        for row in rows
    ]
    arguments = TrainingArguments(
        directory,
        num_train_epochs=3,
        per_device_train_batch_size=16,
        learning_rate=3e-5,
        warmup_steps=0.1,
        bf16=True,
        use_cpu=True,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    Trainer(checkpoint.model, arguments, train_dataset=data, processing_class=checkpoint.tokenizer).train()


def main(name=SMALL_MODEL, label_count=1200):
    rows, test = random.Random(0).sample(read_police_rows("pool"), int(label_count)), read_police_rows("test")
    for train in train_with_default_recipe, train_with_trainer:
        checkpoint = load_checkpoint(name)
        with tempfile.TemporaryDirectory() as directory:
            started = time.perf_counter()
            train(checkpoint, rows, directory)
            seconds = time.perf_counter() - started
        checkpoint.model.eval()
        predicted = Scorer(checkpoint).score_pairs([(row["text"], row["hypothesis"]) for row in test]).argmax(1)
        f1 = compute_macro_f1([row["label"] for row in test], [LABELS[index] for index in predicted])
        print(f"{train.__name__:26} {seconds:6.1f} s, macro-F1 {f1:.3f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
