"""Whether a gain holds across the types, and not only across documents and seeds."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lab.analysis.comparison import Gap, Interval
from lab.errors import LabError
from lab.scoring.significance import Estimate

_TIE = 1e-9


@dataclass(frozen=True)
class AcrossTypes:
    """The first system's scores minus the second's."""

    metric: str
    gaps: dict[str, float]  # by type, as the mean over seeds
    wins: int
    losses: int
    interval: Interval  # 95%, of the mean gap, with the types taken as a sample of all types
    holds: bool  # across the types, and across the documents and the seeds too


def across_types(
    first: Mapping[str, float], second: Mapping[str, float], metric: str, overall: Gap
) -> AcrossTypes:
    """From each system's scores by type, and their gap on `metric`."""
    if len(first) < 2:
        raise LabError("A gain across types needs two scored types or more.")
    gaps = {name: first[name] - second[name] for name in first}
    points = np.array(list(gaps.values()))
    variance = float(points.var(ddof=1)) / len(points)
    over_types = Gap.of(Estimate(float(points.mean()), (variance,), (len(points) - 1,), seeds=1))
    agree = over_types.points * overall.points > 0
    return AcrossTypes(
        metric,
        gaps,
        wins=int((points > _TIE).sum()),
        losses=int((points < -_TIE).sum()),
        interval=over_types.interval,
        holds=agree and over_types.is_significant and overall.is_significant and overall.covers_seeds,
    )


def type_wins(scores: Mapping[str, Mapping[str, float]]) -> dict[str, int]:
    """From each system's scores by type, the number of types on which it alone is the highest."""
    wins: Counter[str] = Counter()
    for name in next(iter(scores.values())):
        highest = max(by_type[name] for by_type in scores.values())
        leaders = [system for system, by_type in scores.items() if by_type[name] > highest - _TIE]
        if len(leaders) == 1:
            wins.update(leaders)
    return {system: wins[system] for system in scores}
