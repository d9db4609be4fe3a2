"""Mirrors a study in MLflow as nested runs: the study, its trials, and their seeds."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256

from mlflow.entities import Run, RunTag

from lab.runs.folder import Epoch, RunRecord
from lab.study.file import Study
from lab.study.results import RunResult, StudyResults, Summary, TrialResult, objective_of
from lab.study.servers import Servers
from lab.study.space import as_text
from lab.study.tracking import database
from lab.study.tracking import old_entries as entries
from lab.study.tracking.database import KEY
from lab.study.tracking.view import save_view
from lab.workspace import Workspace

_CONTENT = "lab.content"  # a digest of what was logged, set last: without it, the logging was cut short
_NAME, _PARENT, _NOTE = "mlflow.runName", "mlflow.parentRunId", "mlflow.note.content"
_STUDY_KEY = "study"


@dataclass
class _Node:
    """An MLflow run, with what this process knows of it."""

    id: str
    tags: dict[str, str]
    status: str = "RUNNING"
    last_epoch: int | None = -1  # None until MLflow is asked

    @classmethod
    def of(cls, run: Run) -> "_Node":
        return cls(run.info.run_id, dict(run.data.tags), run.info.status, None)


class Tracker:
    """Every call can be repeated: it logs only what MLflow lacks.

    On a cluster, only `log_epoch` may be called out of turn. `live` names the runs that are being trained.
    """

    def __init__(self, study: Study, workspace: Workspace, servers: Servers) -> None:
        self._study, self._is_shared = study, servers.storage is not None
        self._client = database.connect(workspace, servers.tracking)
        artifacts = None if servers.tracking else database.artifact_root(workspace)
        self._experiment = database.experiment_of(self._client, study.name, artifacts)
        self._nodes: dict[str, _Node] = {}
        self._placed: set[str] = set()  # a trial that two variants share keeps the name that it got first

    def reconcile(self, trials: Collection[TrialResult], live: Collection[str]) -> None:
        """Make MLflow mirror these trials. Stale and half-logged runs go to its bin."""
        self.close(trials, live)
        contents: dict[str, str | None] = {_STUDY_KEY: None}
        for trial in trials:
            contents[_trial_key(trial)] = _digest(trial.records) if trial.is_complete else None
            contents |= {run.id: _content(run) for run in trial.runs if run.is_settled or run.id in live}
        self._nodes, self._placed = {}, set()
        for run in database.all_runs(self._client, self._experiment):
            if (key := run.data.tags.get(KEY)) is None:
                continue  # the user's own
            is_current = key in contents and run.data.tags.get(_CONTENT) == contents[key]
            if key not in self._nodes and is_current and (contents[key] or not run.data.params):
                self._nodes[key] = _Node.of(run)
            else:
                self._client.delete_run(run.info.run_id)
        study = self._study
        seeds, sampler = as_text(study.seeds), study.sampler.kind
        tags = {_NAME: study.name, "objective": study.objective, "seeds": seeds, "sampler": sampler}
        self._set_status(self._node(_STUDY_KEY, tags), "RUNNING")
        save_view(self._client, self._experiment, study, [])
        for trial in trials:
            self._log_ended(trial)

    def start_run(self, trial: TrialResult, run: RunResult) -> None:
        self._look_up(trial)
        if earlier := self._nodes.pop(run.id, None):  # an attempt that another machine left
            self._client.delete_run(earlier.id)
        self._set_status(self._trial_node(trial), "RUNNING")
        self._run_node(trial, run)

    def log_epoch(self, run: str, epoch: Epoch) -> None:
        if node := self._nodes.get(run):
            self._log_curves(node, [epoch])

    def sync(self, trial: TrialResult) -> None:
        """Log the trial's runs that have ended, and the trial itself once they all have."""
        self._look_up(trial)
        self._log_ended(trial)

    def finish(self, results: StudyResults, live: Collection[str]) -> None:
        node, deciding = self._nodes[_STUDY_KEY], results.deciding
        best = objective_of(self._study, deciding.ranked[0]) if deciding.ranked else None
        self._client.log_batch(node.id, entries.metrics({"objective": best}))
        self._set_tags(node, {"best": deciding.leaders[0].label[:5000] if best else "none"})
        counts = results.counts()
        if not live and not counts["pending"]:
            self._set_status(node, "FAILED" if counts["failed"] else "FINISHED")
        self.close([*results.trials, *results.finalists], live)

    def close(self, trials: Iterable[TrialResult], live: Collection[str]) -> None:
        """Leave nothing RUNNING but the live runs and their parents."""
        parents = [_trial_key(trial) for trial in trials if any(run.id in live for run in trial.runs)]
        database.close_interrupted(
            self._client, self._experiment, {*live, *parents, _STUDY_KEY} if live else ()
        )

    def _look_up(self, trial: TrialResult) -> None:
        """Learn what other machines have logged of this trial."""
        for key in (_trial_key(trial), *(run.id for run in trial.runs)) if self._is_shared else ():
            self._nodes.pop(key, None)
            for run in database.runs_with_key(self._client, self._experiment, key):
                self._nodes[key] = _Node.of(run)

    def _log_ended(self, trial: TrialResult) -> None:
        for run in trial.runs:
            if run.record:
                self._log_run(self._run_node(trial, run), run, run.record)
            elif run.failure or run.cut_history:
                self._log_stopped(self._run_node(trial, run), run)
        if trial.is_complete:
            self._log_trial(self._trial_node(trial), trial)
        elif trial.is_settled:
            self._set_status(self._trial_node(trial), "KILLED" if trial.is_pruned else "FAILED")

    def _log_stopped(self, node: _Node, run: RunResult) -> None:
        """With no scores, so that it can't pass for a result. MLflow has no status for pruning."""
        if _CONTENT not in node.tags:
            self._log_curves(node, run.cut_history)
            note = (
                f"Failed: {run.failure}" if run.failure else f"Pruned at epoch {run.cut_history[-1].epoch}."
            )
            self._set_tags(node, {_NOTE: note[:5000], _CONTENT: _content(run) or ""})
        self._set_status(node, "FAILED" if run.failure else "KILLED")

    def _log_run(self, node: _Node, run: RunResult, record: RunRecord) -> None:
        if _CONTENT not in node.tags:
            self._log_curves(node, record.history)
            scores = entries.final_scores(record) | {"objective": getattr(record.dev, self._study.objective)}
            self._client.log_batch(node.id, entries.metrics(scores), entries.params(record.settings))
            self._log_json(node, "questions.json", record.questions)
            self._log_json(node, "run.json", record.model_dump(mode="json"))
            for split in ("dev", "test") if record.test else ("dev",):
                if (file := run.folder.predictions_file(split)).exists():
                    self._client.log_artifact(node.id, str(file), "predictions")
            self._set_tags(node, {_NOTE: "\n\n".join(record.notes)[:5000], _CONTENT: _digest([record])})
        self._set_status(node, "FINISHED")

    def _log_trial(self, node: _Node, trial: TrialResult) -> None:
        if _CONTENT not in node.tags:
            by_seed = [entries.final_scores(record) for record in trial.records]
            summaries = {key: Summary.of(scores.get(key) for scores in by_seed) for key in by_seed[0]}
            means: dict[str, float | None] = {key: each.mean for key, each in summaries.items() if each}
            if objective := trial.score(self._study.objective):
                means |= {"objective": objective.mean, "objective_spread": objective.spread}
            settings = {key: value for key, value in trial.records[0].settings.items() if key != "seed"}
            self._client.log_batch(node.id, entries.metrics(means), entries.params(settings))
            self._log_json(node, "questions.json", trial.records[0].questions)
            self._set_tags(node, {_CONTENT: _digest(trial.records)})
        self._set_status(node, "FINISHED")

    def _log_curves(self, node: _Node, history: Iterable[Epoch]) -> None:
        if node.last_epoch is None:
            logged = self._client.get_metric_history(node.id, entries.LOSS_CURVE)
            node.last_epoch = max((point.step for point in logged), default=-1)
        if new := [epoch for epoch in history if epoch.epoch > node.last_epoch]:
            self._client.log_batch(node.id, [point for epoch in new for point in entries.curve_points(epoch)])
            node.last_epoch = new[-1].epoch

    def _log_json(self, node: _Node, name: str, value: object) -> None:
        self._client.log_text(node.id, json.dumps(value, ensure_ascii=False, indent=2), name)

    def _trial_node(self, trial: TrialResult) -> _Node:
        tags = {_NAME: trial.label[:250], _PARENT: self._nodes[_STUDY_KEY].id, "variant": trial.trial.variant}
        tags["level"] = "finalist" if trial.trial.is_finalist else "trial"
        key = _trial_key(trial)
        return self._nodes[key] if key in self._placed and key in self._nodes else self._node(key, tags)

    def _run_node(self, trial: TrialResult, run: RunResult) -> _Node:
        return self._node(
            run.id, {_NAME: f"seed {run.seed}, {trial.label}"[:250], _PARENT: self._trial_node(trial).id}
        )

    def _node(self, key: str, tags: Mapping[str, str]) -> _Node:
        if key not in self._nodes:
            tags = {**tags, KEY: key}
            self._nodes[key] = _Node(self._client.create_run(self._experiment, tags=tags).info.run_id, tags)
        self._placed.add(key)
        self._set_tags(self._nodes[key], tags)
        return self._nodes[key]

    def _set_tags(self, node: _Node, tags: Mapping[str, str]) -> None:
        if changed := {key: value for key, value in tags.items() if node.tags.get(key, "") != value}:
            self._client.log_batch(node.id, tags=[RunTag(key, value) for key, value in changed.items()])
            node.tags |= changed

    def _set_status(self, node: _Node, status: str) -> None:
        if node.status != status:
            if status == "RUNNING":
                self._client.update_run(node.id, status)
            else:
                self._client.set_terminated(node.id, status)
            node.status = status


def _trial_key(trial: TrialResult) -> str:
    return f"trial-{trial.trial.id}"


def _content(run: RunResult) -> str | None:
    if run.record:
        return _digest([run.record])
    ending = run.failure or "".join(epoch.model_dump_json() for epoch in run.cut_history)
    return sha256(ending.encode()).hexdigest()[:16] if ending else None


def _digest(records: Iterable[RunRecord]) -> str:
    return sha256("".join(sorted(record.model_dump_json() for record in records)).encode()).hexdigest()[:16]
