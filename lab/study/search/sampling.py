"""TPE's proposals."""

from collections.abc import Iterator

import optuna
from optuna.distributions import BaseDistribution
from optuna.storages import InMemoryStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from lab.study.file import Study
from lab.study.search.params import as_optuna_trial, distribution_of, from_param
from lab.study.space import Values, Variant, cells
from lab.study.trial_results import TrialResult

_TPE_DRAWS = 10
_RANDOM_DRAWS = 50


class _TPE(optuna.samplers.TPESampler):
    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        """All trials have one space, so the first tells it. Optuna would compare them all, at every draw."""
        if study.directions[1:]:  # Optuna then samples each path on its own
            return {}
        distributions = study.get_trials(deepcopy=False)[0].distributions
        return {path: axis for path, axis in sorted(distributions.items()) if not axis.single()}


class Sampling:
    """Draws in an Optuna study of its own, in memory, so that repeats stay out of the journal."""

    def __init__(self, study: Study, variant: Variant) -> None:
        self._study, self._space, self._storage = study, variant.space, InMemoryStorage()
        directions = [StudyDirection.MAXIMIZE] * len(study.objectives)
        self._history = optuna.create_study(storage=self._storage, directions=directions)
        self._history_id = self._storage.get_study_id_from_name(self._history.study_name)
        self._ids: dict[str, int] = {}  # Optuna's, by the lab's

    def record(self, result: TrialResult) -> None:
        """A trial is RUNNING until it has ended, which keeps TPE from proposing its like meanwhile."""
        new, known = as_optuna_trial(self._study, self._space, result), self._ids.get(result.trial.id)
        if known is None:
            self._ids[result.trial.id] = self._storage.create_new_trial(self._history_id, new)
        elif result.is_settled and not self._storage.get_trial(known).state.is_finished():
            for step, score in new.intermediate_values.items():
                self._storage.set_trial_intermediate_value(known, step, score)
            self._storage.set_trial_state_values(known, new.state, new.values)

    def points(self) -> Iterator[Values]:
        """The most promising first. The caller takes the first that is new."""
        settings = self._study.sampler
        distributions = {path: distribution_of(axis) for path, axis in self._space.items()}
        # Optuna stores no sampler state. A seed that follows the trial's number survives a resume.
        seed = (settings.seed * 1_000_003 + len(self._ids)) % 2**32
        # Optuna's ten random trials would use up a small budget before TPE begins.
        startup = min(10, max(3, (settings.trials or 0) // 4))
        for sampler, draws in (
            (_TPE(seed=seed, n_startup_trials=startup, constant_liar=True), _TPE_DRAWS),
            (optuna.samplers.RandomSampler(seed=seed), _RANDOM_DRAWS),
        ):
            self._history.sampler = sampler
            for _ in range(draws):
                draw = self._history.ask(distributions)
                params = draw.params
                self._history.tell(draw, state=TrialState.FAIL)  # which no sampler learns from
                yield {path: from_param(axis, params[path]) for path, axis in self._space.items()}
        yield from cells(self._space) or ()
