"""What has become of one trial and its runs, read from their folders and the ledger."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean, stdev
from typing import Literal

from lab.runs.folder import Epoch, RunFolder, RunRecord
from lab.scoring import Scores
from lab.scoring.exact_match import scores_from_counts
from lab.study.file import Study
from lab.study.folder import Ledger, Trial
from lab.study.schema import BASE
from lab.study.space import describe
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
    cut_history: Sequence[Epoch] = ()  # only of the run at which its trial was pruned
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
        return self._merged("dev")

    @cached_property
    def test(self) -> Scores | None:
        return self._merged("test")

    def _merged(self, split: Split) -> Scores | None:
        """Each type is scored by the run in which it was few-shot."""
        scores = [getattr(run.record, split, None) for run in self.runs]
        if self.runs[0].fold is None or None in scores:
            return None if None in scores else scores[0]
        types = {
            name: counts
            for record in self.records
            for name, counts in getattr(record, split).types.items()
            if name in record.few_shot_types
        }
        gold, predicted, correct = (
            +Counter({name: getattr(counts, key) for name, counts in types.items()})
            for key in ("gold", "predicted", "correct")
        )
        return scores_from_counts(gold, predicted, correct, list(types))


@dataclass(frozen=True)
class TrialResult:
    trial: Trial
    label: str
    runs: list[RunResult]  # seed by seed, and within a seed, fold by fold

    @cached_property
    def repeats(self) -> list[Repeat]:
        """One for each seed, complete or not."""
        seeds = dict.fromkeys(run.seed for run in self.runs)
        return [Repeat(seed, [run for run in self.runs if run.seed == seed]) for seed in seeds]

    @cached_property
    def records(self) -> list[RunRecord]:
        return [run.record for run in self.runs if run.record]

    @property
    def is_complete(self) -> bool:
        return len(self.records) == len(self.runs)

    @cached_property
    def is_settled(self) -> bool:
        """Nothing is left to try, though a seed may have failed or been pruned."""
        return all(run.is_settled for run in self.runs)

    @cached_property
    def is_pruned(self) -> bool:
        return any(run.state == "pruned" for run in self.runs)

    @property
    def predicted_nothing(self) -> bool:
        return self.is_complete and not any(record.dev.predicted for record in self.records)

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


def dev_mean(trial: TrialResult, name: str) -> float | None:
    """All that any choice between finished trials sees: a mean on dev, once every seed is complete."""
    summary = trial.score(name, "dev") if trial.is_complete else None
    return summary.mean if summary else None


def can_be_pruned(study: Study, trial: Trial) -> bool:
    variant = study.variants[trial.variant]
    return bool(study.pruner and variant.space and not variant.control_of and not trial.is_finalist)


def read_trial(study: Study, workspace: Workspace, trial: Trial, ledger: Ledger) -> TrialResult:
    runs = [
        _read_run(study, RunFolder(workspace.runs / run), seed, ledger.failures.get(run))
        for seed, run in trial.runs.items()
    ]
    # Pruning is this study's verdict on the first seed. The folder shows only a run that never finished.
    if (cut := ledger.pruned.get(runs[0].id)) and _verdict_holds(study, trial, runs[0].folder, cut):
        runs = [run if run.record else RunResult(run.seed, run.folder, "pruned", None, None) for run in runs]
        runs[0] = replace(runs[0], cut_history=cut)
    return TrialResult(trial, label_without(study, trial), runs)


def _verdict_holds(study: Study, trial: Trial, folder: RunFolder, cut: Sequence[Epoch]) -> bool:
    is_late_enough = study.pruner is not None and cut[-1].epoch >= study.pruner.first_epoch
    return is_late_enough and can_be_pruned(study, trial) and not folder.record_file.exists()


def _read_run(study: Study, folder: RunFolder, seed: int, failure: str | None) -> RunResult:
    record = folder.record if folder.record_file.exists() else None
    if record and not study.score_test:  # another study may have asked for test; this one doesn't look
        return RunResult(seed, folder, "complete", record.model_copy(update={"test": None}), None)
    if record and record.test:
        return RunResult(seed, folder, "complete", record, None)
    if folder.is_running:
        return RunResult(seed, folder, "running", None, None)
    return RunResult(seed, folder, "failed" if failure else "pending", None, failure)


def label_without(study: Study, trial: Trial, *paths: str) -> str:
    """The trial's label, less any of these searched paths."""
    variant = trial.variant if len(study.variants) > 1 else ""
    values = {path: value for path, value in trial.values.items() if path not in (*trial.ignores, *paths)}
    return ": ".join(filter(None, (variant, describe(values, trial.values)))) or BASE
