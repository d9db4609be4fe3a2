"""A variant's space, values and results as Optuna's distributions, parameters and trials."""

from collections.abc import Mapping
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from lab.study.file import Study
from lab.study.space import Axis, Range, as_text, lists_numbers
from lab.study.trial_results import TrialResult, dev_mean


def distribution_of(axis: Axis) -> BaseDistribution:
    """A list of numbers is ordered, so its parameter is a number's place among them."""
    if isinstance(axis, Range):
        if axis.is_whole:
            return IntDistribution(int(axis.low), int(axis.high), log=axis.log)
        return FloatDistribution(axis.low, axis.high, log=axis.log)
    if lists_numbers(axis):
        return IntDistribution(0, len(set(axis)) - 1)
    return CategoricalDistribution(list(dict.fromkeys(to_param(axis, choice) for choice in axis)))


def to_param(axis: Axis, value: Any) -> Any:
    if isinstance(axis, list) and lists_numbers(axis):
        return sorted(set(axis)).index(value)
    return as_text(value) if isinstance(value, list | dict) else value  # Optuna stores only plain values


def from_param(axis: Axis, param: Any) -> Any:
    if isinstance(axis, list):
        return next(choice for choice in axis if to_param(axis, choice) == param)
    # Four digits, so that the value in a table is the very one that was trained.
    return param if axis.is_whole else min(max(float(f"{param:.4g}"), axis.low), axis.high)


def as_optuna_trial(study: Study, space: Mapping[str, Axis], result: TrialResult) -> FrozenTrial:
    state, scores = TrialState.RUNNING, None
    if result.is_complete:
        state, scores = TrialState.COMPLETE, [dev_mean(result, name) or 0 for name in study.objectives]
    elif result.is_settled:
        state = TrialState.PRUNED if result.is_pruned else TrialState.FAIL
    has_curve = result.is_settled and len(study.objectives) == 1
    return optuna.trial.create_trial(
        state=state,
        values=scores,
        params={path: to_param(axis, result.trial.values[path]) for path, axis in space.items()},
        distributions={path: distribution_of(axis) for path, axis in space.items()},
        intermediate_values=result.curve(study.objective) if has_curve else {},
        user_attrs={"runs": result.trial.run_ids},
    )
