"""What a study itself costs for each trial, and how long `lab study status` takes at the end.

    python -m benchmarks.overhead --trials 1000

The runs are scripted: each writes a run folder without training. Optuna and MLflow are the real ones.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from lab.runs.plan import RunPlan
from lab.study.file import read_study
from lab.study.runner import run_study
from lab.workspace import Workspace
from tests.study.helpers import DROPOUT, TEMPLATE, write_run, write_study
from tests.tiny import write_corpus

SEARCH = {
    DROPOUT: {"low": 0, "high": 0.9},
    "model.training.learning_rate": {"low": 1e-5, "high": 1e-3, "log": True},
    TEMPLATE: ["keyword", "examples", "components"],
}


def measure(folder: Path, trials: int) -> dict[str, Any]:
    (folder / "corpus").mkdir()
    write_corpus(folder / "corpus")
    path = write_study(folder, search=SEARCH, sampler={"kind": "tpe", "trials": trials})
    starts = []

    def execute(plan: RunPlan, runs: Path, _: object, on_epoch: object, **options: object) -> None:
        starts.append(time.process_time())
        write_run(plan, runs, 1 - plan.settings.model.training.dropout, on_epoch=on_epoch)

    with patch("lab.runs.execution.execute", execute), patch("lab.runs.execution.check_run"):
        run_study(read_study(path), Workspace(folder), on_note=len)
    costs, tenth = [1000 * (end - start) for start, end in pairwise(starts)], trials // 10
    statuses = [time_status(path) for _ in range(3)]
    (folder / "corpus/dev.jsonl").touch()
    return {
        "cpu_ms_a_trial_by_tenth": [
            round(median(costs[at : at + tenth])) for at in range(0, 10 * tenth, tenth)
        ],
        "status": statuses,
        "status_after_touching_the_data": time_status(path),
        "runs_with_weights": len(list(folder.glob("runs/*/model"))),
    }


def time_status(study: Path) -> dict[str, Any]:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began, used = time.monotonic(), cpu()
    out = subprocess.check_output([sys.executable, "-m", "lab", "study", "status", study], cwd=study.parent)
    seconds = {"wall_s": round(time.monotonic() - began, 2), "cpu_s": round(cpu() - used, 2)}
    return seconds | {"answer": out.decode().strip()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(Path(folder), parser.parse_args().trials), indent=2))


if __name__ == "__main__":
    main()
