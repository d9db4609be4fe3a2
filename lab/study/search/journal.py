"""A journal of the trials that have ended, for optuna-dashboard. The lab never reads it."""

from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.study import StudyDirection

from lab.study.file import Study
from lab.study.search.params import as_optuna_trial
from lab.study.space import Axis, Range, lists_numbers
from lab.study.trial_results import TrialResult


class Journal:
    """One Optuna study for each variant. Written anew by each command, so a kill can't leave it corrupt."""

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
