import os
import subprocess
import sys

import pytest
import torch

from mediastance.models import ModelError
from mediastance.models.device import select_device_kind, select_scoring_device, select_training_device


@pytest.fixture(autouse=True)
def clear_device_cache():
    select_device_kind.cache_clear()
    yield
    select_device_kind.cache_clear()


def emulate_gpu(monkeypatch, capability):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Old card")
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_100", "sm_75", "sm_90a", "compute_120"])


@pytest.mark.parametrize(
    ("capability", "expected"), [((6, 1), "cpu"), ((7, 0), "cpu"), ((7, 5), "cuda"), ((12, 1), "cuda")]
)
def test_a_gpu_without_kernels_gets_the_cpu_and_one_notice(capability, expected, monkeypatch, caplog):
    emulate_gpu(monkeypatch, capability)
    assert [select_scoring_device().kind for _ in range(2)] == [expected] * 2
    assert caplog.text.count("no kernels before sm_75") == (expected == "cpu")


@pytest.mark.parametrize("select_device", [select_scoring_device, select_training_device])
@pytest.mark.parametrize(
    ("precision", "cpu_capability", "message"),
    [("bf16", "AVX2", "this CPU does not support"), ("int8", "DEFAULT", "needs AVX2"), ("fp8", "AVX2", "use one of")],
)
def test_an_unsupported_precision_is_refused_with_its_cause(
    select_device, precision, cpu_capability, message, monkeypatch
):
    monkeypatch.setenv("MEDIASTANCE_PRECISION", precision)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: cpu_capability)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: False, raising=False)
    with pytest.raises(ModelError, match=message):
        select_device()


def test_int8_is_refused_on_a_gpu(monkeypatch):
    emulate_gpu(monkeypatch, (9, 0))
    monkeypatch.setenv("MEDIASTANCE_PRECISION", "int8")
    with pytest.raises(ModelError, match="only on a CPU"):
        select_scoring_device()


def test_a_very_large_hub_timeout_is_capped_before_the_client_reads_it():
    code = "import mediastance.models.hub, huggingface_hub.constants as c; print(c.HF_HUB_ETAG_TIMEOUT)"
    environment = os.environ | {"HF_HUB_ETAG_TIMEOUT": "1500000000"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "600"
