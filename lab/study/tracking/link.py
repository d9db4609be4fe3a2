"""A study's link to MLflow. It is only an index, so the study goes on without it and logs the rest later."""

import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

from lab.errors import LabError
from lab.models.manifest import Manifest
from lab.progress import OnNote
from lab.runs.folder import Epoch
from lab.study.file import Study
from lab.study.results import RunResult, StudyResults, TrialResult
from lab.study.servers import Address
from lab.workspace import Workspace

if TYPE_CHECKING:
    from lab.study.tracking.mirror import Mirror

_SECONDS_BETWEEN_TRIES = 120


class Tracking:
    """For the one process that owns the study. Without `on_note`, a fault in MLflow is an error."""

    def __init__(
        self, study: Study, workspace: Workspace, server: Address | None, on_note: OnNote | None
    ) -> None:
        self._study, self._workspace, self._server, self._on_note = study, workspace, server, on_note
        self._trials: dict[str, TrialResult] = {}  # to catch up from, after an outage
        self._mirror: Mirror | None = None
        self._next_try = 0.0
        self._has_warned = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._mirror:
            with suppress(Exception):  # it must not hide why the study stopped; the next command tidies up
                self._mirror.close()

    def begin(self, results: StudyResults) -> None:
        self._remember(results)
        self._connect()

    def run_started(self, trial: TrialResult, run: RunResult) -> None:
        self._trials.setdefault(trial.trial.id, trial)
        self._connect()
        self._log(lambda mirror: mirror.start_run(self._trials[trial.trial.id], run))

    def epoch_ended(self, run: str, epoch: Epoch) -> None:
        self._log(lambda mirror: mirror.log_epoch(run, epoch))

    def trial_changed(self, trial: TrialResult) -> None:
        first = self._trials.setdefault(trial.trial.id, trial)
        if first.trial.variant == trial.trial.variant:  # variants may share a trial, which is shown once
            self._trials[trial.trial.id] = trial
            self._connect()
            self._log(lambda mirror: mirror.log_trial(trial))

    def finish(self, results: StudyResults) -> None:
        self._remember(results)
        self._next_try = 0
        self._connect()
        self._log(lambda mirror: mirror.finish(results))
        if (best := results.best_run) and _has_model(best) and not results.counts()["pending"]:
            try:
                self._log(lambda mirror: mirror.log_model(best))
            except LabError as error:
                if not self._on_note:
                    raise
                self._on_note(f"The best model is not in MLflow: {error}")

    def _remember(self, results: StudyResults) -> None:
        self._trials = {trial.trial.id: trial for trial in results.all_trials}

    def _connect(self) -> None:
        if self._mirror or time.monotonic() < self._next_try:
            return
        if not find_spec("mlflow"):
            self._lose("MLflow is not installed.")
            return
        from lab.study.tracking.mirror import Mirror

        self._mirror = Mirror(self._study, self._workspace, self._server)
        self._log(lambda mirror: mirror.catch_up(list(self._trials.values())))
        self._has_warned &= not self._mirror

    def _log(self, action: Callable[["Mirror"], None]) -> None:
        try:
            if self._mirror:
                action(self._mirror)
        except LabError:  # it names a fault that won't pass by itself
            raise
        except Exception as error:  # MLflow's faults are of many classes
            self._lose(_problem(self._server, error))

    def _lose(self, problem: str) -> None:
        self._mirror, self._next_try = None, time.monotonic() + _SECONDS_BETWEEN_TRIES
        if not self._has_warned:
            _tell(problem, self._on_note)
        self._has_warned = True


def publish_report(
    results: StudyResults, folder: Path, server: Address | None, on_note: OnNote | None
) -> None:
    """Put a report among the artifacts of its study's run, and its attention views on their runs."""
    if not (folder.is_dir() and find_spec("mlflow")):
        return
    from lab.study.tracking.artifacts import log_report

    try:
        log_report(results, folder, server)
    except Exception as error:
        _tell(_problem(server, error, "the report to"), on_note)


def _has_model(run: RunResult) -> bool:
    """Not if the study keeps no weights, or the model's plugin isn't loaded."""
    with suppress(LabError):
        return bool(Manifest.read(run.folder.model_folder))
    return False


def _problem(server: Address | None, error: Exception, what: str = "to") -> str:
    address = server or Address("mlruns/")
    problem = f"Cannot log {what} MLflow at {address.url}: {address.explain(error)}."
    if "Invalid Host header" in problem:
        problem += f" Start the server with --allowed-hosts {urlsplit(address.url).netloc}."
    return problem


def _tell(problem: str, on_note: OnNote | None) -> None:
    if not on_note:
        raise LabError(f"{problem} The results are safe in runs/. Try again when it works.") from None
    on_note(f"{problem} No result is lost: `lab study sync` logs whatever MLflow has missed.")
