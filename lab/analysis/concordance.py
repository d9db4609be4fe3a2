"""Whether two systems rank the same wordings alike."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from lab.analysis.comparison import Interval
from lab.errors import LabError
from lab.scoring.significance import ALPHA

LEAST_WORDINGS = 5  # with fewer, not even equal orders are significant
_SHUFFLES = 20_000


@dataclass(frozen=True)
class Concordance:
    wordings: list[str]
    correlation: float  # Spearman's
    interval: Interval  # 95%, by Fisher's transform with Bonett and Wright's variance
    p: float  # two-sided, from shuffling one order
    is_significant: bool


def concordance(first: Mapping[str, float], second: Mapping[str, float]) -> Concordance:
    """From each system's scores by wording. The wordings count as independent of one another."""
    wordings = [name for name in first if name in second]
    if len(wordings) < LEAST_WORDINGS:
        raise LabError(f"Comparing two orders needs {LEAST_WORDINGS} shared wordings, not {len(wordings)}.")
    ours, theirs = (_unit_ranks(np.array([side[name] for name in wordings])) for side in (first, second))
    correlation = float(np.clip(ours @ theirs, -1, 1))
    shuffled = np.random.default_rng(0).permuted(np.tile(theirs, (_SHUFFLES, 1)), axis=1) @ ours
    p = float((1 + (abs(shuffled) >= abs(correlation) - 1e-9).sum()) / (1 + _SHUFFLES))
    # Equal orders would get an interval of no width, so they count as one swap of neighbours apart.
    most = 1 - 12 / (len(wordings) ** 3 - len(wordings))
    centre = np.arctanh(np.clip(correlation, -most, most))
    margin = ndtri(1 - ALPHA / 2) * np.sqrt((1 + correlation**2 / 2) / (len(wordings) - 3))
    low, high = np.tanh([centre - margin, centre + margin]).tolist()
    return Concordance(wordings, correlation, (min(low, correlation), max(high, correlation)), p, p < ALPHA)


def _unit_ranks(scores: np.ndarray) -> np.ndarray:
    """Centred, with ties averaged, and of length 1."""
    ranks = np.sign(scores[:, None] - scores).sum(1)
    if not ranks.any():
        raise LabError("One system scores all its wordings the same, so it has no order.")
    return ranks / np.linalg.norm(ranks)
