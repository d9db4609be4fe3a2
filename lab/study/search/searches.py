"""The samplers and pruners of a study's variants, and its journal for optuna-dashboard."""

from collections.abc import Iterator
from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.study import StudyDirection

from lab.runs.folder import Epoch
from lab.study.file import Study
from lab.study.search.params import as_optuna_trial
from lab.study.search.pruning import Pruning
from lab.study.search.sampling import Sampling
from lab.study.space import Axis, Range, Values, lists_numbers
from lab.study.state import Trial
from lab.study.trial_results import RunResult, TrialResult, can_be_pruned, epoch_curve


class Searches:
    def __init__(self, study: Study, journal: Path) -> None:
        self._study, self._journal = study, Journal(study, journal)
        self._samplings = {
            name: Sampling(study, variant)
            for name, variant in study.variants.items()
            if study.samples(variant)
        }
        self._by_epoch, self._by_run = (
            {name: Pruning(study.pruner, f"{study.name}/{name}") for name in study.variants if study.pruner}
            for _ in range(2)
        )

    def record(self, result: TrialResult) -> None:
        trial, first = result.trial, result.runs[0]
        if trial.is_finalist:  # the fresh seeds must steer nothing
            return
        self._journal.record(result)
        if sampling := self._samplings.get(trial.variant):
            sampling.record(result)
        if not can_be_pruned(self._study, trial):
            return
        by_epoch, by_run = self._by_epoch[trial.variant], self._by_run[trial.variant]
        by_epoch.add(trial.id)
        by_run.add(trial.id)
        if not result.steps_are_runs:
            by_epoch.end(trial.id, result.curve(self._study.objective), is_pruned=not first.record)
        elif result.is_settled:
            by_run.end(trial.id, self._sums(result), is_pruned=not result.is_complete)

    def points(self, variant: str) -> Iterator[Values]:
        return self._samplings[variant].points()

    def stops_at(self, trial: Trial, epoch: Epoch) -> bool:
        """Whether the trial is pruned at this epoch of its first run."""
        curve = epoch_curve([epoch], self._study.objective)
        return self._by_epoch[trial.variant].should_stop(trial.id, curve)

    def stops_after(self, result: TrialResult) -> RunResult | None:
        """The run after which the trial is pruned, if it is now."""
        trial = result.trial
        if result.is_settled or not result.steps_are_runs or not can_be_pruned(self._study, trial):
            return None
        pruning, sums = self._by_run[trial.variant], self._sums(result)
        pruning.add(trial.id)
        return result.runs[len(sums) - 1] if pruning.should_stop(trial.id, sums) else None

    def _sums(self, result: TrialResult) -> dict[int, float]:
        """The median pruner judges by the best step so far, and of sums that is the latest."""
        return {count: count * mean for count, mean in result.curve(self._study.objective).items()}


class Journal:
    """The trials that have ended, which the lab never reads. Each command writes it anew."""

    def __init__(self, study: Study, file: Path) -> None:
        for leftover in file.parent.glob(f"{file.name}*"):
            leftover.unlink()
        # The default lock is a symbolic link, which some file systems refuse.
        storage = JournalStorage(JournalFileBackend(str(file), JournalFileOpenLock(str(file))))
        directions = [StudyDirection.MAXIMIZE] * len(study.objectives)
        self._study = study
        self._studies = {
            name: optuna.create_study(
                storage=storage, study_name=f"{study.name}/{name}", directions=directions
            )
            for name in study.variants
        }
        self._recorded: set[tuple[str, str]] = set()

    def record(self, result: TrialResult) -> None:
        variant = self._study.variants[result.trial.variant]
        if result.is_settled and (variant.name, result.trial.id) not in self._recorded:
            self._recorded.add((variant.name, result.trial.id))
            space = {path: _to_show(axis) for path, axis in variant.space.items()}
            self._studies[variant.name].add_trial(as_optuna_trial(self._study, space, result))


def _to_show(axis: Axis) -> Axis:
    """A reader wants the numbers themselves, and not their places."""
    if isinstance(axis, Range) or not lists_numbers(axis):
        return axis
    number = int if all(isinstance(choice, int) for choice in axis) else float
    return Range.model_construct(low=number(min(axis)), high=number(max(axis)))
