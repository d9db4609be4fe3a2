"""The loop that runs a study, and bringing Optuna and MLflow up to date without training."""

import errno
import os
import time
import warnings
from contextlib import closing
from pathlib import Path

from lab.errors import LabError
from lab.progress import OnNote, Progress, silent
from lab.runs.folder import Epoch
from lab.study.executors import Ended, Executor, LocalProcesses, Step, ThisProcess
from lab.study.file import Study, read_study
from lab.study.folder import StudyFolder
from lab.study.forecast import check_pending
from lab.study.planning import Planner
from lab.study.queue import TrialQueue
from lab.study.results import StudyResults, read_results, results_in
from lab.study.search.searches import Journal
from lab.study.servers import NO_SERVERS, Servers
from lab.study.state import StudyState
from lab.study.tracking import Tracking
from lab.study.trials import list_trials
from lab.study.weights import claim_of, wanted_weights
from lab.workspace import Workspace

_FULL_DISK = os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "not enough space on the disk"


def run_study(
    study: Study | Path | str,
    workspace: Workspace | Path | str | None = None,
    workers: int = 1,
    progress: Progress = silent,
    on_note: OnNote = warnings.warn,
    servers: Servers = NO_SERVERS,
    max_minutes: float | None = None,
    retrain: bool = False,
    executor: Executor | None = None,
) -> StudyResults:
    """Train every run of the study that isn't complete, or with `retrain`, every run.

    A run that fails is recorded in the results and doesn't stop the others. None starts after
    `max_minutes`. An `executor` takes the place of the workers,
    and is closed at the end. With several workers, call this under `if __name__ == "__main__":`.
    """
    deadline = time.monotonic() + 60 * (float("inf") if max_minutes is None else max_minutes)
    study, workspace = _resolve(study, workspace)
    folder, planner = StudyFolder(workspace, study.name), Planner(study)
    with closing(executor or _local_executor(study, workers)) as executor, folder.lock(progress):
        progress("checking the runs", 0)
        state = folder.read_for(study.file)
        state.failures = {}
        list_trials(planner, state)
        if retrain:
            _mark_for_retraining(results_in(planner, workspace, state))
        for note in check_pending(results_in(planner, workspace, state)):
            on_note(note)
        queue = TrialQueue(planner, folder, state)
        queue.save()
        with Tracking(study, workspace, servers.tracking, on_note) as mlflow:
            progress("indexing the finished runs", 0)
            mlflow.begin(queue.results())
            _train_all(queue, executor, workspace, mlflow, _StudyProgress(progress, state), deadline, on_note)
            queue.check_inputs(finds_new=True)
            mlflow.finish(results := queue.results())
    return results


def _train_all(
    queue: TrialQueue,
    executor: Executor,
    workspace: Workspace,
    mlflow: Tracking,
    progress: "_StudyProgress",
    deadline: float,
    on_note: OnNote,
) -> None:
    def listen(run: str, event: Step | Epoch) -> bool:
        if isinstance(event, Step):
            progress.step(run, event)
            return False
        mlflow.epoch_ended(run, event)
        return queue.prunes(run, event)

    changed = []
    while True:
        # Hand out the runs whose needs are met, and ask the sampler for more when there are none.
        started = []
        while executor.has_room and time.monotonic() < deadline:
            if job := queue.next_job():
                executor.start(job, workspace.runs)
                started.append(job.id)
            elif added := queue.add_trials():
                changed += added
            else:
                break

        # The bookkeeping comes while the workers are busy.
        if started or changed:
            queue.save()
            progress.count(queue.results())
        for trial in changed:
            mlflow.trial_changed(trial)
        for run in started:
            progress.step(run, Step("starting", 0))
            for trial in queue.trials_with(run)[:1]:
                mlflow.run_started(trial, next(result for result in trial.runs if result.id == run))
        if not queue.under_way:
            return

        # Record what comes back.
        changed = []
        if endings := executor.wait(listen):
            queue.check_inputs()
        for ended in endings:
            _check_disk(ended)
            progress.end(ended.run)
            if ended.failure and queue.under_way[ended.run].weights and queue.trials_with(ended.run):
                on_note(f"The run {ended.run} could not be trained again for its weights: {ended.failure}")
            changed += queue.record(ended)


def sync_study(
    study: Study | Path | str,
    workspace: Workspace | Path | str | None = None,
    servers: Servers = NO_SERVERS,
    progress: Progress = silent,
) -> StudyResults:
    """Write Optuna's journal and MLflow's runs from the run folders. It trains and deletes nothing."""
    study, workspace = _resolve(study, workspace)
    folder = StudyFolder(workspace, study.name)
    with folder.lock(progress):
        progress("indexing the finished runs", 0)
        results = read_results(study, workspace)
        results.state.finalists = [result.trial for result in results.finalists]
        claim_of(study, results.state).runs |= wanted_weights(study, [*results.listed, *results.finalists])
        folder.write(results.state)
        journal = Journal(study, folder.journal)
        for result in results.listed:
            journal.record(result)
        with Tracking(study, workspace, servers.tracking, None) as mlflow:
            mlflow.begin(results)
            mlflow.finish(results)
    return results


class _StudyProgress:
    """The share of this command's runs. Trunks that come first have their own, since their pace differs."""

    def __init__(self, progress: Progress, state: StudyState) -> None:
        self._progress, self._state = progress, state
        self._under_way: dict[str, float] = {}
        self._ended = self._left = 0

    def count(self, results: StudyResults) -> None:
        counts = results.counts()
        self._left = counts["pending"] + counts["running"]

    def end(self, run: str) -> None:
        self._under_way.pop(run, None)
        self._ended += run not in self._state.needs

    def step(self, run: str, step: Step) -> None:
        self._under_way[run], roles = step.done, self._state.needs
        shares = [done for name, done in self._under_way.items() if name not in roles]
        total = self._ended + max(self._left, len(shares), 1)
        label = ", ".join(filter(None, (roles.get(run, f"run {self._ended + 1} of {total}"), step.activity)))
        if shares or self._ended:
            self._progress(label, (self._ended + sum(shares)) / total)
        else:
            self._progress(label, min(self._under_way.values()))


def _resolve(study: Study | Path | str, workspace: Workspace | Path | str | None) -> tuple[Study, Workspace]:
    if isinstance(workspace, Path | str):
        workspace = Workspace(Path(workspace).resolve())
    return study if isinstance(study, Study) else read_study(study), workspace or Workspace.find()


def _local_executor(study: Study, workers: int) -> Executor:
    if workers < 1:
        raise LabError(f"workers must be 1 or more, not {workers}.")
    if workers == 1:
        return ThisProcess()
    if named := next((run.device for run in study.spanning_runs if ":" in run.device), None):
        raise LabError(
            f"device: {named} names one GPU, but each worker takes its own. "
            "Use device: auto, and choose the GPUs with CUDA_VISIBLE_DEVICES."
        )
    return LocalProcesses(workers)


def _mark_for_retraining(results: StudyResults) -> None:
    """In the state, so that the plain command finishes a retraining that was interrupted."""
    state, folders = results.state, [run.folder for run in results.runs_and_needs]
    state.to_retrain |= {folder.path.name for folder in folders if folder.record_file.exists()}
    state.pruned, state.pruned_after = {}, set()


def _check_disk(ended: Ended) -> None:
    """On a full disk, every other run would fail alike."""
    if ended.failure and any(sign in ended.failure for sign in _FULL_DISK):
        raise LabError(
            f"The disk is full: {ended.failure}\nThe finished runs are whole. Free some space, as with "
            "`lab study clean`, and run the same command again."
        )
