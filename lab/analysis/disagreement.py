"""Whether F1 and average precision tell the same story of a study."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import spearmanr

from lab.analysis.comparison import Comparison


@dataclass(frozen=True)
class Disagreement:
    metrics: tuple[str, str]
    bests: tuple[str, str]  # the highest setting on each
    correlation: float | None  # Spearman's, between the two orders
    reversed: list[str]  # settings that are surely worse on one score, and ahead of its best on the other
    disagree: bool  # the bests differ, or some setting is reversed


def disagreement(first: Comparison, second: Comparison) -> Disagreement:
    """From comparisons of the same systems on two metrics."""
    ours, theirs = ({system.name: system.mean for system in side.systems} for side in (first, second))
    reversed_names = [
        system.name
        for side, other_means in ((first, theirs), (second, ours))
        for system in side.worse
        if other_means[system.name] > other_means[side.systems[0].name]
    ]
    means = np.array([[ours[name], theirs[name]] for name in ours])
    has_orders = len(means) > 2 and np.ptp(means, axis=0).all()
    bests = max(ours, key=ours.__getitem__), max(theirs, key=theirs.__getitem__)
    return Disagreement(
        (first.metric, second.metric),
        bests,
        float(spearmanr(*means.T).statistic) if has_orders else None,
        list(dict.fromkeys(reversed_names)),
        disagree=theirs[bests[0]] < theirs[bests[1]] or bool(reversed_names),
    )
