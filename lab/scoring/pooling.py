"""What the other settings say of how much one setting's score varies with the seed.

A few seeds measure one setting's variance badly. As in the moderated t-test (Smyth, 2004), it is averaged
with that of all the settings, which counts for less the more their variances differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, polygamma

from lab.scoring.samples import Sample

_OUTLIER_P = 0.001


@dataclass(frozen=True)
class SeedPool:
    variance: float = 0.0  # of one seed's score, without what a seed does to all settings alike
    freedom: float = 0.0  # how many degrees of freedom that is worth


def pool_seeds(samples: Sequence[Sample]) -> SeedPool:
    """Of the samples that have the first one's seeds and folds. One that is given twice counts once."""
    first = samples[0]
    scores = np.array(
        [
            sample.by_fold
            for sample in dict.fromkeys(samples)
            if (sample.seeds, sample.seed_freedom) == (first.seeds, first.seed_freedom)
        ]
    )  # [settings, seeds, folds]
    settings, own_freedom = len(scores), first.seed_freedom
    if not (most := most_pooled_freedom(settings, own_freedom)):
        return SeedPool()
    variances = (scores - scores.mean(0)).var(1, ddof=1).sum(1) * settings / (settings - 1)
    if variances.min() < 1e-12:
        return SeedPool()
    # One setting whose training diverges must not widen every other's interval.
    ceiling = np.median(variances) * chdtri(own_freedom, _OUTLIER_P) / chdtri(own_freedom, 0.5)
    return SeedPool(float(variances.clip(max=ceiling).mean()), _earned_freedom(variances, own_freedom, most))


def most_pooled_freedom(settings: int, own_freedom: int) -> float:
    """What the pool is worth where the variances look equal.

    Few seeds can't show that they are unequal. The last two limits come from simulations: they keep
    the family-wise error at 5% when a few settings vary several times as much as the rest.
    """
    return max(0, min((settings - 2) * own_freedom, 3 * own_freedom, 0.75 * own_freedom**2))


def _earned_freedom(variances: np.ndarray, own_freedom: int, most: float) -> float:
    """The variance of a log chi-square is the trigamma function of half its degrees of freedom."""
    excess = np.log(variances).var(ddof=1) - polygamma(1, own_freedom / 2)
    if excess <= polygamma(1, most / 2):
        return most
    return float(brentq(lambda freedom: polygamma(1, freedom / 2) - excess, 1e-3, most))
