"""What has become of one trial and its runs, read from their folders and the study's state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from statistics import fmean, stdev
from typing import Literal

from lab.runs.folder import Epoch, RunFolder, RunRecord
from lab.scoring import Scores, merge_folds
from lab.study.file import Study
from lab.study.schema import BASE
from lab.study.space import describe
from lab.study.state import StudyState, Trial
from lab.workspace import Workspace

State = Literal["complete", "running", "failed", "pending", "pruned"]
Split = Literal["dev", "test"]


@dataclass(frozen=True)
class Summary:
    """A score over seeds. `spread` is the sample standard deviation, and None for one seed."""

    mean: float
    spread: float | None

    @classmethod
    def of(cls, scores: Iterable[float | None]) -> "Summary | None":
        known = [score for score in scores if score is not None]
        return cls(fmean(known), stdev(known) if len(known) > 1 else None) if known else None


@dataclass(frozen=True)
class RunResult:
    seed: int
    folder: RunFolder
    state: State
    record: RunRecord | None  # only when complete
    failure: str | None
    cut_history: Sequence[Epoch] = ()  # only of a run that was pruned while it trained
    fold: int | None = None  # from 0, in a study with type folds

    @cached_property
    def id(self) -> str:
        return self.folder.path.name

    @property
    def is_settled(self) -> bool:
        return self.state not in ("running", "pending")

    @property
    def history(self) -> Sequence[Epoch]:
        return self.record.history if self.record else self.cut_history

    @property
    def name(self) -> str:
        return f"seed {self.seed}" if self.fold is None else f"seed {self.seed}, fold {self.fold + 1}"


@dataclass(frozen=True)
class NeededRun:
    """A run that trials need first, such as their trunk."""

    role: str
    folder: RunFolder
    state: State
    record: RunRecord | None
    failure: str | None


@dataclass(frozen=True)
class Repeat:
    """A trial with one seed: a run, or with type folds, a run for each fold. Scores need them all."""

    seed: int
    runs: list[RunResult]

    @property
    def records(self) -> list[RunRecord]:
        return [run.record for run in self.runs if run.record]

    @property
    def is_complete(self) -> bool:
        return len(self.records) == len(self.runs)

    @cached_property
    def dev(self) -> Scores | None:
        return self._scores("dev")

    @cached_property
    def test(self) -> Scores | None:
        return self._scores("test")

    def _scores(self, split: Split) -> Scores | None:
        by_run = [getattr(run.record, split, None) for run in self.runs]
        if any(scores is None for scores in by_run):
            return None
        if self.runs[0].fold is None:
            return by_run[0]
        return merge_folds([(getattr(record, split), record.few_shot_types) for record in self.records])


@dataclass(frozen=True)
class TrialResult:
    trial: Trial
    label: str
    runs: list[RunResult]  # seed by seed, and within a seed, fold by fold

    @cached_property
    def repeats(self) -> list[Repeat]:
        """One for each seed, complete or not."""
        return [Repeat(seed, [run for run in self.runs if run.seed == seed]) for seed in self.trial.runs]

    @cached_property
    def records(self) -> list[RunRecord]:
        return [run.record for run in self.runs if run.record]

    @property
    def is_complete(self) -> bool:
        return len(self.records) == len(self.runs)

    @cached_property
    def is_settled(self) -> bool:
        """Nothing is left to try, though a run may have failed or been pruned."""
        return all(run.is_settled for run in self.runs)

    @cached_property
    def is_pruned(self) -> bool:
        return any(run.state == "pruned" for run in self.runs)

    @property
    def predicted_nothing(self) -> bool:
        return self.is_complete and not any(repeat.dev and repeat.dev.predicted for repeat in self.repeats)

    @cached_property
    def seconds(self) -> float:
        """The training time of its complete and pruned runs."""
        cut = sum(epoch.seconds for run in self.runs for epoch in run.cut_history)
        return cut + sum(record.seconds for record in self.records)

    @cached_property
    def _summaries(self) -> dict[tuple[str, Split], Summary | None]:
        return {}

    def score(self, name: str, split: Split = "dev") -> Summary | None:
        """Any score of `lab.scoring.Scores`, over the seeds that are complete."""
        if (name, split) not in self._summaries:  # every new result ranks all the others again
            scores = (getattr(getattr(repeat, split), name, None) for repeat in self.repeats)
            self._summaries[name, split] = Summary.of(scores)
        return self._summaries[name, split]

    @property
    def steps_are_runs(self) -> bool:
        """Whether a pruner follows it run by run: a fold has only some types, and one epoch is no curve."""
        first = self.runs[0]
        return first.fold is not None or (first.record is not None and len(first.history) == 1)

    def curve(self, name: str) -> dict[int, float]:
        """A dev score by step: the first run's by epoch, or the mean of the first 1, 2, 3... runs."""
        if not self.steps_are_runs:
            return epoch_curve(self.runs[0].history, name)
        leading = takewhile(lambda run: run.record, self.runs)
        scores = [getattr(run.record and run.record.dev, name, None) or 0 for run in leading]
        return {count: fmean(scores[:count]) for count in range(1, len(scores) + 1)}


def epoch_curve(history: Iterable[Epoch], name: str) -> dict[int, float]:
    return {epoch.epoch: epoch.dev.get(name, 0) for epoch in history}


def dev_mean(trial: TrialResult, name: str) -> float | None:
    """All that any choice between finished trials sees: a mean on dev, once every seed is complete."""
    summary = trial.score(name, "dev") if trial.is_complete else None
    return summary.mean if summary else None


def is_control(study: Study, trial: Trial) -> bool:
    return trial.is_control or study.variants[trial.variant].control_of is not None


def can_be_pruned(study: Study, trial: Trial) -> bool:
    is_searched = bool(study.variants[trial.variant].space) and not trial.is_finalist
    return study.pruner is not None and is_searched and not is_control(study, trial)


def read_trial(study: Study, workspace: Workspace, trial: Trial, state: StudyState) -> TrialResult:
    runs = []
    for seed, names in trial.runs.items():
        for fold, name in enumerate(names):
            folder = RunFolder(workspace.runs / name)
            standing = _read_run(folder, state, study.score_test)
            runs.append(RunResult(seed, folder, *standing, fold=fold if study.type_folds else None))
    if can_be_pruned(study, trial):
        runs = _with_verdict(study, runs, state)
    return TrialResult(trial, label_without(study, trial), runs)


def read_needed(workspace: Workspace, state: StudyState) -> list[NeededRun]:
    folders = {RunFolder(workspace.runs / name): role for name, role in state.needs.items()}
    return [NeededRun(role, folder, *_read_run(folder, state, False)) for folder, role in folders.items()]


def _read_run(
    folder: RunFolder, state: StudyState, needs_test: bool
) -> tuple[State, RunRecord | None, str | None]:
    name = folder.path.name
    record = folder.record if folder.record_file.exists() and name not in state.to_retrain else None
    if record and not needs_test:  # another study may have asked for test; this one doesn't look
        return "complete", record.model_copy(update={"test": None}), None
    if record and record.test:
        return "complete", record, None
    if folder.is_running:
        return "running", None, None
    failure = state.failures.get(name)
    return "failed" if failure else "pending", None, failure


def _with_verdict(study: Study, runs: list[RunResult], state: StudyState) -> list[RunResult]:
    """Pruning is this study's verdict. The folders show only runs that never finished."""
    assert study.pruner is not None
    first_step, first = study.pruner.first_epoch, runs[0]
    cut = state.pruned.get(first.id)
    if cut and cut[-1].epoch >= first_step and not first.folder.record_file.exists():
        runs = [replace(first, cut_history=cut), *runs[1:]]
        return [run if run.record else replace(run, state="pruned", failure=None) for run in runs]
    for step in range(first_step, len(runs)):
        if runs[step - 1].id in state.pruned_after:
            # Another study may train the later runs. They must not change this one's finalists.
            later = [replace(run, state="pruned", record=None, failure=None) for run in runs[step:]]
            return [*runs[:step], *later]
    return runs


def label_without(study: Study, trial: Trial, *paths: str) -> str:
    """The trial's label, less any of these searched paths."""
    variant = trial.variant if len(study.variants) > 1 else ""
    values = {path: value for path, value in trial.values.items() if path not in (*trial.ignores, *paths)}
    return ": ".join(filter(None, (variant, describe(values, trial.values)))) or BASE
