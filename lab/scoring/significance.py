"""Intervals and paired tests that allow for chance in both the documents and the seeds.

A jackknife over documents gives one variance, and the spread of the seeds' paired gaps gives another. Each
is widened by Student's t at its own degrees of freedom, as in Banerjee's solution to the Behrens-Fisher
problem.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit

from lab.scoring.pooling import SeedPool
from lab.scoring.samples import Sample, weighted_sum

ALPHA = 0.05
_LEAST_LOG_P = -12.0
_NO_POOL = SeedPool()


@dataclass(frozen=True)
class Estimate:
    """A mean, and its variances with their degrees of freedom: the documents', then the seeds'."""

    mean: float
    variances: tuple[float, ...]
    freedoms: tuple[float, ...]
    seeds: int

    def margin(self, alpha: float = ALPHA) -> float:
        return float(np.sqrt(stdtrit(self.freedoms, alpha / 2) ** 2 @ np.array(self.variances)))

    @property
    def p(self) -> float:
        """Two-sided: the level at which the interval just reaches zero."""

        def overshoot(log_p: float) -> float:
            return self.margin(10**log_p) - abs(self.mean)

        if abs(self.mean) < 1e-9:
            return 1.0
        if overshoot(_LEAST_LOG_P) <= 0:
            return 10**_LEAST_LOG_P
        return float(10 ** brentq(overshoot, _LEAST_LOG_P, 0, xtol=1e-6))


def estimate(sample: Sample) -> Estimate:
    """Of one system's score. A seed may move all its folds alike, so here they count as one."""
    return contrast([Sample(sample.seeds, sample.observed[:, None], sample.left_out, sample.documents)], [1])


def gap(first: Sample, second: Sample, pool: SeedPool = _NO_POOL) -> Estimate:
    """First minus second. Documents are always paired, and seeds are where both systems have the same."""
    return contrast([first, second], [1, -1], pool)


def contrast(samples: Sequence[Sample], weights: Sequence[float], pool: SeedPool = _NO_POOL) -> Estimate:
    """A weighted sum of systems' scores. With a pool, the weights must sum to zero."""
    weight_of: dict[Sample, float] = defaultdict(float)  # a system may come in several pairs
    for sample, weight in zip(samples, weights, strict=True):
        weight_of[sample] += weight
    samples, weights = list(weight_of), list(weight_of.values())
    if len({sample.seeds for sample in samples}) > 1:
        return _unpaired(samples, weights)
    total = weighted_sum(samples, weights)
    own_freedom, seeds = total.seed_freedom, len(total.seeds)
    freedom = own_freedom + pool.freedom or 1
    pooled = pool.variance * sum(weight**2 for weight in weights)
    by_seeds = (own_freedom * total.seed_variance + pool.freedom * pooled) / freedom / seeds
    # The spread of the seeds holds their noise too, and it must count only once.
    by_documents = max(0.0, total.document_variance - total.noise)
    return Estimate(total.mean, (by_documents, by_seeds), (total.document_freedom, freedom), seeds)


def _unpaired(samples: Sequence[Sample], weights: Sequence[float]) -> Estimate:
    weighted = [weighted_sum([sample], [weight]) for sample, weight in zip(samples, weights, strict=True)]
    mean = sum(sample.mean for sample in weighted)
    left_out = np.sum([sample.left_out.mean(0, keepdims=True) for sample in weighted], axis=0)
    total = Sample((0,), np.array([[mean]]), left_out, samples[0].documents)
    by_documents = max(0.0, total.document_variance - sum(sample.noise for sample in weighted))
    alone = [estimate(sample) for sample in weighted]
    return Estimate(
        mean,
        (by_documents, *(score.variances[1] for score in alone)),
        (total.document_freedom, *(score.freedoms[1] for score in alone)),
        min(score.seeds for score in alone),
    )


def against_observed_best(p: Sequence[float]) -> list[float]:
    """Correct the p of each gap to a best system that the same scores chose.

    The largest gap is judged as the range of all the systems, since any might have come out on top. That
    system is then set aside, and so on. Those that stay form a model confidence set (Hansen et al., 2011).
    """
    from scipy.stats import studentized_range  # slow to import, and `lab study plan` doesn't need it

    adjusted, so_far = [1.0] * len(p), 0.0
    for step, place in enumerate(np.argsort(p)):
        systems = len(p) + 1 - step
        corrected = p[place] * systems * (systems - 1) / 2  # Bonferroni's bound, which is close in the tail
        if corrected > 1e-6 and systems > 2:
            corrected = float(studentized_range.sf(-ndtri(p[place] / 2) * np.sqrt(2), systems, np.inf))
        adjusted[place] = so_far = min(1.0, max(so_far, corrected))
    return adjusted


def holm(p: Sequence[float]) -> list[float]:
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1).tolist()
