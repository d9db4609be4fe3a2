"""Where a study stands and how its trials rank, read from the run folders."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Any, get_args

from lab.errors import LabError
from lab.scoring import Scores
from lab.study.file import Study
from lab.study.folder import StudyFolder
from lab.study.planning import Planner
from lab.study.state import StudyState
from lab.study.trial_results import (
    NeededRun,
    Repeat,
    RunResult,
    Split,
    State,
    Summary,
    TrialResult,
    dev_mean,
    is_control,
    label_without,
    read_needed,
    read_trial,
)
from lab.study.trials import finalist_of, refresh_trials
from lab.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = [
    "NeededRun",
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


@dataclass(frozen=True, repr=False)
class StudyResults:
    study: Study
    workspace: Workspace
    trials: list[TrialResult]  # distinct, in the file's order
    unproposed: dict[str, int]  # how many more trials TPE will choose, by variant
    listed: list[TrialResult] = field(compare=False)  # a trial that variants share is here once for each
    state: StudyState = field(compare=False)
    planner: Planner = field(compare=False)
    finalists: list[TrialResult] = field(default_factory=list)  # on their fresh seeds, once chosen

    @classmethod
    def of(
        cls, planner: Planner, workspace: Workspace, state: StudyState, listed: Sequence[TrialResult]
    ) -> "StudyResults":
        """From the results of the state's trials, and so far without the finalists."""
        study = planner.study
        unproposed = {name: state.unproposed.get(name, 0) for name in study.variants}
        if minutes := study.sampler.minutes:
            for name in unproposed:
                if sum(result.seconds for result in listed if result.trial.variant == name) >= 60 * minutes:
                    unproposed[name] = 0
        firsts: dict[str, TrialResult] = {}
        for result in listed:
            if firsts.setdefault(result.trial.id, result).is_pruned and not result.is_pruned:
                firsts[result.trial.id] = result  # a variant that isn't pruned trains it whole
        return cls(study, workspace, list(firsts.values()), unproposed, list(listed), state, planner)

    @cached_property
    def needed(self) -> list[NeededRun]:
        """The trunks, teachers and members that the trials need first."""
        return read_needed(self.workspace, self.state)

    @property
    def all_trials(self) -> list[TrialResult]:
        """The search's and the finalists."""
        return [*self.trials, *self.finalists]

    @property
    def runs(self) -> list[RunResult]:
        return [run for trial in self.all_trials for run in trial.runs]

    @property
    def runs_and_needs(self) -> list[RunResult | NeededRun]:
        return [*self.runs, *self.needed]

    @property
    def runs_in_a_repeat(self) -> int:
        return self.study.type_folds or 1

    @property
    def unproposed_runs(self) -> int:
        return sum(self.unproposed.values()) * len(self.study.seeds) * self.runs_in_a_repeat

    @cached_property
    def ranked(self) -> list[TrialResult]:
        return rank(self.study, self.trials)

    @property
    def leaders(self) -> list[TrialResult]:
        """The best trial and those that tie with it. None lead among zeros."""
        return [trial for trial in self.ranked if self.place(trial) == 1]

    @property
    def best_trial(self) -> TrialResult | None:
        """The best finalist, or else the best trial. Neither a control nor a score of 0 is ever the best."""
        return next(iter(self.deciding._scoring_contenders), None)

    @property
    def best_run(self) -> RunResult | None:
        """The best trial's best seed on dev. With type folds, that seed's first fold."""
        if not (trial := self.best_trial):
            return None
        return max(trial.repeats, key=lambda repeat: getattr(repeat.dev, self.study.objective)).runs[0]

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
            (tuple(dev_mean(trial, name) or 0 for name in self.study.objectives), trial)
            for trial in self._contenders(self.ranked)
        ]
        front: list[tuple[tuple[float, ...], TrialResult]] = []
        for point, trial in sorted(points, key=lambda pair: pair[0], reverse=True):
            if any(point) and (not front or point == front[-1][0] or point[-1] > front[-1][0][-1]):
                front.append((point, trial))
        return [trial for _, trial in front]

    @property
    def _search_is_over(self) -> bool:
        """Controls can't qualify, so the finalists don't wait for them."""
        return not self.unproposed_runs and all(trial.is_settled for trial in self.contenders)

    @property
    def is_over(self) -> bool:
        """Nothing is left to train, though runs may have failed."""
        are_chosen = self._search_is_over and not self.unchosen_finalist_runs
        return are_chosen and all(trial.is_settled for trial in self.all_trials)

    @property
    def qualified(self) -> list[TrialResult]:
        """The trials that go on to the fresh seeds. None do until the search is over."""
        if not self.study.finalists or not self._search_is_over:
            return []
        return self._scoring_contenders[: self.study.finalists.trials]

    @property
    def _scoring_contenders(self) -> list[TrialResult]:
        return self._contenders(trial for trial in self.ranked if self.place(trial))

    @property
    def contenders(self) -> list[TrialResult]:
        """The trials that are not controls."""
        return self._contenders(self.trials)

    def _contenders(self, trials: Iterable[TrialResult]) -> list[TrialResult]:
        return [result for result in trials if not is_control(self.study, result.trial)]

    @property
    def unchosen_finalist_runs(self) -> int:
        if not (rule := self.study.finalists) or self.finalists:
            return 0
        searched = len(self.contenders) + sum(self.unproposed.values())
        trials = len(self.qualified) if self._search_is_over else min(rule.trials, searched)
        return trials * len(rule.seeds) * self.runs_in_a_repeat

    @cached_property
    def final(self) -> "StudyResults | None":
        """The finalists as a study of their own, on the fresh seeds alone, once they are all complete."""
        rule = self.study.finalists
        if not (rule and self.finalists and all(trial.is_complete for trial in self.finalists)):
            return None
        study = replace(self.study, seeds=tuple(rule.seeds), finalists=None, pruner=None)
        unproposed = dict.fromkeys(self.unproposed, 0)
        return replace(self, study=study, trials=self.finalists, unproposed=unproposed, finalists=[])

    @property
    def deciding(self) -> "StudyResults":
        """The results that name the winner."""
        return self.final or self

    def counts(self) -> dict[str, int]:
        """Distinct runs by state. Only a study with a pruner has a count of pruned ones."""
        counts = Counter({run.id: run.state for run in self.runs}.values())
        counts["pending"] += self.unproposed_runs + self.unchosen_finalist_runs
        return {state: counts[state] for state in get_args(State) if state != "pruned" or self.study.pruner}

    @property
    def seed_deviation(self) -> float | None:
        """How much a trial's objective varies from seed to seed, pooled over the complete trials."""
        summaries = (trial.score(self.study.objective) for trial in self._contenders(self.ranked))
        variances = [summary.spread**2 for summary in summaries if summary and summary.spread is not None]
        return fmean(variances) ** 0.5 if variances else None

    def to_dataframe(self) -> "DataFrame":
        """A row for each trial, the best first, with its searched values and its mean scores."""
        from pandas import DataFrame

        trials = [*self.ranked, *(trial for trial in self.trials if not trial.is_complete), *self.finalists]
        return DataFrame([self._row(trial) for trial in trials])

    def _row(self, result: TrialResult) -> dict[str, Any]:
        trial, objective = result.trial, self.study.objective
        role = "control" if is_control(self.study, trial) else "finalist" if trial.is_finalist else "trial"
        state = next((run.state for run in result.runs if run.state != "complete"), "complete")
        row: dict[str, Any] = {
            "setting": result.label,
            "variant": trial.variant,
            "role": role,
            "state": state,
        }
        row |= {path: value for path, value in trial.values.items() if path not in trial.ignores}
        first = result.repeats[0]
        splits: dict[Split, Scores | None] = {"dev": first.dev, "test": first.test}
        for split, scores in splits.items() if result.is_complete else ():
            for name in dict.fromkeys([objective, *scores.summary()]) if scores else ():
                summary = result.score(name, split)
                row[f"{split}_{name}"] = summary and summary.mean
                if name == objective:
                    row[f"{split}_{name}_spread"] = summary and summary.spread
        return row

    def _repr_html_(self) -> str:
        table = self.to_dataframe()
        shown = [name for name in table if name in ("setting", "role", "state") or self._is_objective(name)]
        return str(table[shown].to_html(index=False, na_rep="", float_format="{:.2f}".format))

    def _is_objective(self, column: str) -> bool:
        return column.partition("_")[2].removesuffix("_spread") in self.study.objectives

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {state}" for state, count in self.counts().items())
        return f"<StudyResults of {self.study.name}: {counts}>"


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
    planner, state = Planner(study), StudyFolder(workspace, study.name).read_for(study.file)
    refresh_trials(planner, state, check_data)
    return results_in(planner, workspace, state)


def results_in(planner: Planner, workspace: Workspace, state: StudyState) -> StudyResults:
    """Of the trials that the state lists."""
    study = planner.study
    listed = [read_trial(study, workspace, trial, state) for trial in state.trials]
    results = StudyResults.of(planner, workspace, state, listed)
    with suppress(LabError):  # without the corpus, finalists that were never planned count as pending
        chosen = [finalist_of(planner, result.trial, state) for result in results.qualified]
        return replace(results, finalists=[read_trial(study, workspace, trial, state) for trial in chosen])
    return results
