"""Shows a study in MLflow as nested runs: the study, its trials, and their runs."""

import json
import time
from collections.abc import Mapping, Sequence
from functools import cached_property

from mlflow import MlflowClient

from lab.runs.folder import Epoch, RunRecord
from lab.study.file import Study
from lab.study.results import RunResult, StudyResults, TrialResult, objective_of
from lab.study.servers import Address
from lab.study.space import as_text
from lab.study.tracking import database, entries
from lab.study.tracking.artifacts import log_best_model
from lab.study.tracking.database import STUDY_KEY
from lab.study.tracking.nodes import NAME, NOTE, PARENT, Node, Nodes
from lab.workspace import Workspace

_NUMBER = "lab.number"  # of a trial, in the order of logging; it begins the names of the trial and its runs
_LONGEST_NAME, _LONGEST_NOTE = 250, 5000


class Mirror:
    """Every call can be repeated: it logs only what MLflow lacks. A run's status is set last."""

    def __init__(self, study: Study, workspace: Workspace, server: Address | None) -> None:
        self._study, self._workspace, self._server = study, workspace, server
        self._last_epochs: dict[str, int] = {}  # of the curves that are still growing, by run

    @cached_property
    def _client(self) -> MlflowClient:
        return database.connect(self._workspace, self._server)

    @cached_property
    def _experiment(self) -> str:
        artifacts = None if self._server else database.artifact_root(self._workspace)
        return database.experiment_of(self._client, self._study.name, artifacts)

    @cached_property
    def _nodes(self) -> Nodes:
        return Nodes(self._client, self._experiment)

    def catch_up(self, trials: Sequence[TrialResult]) -> None:
        """Show these trials and no others."""
        study = self._study
        tags = {"objective": study.objective, "seeds": as_text(study.seeds), "sampler": study.sampler.kind}
        self._nodes.reopen(self._nodes.ensure(STUDY_KEY, {NAME: study.name} | tags))
        self._show_only(trials)

    def _show_only(self, trials: Sequence[TrialResult]) -> None:
        wanted = {STUDY_KEY}
        for trial in trials:
            if runs := [run.id for run in trial.runs if run.is_settled or self._awaits_test(run)]:
                wanted |= {_key(trial), *runs}
        for key in self._nodes.by_key.keys() - wanted:
            self._nodes.discard(key)
        for trial in trials:
            if _key(trial) in wanted:
                self.log_trial(trial)
        entries.save_view(self._client, self._experiment, self._study, trials)

    def _awaits_test(self, run: RunResult) -> bool:
        """Such a run counts as pending, but its entry holds, with whatever the user has added to it."""
        node = self._nodes.by_key.get(run.id)
        return node is not None and node.status == "FINISHED" and run.folder.record_file.exists()

    def start_run(self, trial: TrialResult, run: RunResult) -> None:
        parent = self._trial_node(trial)
        self._nodes.reopen(parent)
        if not self._awaits_test(run):
            self._nodes.discard(run.id)
            self._run_node(parent, run)
            self._last_epochs[run.id] = -1

    def log_epoch(self, run: str, epoch: Epoch) -> None:
        """A resumed run tells its first epochs again."""
        if epoch.epoch > self._last_epochs.get(run, epoch.epoch):
            self._nodes.log(self._nodes.by_key[run], points=entries.curves([[epoch]]))
            self._last_epochs[run] = epoch.epoch

    def log_trial(self, trial: TrialResult) -> None:
        """Log the trial's runs that have ended, and its means once they all have."""
        scores = entries.trial_scores(self._study, trial)
        if (old := self._nodes.by_key.get(_key(trial))) and _contradicts(old, scores):
            self._nodes.discard(_key(trial))
        node = self._trial_node(trial)
        for run in trial.runs:
            if run.record or run.failure or run.cut_history:
                self._log_run(node, run)
            elif run.id in self._nodes.by_key:
                self._run_node(node, run)  # its parent may be new
        if trial.is_complete:
            if entries.LOSS_CURVE not in node.metrics:
                self._log_json(node, "questions.json", entries.questions(trial))
                self._nodes.log(node, points=entries.curves([record.history for record in trial.records]))
            self._nodes.log(node, scores, entries.shared_settings(trial.records))
            self._nodes.end(node, "FINISHED", trial.seconds)
        elif trial.is_settled:
            self._nodes.end(node, "KILLED" if trial.is_pruned else "FAILED", trial.seconds)

    def _log_run(self, parent: Node, run: RunResult) -> None:
        """One that failed or was pruned has no scores, so that it can't pass for a result."""
        status, note = entries.outcome(run)
        note = note[:_LONGEST_NOTE]
        scores = entries.run_scores(self._study, run.record) if run.record else {}
        last_epoch = self._last_epochs.pop(run.id, None)
        if last_epoch is None and (old := self._nodes.by_key.get(run.id)):
            ended_alike = old.status == status and (run.record or old.tags.get(NOTE) == note)
            if not ended_alike or _contradicts(old, scores):
                self._nodes.discard(run.id)
        if run.id not in self._nodes.by_key:
            last_epoch = -1
        node = self._run_node(parent, run)
        if run.record and (node.status != status or scores.keys() - node.metrics.keys()):
            self._log_files(node, run, run.record)
        epochs = [epoch for epoch in run.history if last_epoch is not None and epoch.epoch > last_epoch]
        settings = entries.shared_settings([run.record] if run.record else [])
        self._nodes.log(
            node, scores, settings, {NOTE: note} if NOTE not in node.tags else {}, entries.curves([epochs])
        )
        self._nodes.end(node, status, _seconds(run))

    def _log_files(self, node: Node, run: RunResult, record: RunRecord) -> None:
        self._log_json(node, "questions.json", record.questions)
        self._log_json(node, "run.json", record.model_dump(mode="json"))
        for split in ("dev", "test") if record.test else ("dev",):
            if (file := run.folder.predictions_file(split)).exists():
                self._client.log_artifact(node.id, str(file), "predictions")

    def _log_json(self, node: Node, name: str, value: object) -> None:
        self._client.log_text(node.id, json.dumps(value, ensure_ascii=False, indent=2), name)

    def _trial_node(self, trial: TrialResult) -> Node:
        nodes = self._nodes.by_key
        old = nodes.get(_key(trial))
        number = (old and old.tags.get(_NUMBER)) or str(
            1 + max(int(node.tags.get(_NUMBER, 0)) for node in nodes.values())
        )
        tags = {
            NAME: f"T{number} {entries.short_name(self._study, trial)}"[:_LONGEST_NAME],
            PARENT: nodes[STUDY_KEY].id,
            _NUMBER: number,
            "setting": trial.label[:_LONGEST_NOTE],
            "variant": trial.trial.variant,
            "level": "finalist" if trial.trial.is_finalist else "trial",
        }
        node = self._nodes.ensure(_key(trial), tags, min(map(_start, trial.runs)))
        self._nodes.log(node, params=entries.searched(self._study, trial))
        return node

    def _run_node(self, parent: Node, run: RunResult) -> Node:
        number, setting = parent.tags[NAME].split(" ", 1)
        name = f"{number} {run.name}: {setting}"[:_LONGEST_NAME]
        return self._nodes.ensure(run.id, {NAME: name, PARENT: parent.id}, _start(run))

    def finish(self, results: StudyResults) -> None:
        trials = results.all_trials
        self._show_only(trials)
        node, best, counts = self._nodes.by_key[STUDY_KEY], results.best_trial, results.counts()
        score = objective_of(self._study, best) if best else None
        label = best.label[:_LONGEST_NOTE] if best else "none"
        self._nodes.log(node, {} if score is None else {"objective": score}, tags={"best": label})
        status = "KILLED" if counts["pending"] else "FAILED" if counts["failed"] else "FINISHED"
        self._nodes.end(node, status, sum(trial.seconds for trial in trials))
        self.close()

    def log_model(self, run: RunResult) -> None:
        log_best_model(self._client, self._experiment, run.folder, self._nodes.by_key[run.id].id)

    def close(self) -> None:
        for node in self._nodes.by_key.values():
            if node.status == "RUNNING":
                self._nodes.end(node, "KILLED", time.time() - node.started / 1000)


def _key(trial: TrialResult) -> str:
    return f"trial-{trial.trial.id}"


def _contradicts(node: Node, scores: Mapping[str, float]) -> bool:
    """As when the run was trained again, or the study has another objective or no longer looks at test."""
    return any(scores.get(key) != value for key, value in node.metrics.items() if entries.is_score(key))


def _seconds(run: RunResult) -> float:
    return run.record.seconds if run.record else sum(epoch.seconds for epoch in run.cut_history)


def _start(run: RunResult) -> float:
    return run.folder.record_file.stat().st_mtime - run.record.seconds if run.record else time.time()
