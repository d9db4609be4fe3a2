"""How much each searched path matters."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import optuna
from optuna.distributions import IntDistribution

from lab.study.search.params import distribution_of, to_param
from lab.study.space import Variant, as_text, cells, lists_numbers
from lab.study.state import Trial


def importances(variant: Variant, scored: Sequence[tuple[Trial, float]]) -> dict[str, float]:
    """The share of the dev score's variance that each searched path explains, the greatest first.

    By fANOVA, since Optuna's default can give an irrelevant path nearly all the weight.
    """
    space = variant.space
    # A trial stands for all its equal cells, or a path that it ignores would seem to matter.
    points = [
        ({path: to_param(space[path], value) for path, value in (trial.values | cell).items()}, score)
        for trial, score in scored
        for cell in cells({path: space[path] for path in trial.ignores}) or ()
    ]
    distributions = {path: distribution_of(axis) for path, axis in space.items()}
    for path, axis in space.items():
        if isinstance(axis, list) and not lists_numbers(axis):
            places = _places_by_score([(params[path], score) for params, score in points])
            distributions[path] = IntDistribution(0, len(places) - 1)
            for params, _ in points:
                params[path] = places[as_text(params[path])]
    study = optuna.create_study(direction="maximize")
    study.add_trials(
        optuna.trial.create_trial(value=score, params=params, distributions=distributions)
        for params, score in points
    )
    evaluator = optuna.importance.FanovaImportanceEvaluator(n_trees=32, seed=0)
    shares = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return {path: float(share) for path, share in shares.items()}


def _places_by_score(scored: list[tuple[Any, float]]) -> dict[str, int]:
    """fANOVA's time doubles with each unordered choice. In this order, a tree still finds the best split."""
    scores = defaultdict(list)
    for choice, score in scored:
        scores[as_text(choice)].append(score)
    return {choice: place for place, choice in enumerate(sorted(scores, key=lambda key: fmean(scores[key])))}
