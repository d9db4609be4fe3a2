"""How long a run will take on this machine. What was timed once is remembered, and needs no torch."""

import json
import os
import platform
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from lab.files import write_text
from lab.runs.plan import RunPlan, digest_of

_MACHINE_VARIABLES = "CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS"


class Timings:
    """Small values by key, each in a file of its own, so that processes can share them."""

    def __init__(self, device: str) -> None:
        variables = [os.environ.get(name) for name in _MACHINE_VARIABLES]
        machine = platform.node(), os.cpu_count(), device, variables, version("torch"), version("mrc-lab")
        cache = Path(os.environ.get("LAB_CACHE") or user_cache_path("mrc-lab"))
        self._folder = cache / "timings" / digest_of(machine)

    def get(self, key: Any) -> Any:
        with suppress(OSError, ValueError):
            return json.loads((self._folder / digest_of(key)).read_bytes())
        return None

    def put(self, key: Any, value: Any) -> None:
        with suppress(OSError):  # a read-only home only costs the timing again
            write_text(self._folder / digest_of(key), json.dumps(value))


def estimate_seconds(plan: RunPlan) -> float:
    """Of the run alone, without those that it needs."""
    timings, key = Timings(plan.settings.device), _amount_of_work(plan)
    if (seconds := timings.get(key)) is None:
        from lab.models.timing import time_model
        from lab.runs.execution import untrained_model

        seconds = time_model(untrained_model(plan), plan.task, timings)
        timings.put(key, seconds)
    return float(seconds)


def _amount_of_work(plan: RunPlan) -> Any:
    """The same for the seeds of a trial, though each may draw its own support and questions."""
    data = {split: digest for split, digest in plan.corpus.digests.items() if split != "train"}
    train = plan.corpus.digests["train"] if plan.settings.data.shots is None else None
    return (
        plan.settings.model_dump(mode="json", exclude={"seed", "objective"}),
        plan.model_identity,
        data,
        train,
    )
