"""Kill `lab study run` at seeded moments, and check that the study ends as if nothing had happened.

    python -m benchmarks.kills --kills 50

Each command is forked from this process, which has loaded the libraries, and signals itself. A moment is a
count of events or of CPU time, so it doesn't depend on the machine's load. The report is not written.
"""

import argparse
import json
import os
import random
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import optuna
import torch
import yaml
from optuna.storages.journal import JournalFileBackend, JournalStorage
from sqlalchemy import Engine, event
from torch.optim.optimizer import register_optimizer_step_post_hook

from lab.cli.main import main as lab
from lab.neural.training import STEPS_IN_A_ROUND
from lab.runs.folder import RunFolder
from lab.study.file import read_study
from lab.study.folder import StudyFolder
from lab.study.results import StudyResults, read_results
from lab.study.runner import run_study
from lab.study.tracking import database
from lab.workspace import Workspace
from tests.tiny import build_bert, write_corpus

# The kinds of moment, each with the most events of its kind that may pass first.
DATABASE, ANYWHERE = "creating MLflow's database", "anywhere, in milliseconds of CPU"
MOMENTS = {
    DATABASE: 500,
    "training": 45,
    "saving a run": 40,
    "writing a checkpoint": 5,
    "logging to MLflow": 150,
    "writing the ledger or Optuna's journal": 40,
    ANYWHERE: 1500,
}
SIGNALS = signal.SIGKILL, signal.SIGTERM, signal.SIGINT
FILE_EVENTS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir"}


@dataclass
class Kill:
    moment: str
    events_left: int
    signal: signal.Signals

    def arm(self, workspace: Workspace) -> None:
        def count(moment: str, events: int = 1) -> None:
            if moment == self.moment and self.events_left > 0:
                self.events_left -= events
                if self.events_left <= 0:
                    (workspace.root / "fired").touch()
                    os.kill(os.getpid(), self.signal)

        def on_file(name: str, arguments: tuple[Any, ...]) -> None:
            path = str(arguments[0]) if name in FILE_EVENTS else ""
            if "/.new" in path:
                count("saving a run")
            elif path.endswith("checkpoint.partial"):
                count("writing a checkpoint")
            elif "/runs/studies/" in path:
                count("writing the ledger or Optuna's journal")

        def on_statement(connection: Any, *_: Any) -> None:
            count(DATABASE if ".creating" in str(connection.engine.url) else "logging to MLflow")

        sys.addaudithook(on_file)
        event.listen(Engine, "after_cursor_execute", on_statement)
        register_optimizer_step_post_hook(lambda *_: count("training"))
        if self.moment == ANYWHERE:
            signal.signal(signal.SIGVTALRM, lambda *_: count(ANYWHERE, self.events_left))
            signal.setitimer(signal.ITIMER_VIRTUAL, self.events_left / 1000)


def write_study(folder: Path, trials: int) -> Path:
    for name, write in ("corpus", write_corpus), ("encoder", build_bert):
        (folder / name).mkdir()
        write(folder / name)
    training = {"epochs": 4, "batch_size": 4, "learning_rate": 1e-2, "head_learning_rate": 1e-2}
    study = {
        "name": "kills",
        "base": {
            "data": {"path": "corpus", "language": "ru"},
            "model": {"kind": "one_pass", "encoder": "encoder", "precision": "float32", "training": training},
            "device": "cpu",
        },
        "search": {"model.training.dropout": {"low": 0.05, "high": 0.3}},
        "variants": {"joint": {"set": {"model.kind": "joint", "model.training.epochs": 2}, "search": {}}},
        "sampler": {"kind": "tpe", "trials": trials},
        "score_test": True,
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    return folder / "study.yaml"


def run_command(study: Path, workspace: Workspace, kill: Kill | None) -> bool:
    """Whether the kill came before the study's end."""
    if not (child := os.fork()):
        code = 1
        try:
            os.chdir(workspace.root)
            sys.stdout = sys.stderr = (workspace.root / "log").open("w", buffering=1)
            steps = (workspace.root / "steps").open("ab", buffering=0)
            register_optimizer_step_post_hook(lambda *_: steps.write(b"."))
            signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits none
            sys.argv = ["lab", "study", "run", str(study)]
            with patch("lab.report.page.write_report"), patch("lab.report.summary.findings", lambda _: []):
                if kill:
                    kill.arm(workspace)
                lab()
        except SystemExit as stop:
            code = int(stop.code or 0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    has_fired = (workspace.root / "fired").exists()
    (workspace.root / "fired").unlink(missing_ok=True)
    expected = (-kill.signal, 128 + kill.signal) if kill and has_fired else (0,)
    assert code in expected, f"{kill} ended with {code}:\n{(workspace.root / 'log').read_text()}"
    return has_fired


def outcome(results: StudyResults) -> dict[str, Any]:
    """All that the study found, less the time that it took."""
    timeless: Any = {"seconds": True, "history": {"__all__": {"seconds"}}}
    return {
        run.id: (
            run.record and run.record.model_dump(exclude=timeless),
            [file.read_bytes() for file in sorted(run.folder.path.rglob("*.safetensors"))],
            [run.folder.predictions_file(split).read_bytes() for split in ("dev", "test")],
        )
        for trial in results.trials
        for run in trial.runs
    }


def check_indexes(results: StudyResults) -> None:
    client = database.connect(results.workspace)
    logged = database.all_runs(client, database.study_experiments(client)[0].experiment_id)
    runs = {run.id: run for trial in results.trials for run in trial.runs}
    assert len(logged) == 1 + len(results.trials) + len(runs), "MLflow has lost or repeated a run"
    assert {each.info.status for each in logged} == {"FINISHED"}
    for each in logged:
        if run := runs.get(each.data.tags[database.KEY]):
            curve = client.get_metric_history(each.info.run_id, "curves/loss")
            assert [point.value for point in curve] == [epoch.loss for epoch in run.history]
    journal = JournalStorage(JournalFileBackend(str(StudyFolder(results.workspace, "kills").journal)))
    studies = [
        optuna.load_study(study_name=f"kills/{name}", storage=journal) for name in results.study.variants
    ]
    assert [each.state.name for study in studies for each in study.trials] == ["COMPLETE"] * len(
        results.trials
    )


def demonstrate(folder: Path, kills: int, trials: int, seed: int) -> dict[str, Any]:
    path = write_study(folder, trials)
    study, steps = read_study(path), []
    with register_optimizer_step_post_hook(lambda *_: steps.append(1)):
        expected = outcome(run_study(study, Workspace(folder / "unbroken"), on_note=len))
    draw, done = random.Random(seed), []
    studies = repeated = 0
    while len(done) < kills:  # a study that ends first is checked, and another begins
        studies += 1
        workspace, before, seconds = Workspace(folder / f"broken-{studies}"), len(done), {}
        workspace.root.mkdir()
        while True:
            is_new = not database.database_file(workspace).exists()
            kinds = [DATABASE] if is_new and len(done) == before else list(MOMENTS)[1:]
            moment = kinds[len(done) % len(kinds)]
            kill = Kill(moment, draw.randint(1, MOMENTS[moment]), draw.choice(SIGNALS))
            if not run_command(path, workspace, kill if len(done) < kills else None):
                break
            done.append(kill)
            counts = read_results(study, workspace).counts()
            assert not counts["running"] and not counts["failed"], f"{kill} left {counts}"
            for file in workspace.runs.glob("*/run.json"):
                took = RunFolder(file.parent).record.seconds
                assert seconds.setdefault(file, took) == took, f"{file.parent.name} was trained twice"
        results = read_results(study, workspace)
        assert outcome(results) == expected, "the results differ from those of an unbroken study"
        assert all(RunFolder(file.parent).record.seconds == took for file, took in seconds.items())
        check_indexes(results)
        again = (workspace.root / "steps").stat().st_size - len(steps)
        assert 0 <= again <= STEPS_IN_A_ROUND * (len(done) - before), f"{again} steps were repeated"
        repeated += again
        shutil.rmtree(workspace.root)
    return {
        "kills": len(done),
        "by_signal": Counter(each.signal.name for each in done),
        "by_moment": Counter(each.moment for each in done),
        "studies": studies,
        "runs_in_each": len(expected),
        "steps_in_each": len(steps),
        "steps_repeated": repeated,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--trials", type=int, default=6, help="TPE's budget in each study")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    # Thread pools don't survive a fork, and tiny runs end before a checkpoint is due.
    os.environ.update(TOKENIZERS_PARALLELISM="false", LAB_CHECKPOINT_SECONDS="0")
    for variable in "LAB_STORAGE", "LAB_TRACKING":
        os.environ.pop(variable, None)
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(demonstrate(Path(folder), options.kills, options.trials, options.seed), indent=2))


if __name__ == "__main__":
    main()
