"""Where a model runs, and in what precision."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from lab.errors import LabError
from lab.neural.settings import Precision

_HALVES = {"bfloat16": torch.bfloat16, "float16": torch.float16}
_FIRST_TENSOR_CORES = 7, 0  # the V100's compute capability


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    present = ["cpu", *(["cuda"] if gpus else []), *gpus, *(["mps"] if torch.mps.is_available() else [])]
    if name not in present:
        raise LabError(f"This machine has no device '{name}'. Choose from: auto, {', '.join(present)}.")
    device = torch.device(name)
    if device.type == "cuda":
        _check_kernels(device)
    return device


def _check_kernels(gpu: torch.device) -> None:
    """A kernel runs on later GPUs of its own generation. Its source, `compute_`, runs on any later one."""
    capability = torch.cuda.get_device_capability(gpu)
    builds = [
        (kind, (int(major), int(minor)))
        for kind, major, minor in re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    ]
    runs = (
        built <= capability and (kind == "compute" or built[0] == capability[0]) for kind, built in builds
    )
    if not builds or any(runs):  # AMD's GPUs have other names
        return
    is_old = capability < min(built for _, built in builds)
    raise LabError(
        f"torch {torch.__version__} has no kernels for the {torch.cuda.get_device_name(gpu)}, whose compute "
        f"capability is {capability[0]}.{capability[1]}. Install torch's build for "
        f"{'CUDA 12.6 (cu126)' if is_old else 'the newest CUDA'}, as pytorch.org/get-started shows, "
        "or set device: cpu."
    )


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"CPU, {torch.get_num_threads()} threads" if device.type == "cpu" else "Apple GPU"


def pick_precision(precision: Precision, device: torch.device) -> Precision:
    """`auto` is a half precision only where the hardware computes in it; emulated, it is the slower."""
    if precision not in ("auto", "int8"):
        return precision
    if device.type == "cuda":
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return "bfloat16"
        return "float16" if torch.cuda.get_device_capability(device) >= _FIRST_TENSOR_CORES else "float32"
    return (
        "bfloat16" if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16") else "float32"
    )


def predicts_in_int8(precision: Precision, device: torch.device) -> bool:
    return precision == "int8" and device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))


def autocast(precision: Precision, device: torch.device) -> torch.autocast:
    half = _HALVES.get(pick_precision(precision, device))
    return torch.autocast(device.type, half, enabled=half is not None)


def loss_scaler(precision: Precision, device: torch.device) -> torch.amp.GradScaler:
    """It keeps small gradients from vanishing in float16, and does nothing in another precision."""
    # Each halving of too high a scale skips a step, and an adaptation has only a few dozen.
    is_needed = pick_precision(precision, device) == "float16"
    return torch.amp.GradScaler(device.type, init_scale=256, growth_interval=200, enabled=is_needed)


def full_precision(device: torch.device) -> torch.autocast:
    """For the small end of a head, where sums need the digits and shapes change at every step."""
    return torch.autocast(device.type, enabled=False)


def batch_pieces(device: torch.device, width: int) -> int:
    """For prediction: what suits a CPU's caches, or what keeps a GPU busy for longer than Python takes."""
    return 2048 * 384 // max(384, width) if device.type == "cpu" else 2**24 // max(256, width)


def filler_rows(rows: int, sizes_per_doubling: int) -> int:
    """How many rows to add to a matrix, so that shapes recur: each new one compiles a bfloat16 kernel."""
    return -rows % max(32, (1 << rows.bit_length()) // (2 * sizes_per_doubling))


def to_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """Copy without waiting for the GPU, so that the next batch is prepared while it works."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    if device.type == "mps" and tensor.is_floating_point():  # it has no float64
        tensor = tensor.float()
    return tensor.to(device)


def is_out_of_memory(error: Exception) -> bool:
    """The CPU, Apple's GPUs and CUDA's own graph calls raise a plain RuntimeError."""
    return isinstance(error, MemoryError) or bool(
        re.search("out of memory|can't allocate memory", str(error))
    )


@contextmanager
def explain_out_of_memory(advice: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise LabError(f"Out of memory. {advice}") from error
        raise
