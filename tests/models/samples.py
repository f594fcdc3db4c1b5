import pytest
import torch

from mediastance.models import LABELS
from mediastance.models.config import Example
from mediastance.models.device import Device

FP32 = Device("cpu", torch.float32)
X86 = pytest.mark.skipif(not FP32.has_onednn, reason="int8 needs an x86 processor")
BF16 = pytest.mark.skipif(
    FP32.has_onednn and not torch.ops.mkldnn._is_mkldnn_bf16_supported(), reason="this CPU has no bf16"
)
PAIRS = [
    ("A dog runs on the beach.", "An animal is outside."),
    ("A dog runs on the beach.", "The dog belongs to a nurse."),
    ("A dog runs on the beach.", "The dog is asleep indoors."),
    *((f"The police {'really ' * size}helped.", "Police protect us") for size in (0, 1, 1, 7, 40)),
]
EXAMPLES = [
    Example(f"{word} {number}", (("It is so", label),))
    for number in range(16)
    for word, label in zip("ABC", LABELS, strict=True)
]


def compute_stock_logits(checkpoint):
    inputs = checkpoint.tokenizer(*map(list, zip(*PAIRS, strict=True)), padding=True, return_tensors="pt")
    return checkpoint.model(**inputs).logits


def compute_stock_scores(checkpoint):
    return compute_stock_logits(checkpoint)[:, checkpoint.columns].softmax(1).detach().numpy()
