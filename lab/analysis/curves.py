"""Precision against recall, averaged over types and seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lab.analysis.matches import Matches
from lab.scoring import TypeScores

_RECALLS = np.arange(0.5, 100)  # the middles of 100 steps, so that the mean precision is close to the area


@dataclass(frozen=True)
class MeanCurve:
    """In percent. A type that never reaches a recall has a precision of 0 there."""

    recall: list[float]
    precision: list[float]
    ap: float
    operating_point: tuple[float, float]  # the macro recall and precision of the predictions that were scored


def mean_curve(by_seed: Sequence[Matches]) -> MeanCurve:
    types = [matches.types[name] for matches in by_seed for name in matches.gold_types]
    curves = [of_type.ranking().curve() for of_type in types]
    scores = [
        TypeScores.from_counts(len(of_type.gold), int(of_type.predicted.sum()), int(of_type.found.sum()))
        for of_type in types
    ]
    recall, precision = np.mean([(score.recall, score.precision) for score in scores], axis=0).tolist()
    return MeanCurve(
        _RECALLS.tolist(),
        np.mean([curve.precision_at(_RECALLS) for curve in curves], axis=0).tolist(),
        float(np.mean([curve.average_precision for curve in curves])),
        (recall, precision),
    )
