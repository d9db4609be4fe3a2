"""Choices by the kind of GPU, with torch's answers about it stood in for."""

import os
import subprocess
import sys

import pytest
import torch

from lab.errors import LabError
from lab.neural.device import explain_out_of_memory, pick_device, pick_precision

CUDA_13 = ["sm_75", "sm_80", "sm_90a", "sm_100", "sm_120", "compute_120"]


@pytest.fixture
def with_gpu(monkeypatch):
    def install(capability, kernels=CUDA_13):
        answers = {
            "is_available": True,
            "device_count": 1,
            "get_device_name": "Tesla",
            "get_device_capability": capability,
            "get_arch_list": kernels,
            "is_bf16_supported": capability >= (8, 0),
        }
        for name, answer in answers.items():
            monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)

    return install


@pytest.mark.parametrize(
    ("capability", "kernels", "precision"),
    [
        ((6, 0), ["sm_60"], "float32"),
        ((7, 5), CUDA_13, "float16"),
        ((8, 9), CUDA_13, "bfloat16"),
        ((13, 0), CUDA_13, "bfloat16"),
        ((9, 0), ["gfx90a"], "bfloat16"),
    ],
)
def test_a_gpu_gets_the_precision_that_it_computes_in(with_gpu, capability, kernels, precision):
    with_gpu(capability, kernels)
    assert pick_precision("auto", pick_device("auto")) == precision


@pytest.mark.parametrize(
    ("capability", "kernels", "build"),
    [((7, 0), CUDA_13, "CUDA 12.6"), ((12, 0), ["sm_90"], "the newest CUDA")],
)
def test_a_gpu_with_no_kernels_is_told_which_build_it_needs(with_gpu, capability, kernels, build):
    with_gpu(capability, kernels)
    with pytest.raises(LabError, match=f"no kernels for the Tesla.*build for {build}"):
        pick_device("auto")
    assert pick_device("cpu").type == "cpu"


def test_apples_gpu_is_used_only_when_named_and_present(monkeypatch):
    monkeypatch.setattr(torch.mps, "is_available", lambda: False)
    with pytest.raises(LabError, match="no device 'mps'"):
        pick_device("mps")
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    assert pick_precision("auto", pick_device("mps")) == "float32"
    assert pick_device("auto").type == "cpu"


def test_running_out_of_memory_names_the_setting():
    with pytest.raises(LabError, match="Lower the_setting"), explain_out_of_memory("Lower the_setting"):
        torch.empty(2**60, dtype=torch.uint8)


@pytest.mark.skipif(sys.platform != "linux", reason="reads GNU OpenMP's report")
def test_waiting_threads_sleep_so_that_a_busy_machine_keeps_its_pace():
    environment = {key: value for key, value in os.environ.items() if "OMP_" not in key}
    command = [sys.executable, "-c", "import lab.neural.device"]
    ran = subprocess.run(command, env=environment | {"OMP_DISPLAY_ENV": "verbose"}, capture_output=True)
    assert b"GOMP_SPINCOUNT = '0'" in ran.stderr
