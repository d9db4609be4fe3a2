"""Stopping a trial that falls behind the others at the same step, where all have had the same luck."""

from collections.abc import Mapping

import optuna
from optuna.pruners import BasePruner, HyperbandPruner, MedianPruner
from optuna.trial import TrialState

from lab.study.schema import Pruner

_TRIALS_BEFORE_MEDIAN = 5


class Pruning:
    """Curves by trial id. A pruner keeps its state in a study, so finished curves are replayed into one."""

    def __init__(self, settings: Pruner, name: str) -> None:
        pruner: BasePruner = MedianPruner(_TRIALS_BEFORE_MEDIAN, n_warmup_steps=settings.first_epoch)
        if settings.kind == "hyperband":
            pruner = HyperbandPruner(min_resource=settings.first_epoch)
        # Hyperband picks a trial's bracket by the study's name and the trial's number.
        self._study = optuna.create_study(study_name=name, direction="maximize", pruner=pruner)
        self._trials: dict[str, optuna.Trial] = {}
        self._last_steps: dict[str, int] = {}
        self._ended: set[str] = set()

    def add(self, trial: str) -> None:
        if trial not in self._trials:
            self._trials[trial] = self._study.ask()

    def end(self, trial: str, curve: Mapping[int, float], is_pruned: bool) -> None:
        if curve and trial not in self._ended:
            self.should_stop(trial, curve)
            self._ended.add(trial)
            if is_pruned:
                self._study.tell(self._trials[trial], state=TrialState.PRUNED)
            else:
                self._study.tell(self._trials[trial], max(curve.values()))

    def should_stop(self, trial: str, curve: Mapping[int, float]) -> bool:
        """The verdict on the last of these steps, unless it has been given before."""
        if trial in self._ended:  # pruned here, but another variant wants it whole
            return False
        verdict = False
        for step, score in curve.items():
            if step > self._last_steps.get(trial, 0):
                self._last_steps[trial] = step
                self._trials[trial].report(score, step)
                verdict = self._trials[trial].should_prune()
        return verdict
