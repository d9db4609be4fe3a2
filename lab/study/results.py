"""Where a study stands and how its trials rank, read from the run folders."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import get_args

from lab.errors import LabError
from lab.study.file import Study
from lab.study.folder import Ledger, StudyFolder
from lab.study.trial_results import (
    Repeat,
    RunResult,
    Split,
    State,
    Summary,
    TrialResult,
    dev_mean,
    label_without,
    read_trial,
)
from lab.study.trials import finalist_of, refresh_trials
from lab.workspace import Workspace

__all__ = [
    "Repeat",
    "RunResult",
    "Split",
    "StudyResults",
    "Summary",
    "TrialResult",
    "label_without",
    "objective_of",
    "rank",
    "read_results",
]


@dataclass(frozen=True)
class StudyResults:
    study: Study
    workspace: Workspace
    trials: list[TrialResult]  # distinct, in the file's order
    unproposed: dict[str, int]  # how many more trials TPE will choose, by variant
    finalists: list[TrialResult] = field(default_factory=list)  # on their fresh seeds, once chosen

    @classmethod
    def of(
        cls, study: Study, workspace: Workspace, ledger: Ledger, listed: Sequence[TrialResult]
    ) -> "StudyResults":
        """From the results of the ledger's trials, and so far without the finalists."""
        unproposed = dict(ledger.unproposed)
        if minutes := study.sampler.minutes:
            for name in unproposed:
                if sum(each.seconds for each in listed if each.trial.variant == name) >= 60 * minutes:
                    unproposed[name] = 0
        firsts: dict[str, TrialResult] = {}
        for each in listed:
            if firsts.setdefault(each.trial.id, each).is_pruned and not each.is_pruned:
                firsts[each.trial.id] = each  # a variant that isn't pruned trains it whole
        return cls(study, workspace, list(firsts.values()), unproposed)

    @property
    def unproposed_runs(self) -> int:
        return sum(self.unproposed.values()) * len(self.study.seeds)

    @cached_property
    def ranked(self) -> list[TrialResult]:
        return rank(self.study, self.trials)

    @property
    def leaders(self) -> list[TrialResult]:
        """The best trial and those that tie with it. None lead among zeros."""
        return [trial for trial in self.ranked if self.place(trial) == 1]

    @property
    def best_run(self) -> RunResult | None:
        """The best seed on dev of the best trial, or of the best finalist. A control is never the best."""
        if not (trials := self.deciding._scoring_contenders):
            return None
        return max(
            trials[0].runs, key=lambda run: getattr(run.record and run.record.dev, self.study.objective)
        )

    def place(self, trial: TrialResult) -> int | None:
        """1 for the best. Equal trials share a place, and one that scores 0 has none."""
        score = objective_of(self.study, trial)
        return self._places[score] if score else None

    @cached_property
    def _places(self) -> dict[float | None, int]:
        places = list(enumerate(self.ranked, 1))
        return {objective_of(self.study, trial): place for place, trial in reversed(places)}

    @cached_property
    def pareto_front(self) -> list[TrialResult]:
        """The trials that no other beats on one objective without losing on the other, in ranked order."""
        points = [
            (tuple(dev_mean(each, name) or 0 for name in self.study.objectives), each)
            for each in self._contenders(self.ranked)
        ]
        front: list[tuple[tuple[float, ...], TrialResult]] = []
        for point, trial in sorted(points, key=lambda pair: pair[0], reverse=True):
            if any(point) and (not front or point == front[-1][0] or point[-1] > front[-1][0][-1]):
                front.append((point, trial))
        return [trial for _, trial in front]

    @property
    def _search_is_over(self) -> bool:
        return not self.unproposed_runs and all(trial.is_settled for trial in self.trials)

    @property
    def qualified(self) -> list[TrialResult]:
        """The trials that go on to the fresh seeds. None do until the search is over."""
        if not self.study.finalists or not self._search_is_over:
            return []
        return self._scoring_contenders[: self.study.finalists.trials]

    @property
    def _scoring_contenders(self) -> list[TrialResult]:
        return self._contenders(trial for trial in self.ranked if self.place(trial))

    def _contenders(self, trials: Iterable[TrialResult]) -> list[TrialResult]:
        return [each for each in trials if not self.study.variants[each.trial.variant].control_of]

    @property
    def unchosen_finalist_runs(self) -> int:
        if not (rule := self.study.finalists) or self.finalists:
            return 0
        searched = len(self._contenders(self.trials)) + sum(self.unproposed.values())
        return len(rule.seeds) * (len(self.qualified) if self._search_is_over else min(rule.trials, searched))

    @cached_property
    def final(self) -> "StudyResults | None":
        """The finalists as a study of their own, on the fresh seeds alone, once they are all complete."""
        rule = self.study.finalists
        if not (rule and self.finalists and all(each.is_complete for each in self.finalists)):
            return None
        study = replace(self.study, seeds=tuple(rule.seeds), finalists=None, pruner=None)
        return StudyResults(study, self.workspace, self.finalists, dict.fromkeys(self.unproposed, 0))

    @property
    def deciding(self) -> "StudyResults":
        """The results that name the winner."""
        return self.final or self

    def counts(self) -> dict[str, int]:
        """Distinct runs by state. Only a study with a pruner has a count of pruned ones."""
        runs = {run.id: run.state for trial in (*self.trials, *self.finalists) for run in trial.runs}
        counts = Counter(runs.values())
        counts["pending"] += self.unproposed_runs + self.unchosen_finalist_runs
        return {state: counts[state] for state in get_args(State) if state != "pruned" or self.study.pruner}


def objective_of(study: Study, trial: TrialResult) -> float | None:
    return dev_mean(trial, study.objective)


def rank(study: Study, trials: Iterable[TrialResult]) -> list[TrialResult]:
    """The complete trials, best first. Equal ones stay in the order given."""
    complete = (trial for trial in trials if trial.is_complete)
    return sorted(complete, key=lambda trial: -(objective_of(study, trial) or 0))


def read_results(study: Study, workspace: Workspace, check_data: bool = True) -> StudyResults:
    """Needs neither torch, Optuna nor MLflow, and writes nothing.

    Without `check_data`, an unchanged study file has the trials that it last ran, and no corpus is read.
    """
    ledger = StudyFolder(workspace, study.name).read()
    refresh_trials(study, ledger, check_data)
    listed = [read_trial(study, workspace, trial, ledger) for trial in ledger.trials]
    results = StudyResults.of(study, workspace, ledger, listed)
    with suppress(LabError):  # without the corpus, finalists that were never planned count as pending
        finalists = [finalist_of(study, each.trial, ledger) for each in results.qualified]
        return replace(results, finalists=[read_trial(study, workspace, each, ledger) for each in finalists])
    return results
