"""Whether the wording of the questions matters at all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from lab.analysis.comparison import Gap, Standing, paired_gap
from lab.analysis.measuring import Measurer
from lab.analysis.systems import System
from lab.errors import LabError
from lab.scoring import significance
from lab.scoring.samples import Sample, weighted_sum
from lab.scoring.significance import ALPHA


@dataclass(frozen=True)
class Control:
    """A system with spoilt or padded questions, and the name of the wording that it is held against."""

    kind: str  # as `QuestionSettings.control_name` gives it
    system: System
    against: str


@dataclass(frozen=True)
class ControlTest:
    kind: str
    standing: Standing
    against: str
    gap: Gap  # the real wording minus the control


@dataclass(frozen=True)
class Variation:
    """Among the real wordings' means, in points."""

    range: float
    deviation: float
    by_chance: float  # the deviation that documents and seeds alone would give
    p: float
    is_significant: bool


@dataclass(frozen=True)
class WordingEffect:
    """Its p-values are corrected by Holm's method for its own tests."""

    metric: str
    split: str
    covers_seeds: bool
    wordings: list[Standing]  # in the order given
    controls: list[ControlTest]
    variation: Variation | None  # None for a single wording


def wording_effect(
    wordings: Sequence[System],
    controls: Sequence[Control],
    metric: str,
    split: str = "dev",
    measurer: Measurer | None = None,
) -> WordingEffect:
    """For systems that differ only in their questions, and have the same seeds."""
    systems = [*wordings, *(control.system for control in controls)]
    if len({system.seeds for system in systems}) != 1:
        raise LabError("Wordings are compared seed by seed, so they need the same seeds.")
    samples = (measurer or Measurer()).samples(systems, metric, split)
    real, spoilt = samples[: len(wordings)], samples[len(wordings) :]
    by_name = {wording.name: sample for wording, sample in zip(wordings, real, strict=True)}
    gaps = [
        paired_gap(by_name[control.against], sample, real)
        for control, sample in zip(controls, spoilt, strict=True)
    ]
    p, variation = [gap.p for gap in gaps], None
    if len(real) > 1:
        by_chance, p_equal = equality(real)
        *p, p_equal = significance.holm([*p, p_equal])
        means = np.array([sample.mean for sample in real])
        variation = Variation(
            float(np.ptp(means)), float(means.std(ddof=1)), by_chance, p_equal, p_equal < ALPHA
        )
    else:
        p = significance.holm(p)
    tests = [
        ControlTest(control.kind, Standing.of(control.system, sample), control.against, gap)
        for control, sample, gap in zip(controls, spoilt, map(Gap.of, gaps, p), strict=True)
    ]
    standings = list(map(Standing.of, wordings, real))
    return WordingEffect(metric, split, len(real[0].seeds) > 1, standings, tests, variation)


def equality(samples: Sequence[Sample]) -> tuple[float, float]:
    """The deviation that chance would give these systems' means, and the p of their all being equal.

    It is Box's approximate F, which allows for systems that vary unequally or resemble each other.
    """
    systems = len(samples)
    # What a seed or a document does to all systems alike cancels.
    average = weighted_sum(samples, [1 / systems] * systems)
    centred = [weighted_sum([sample, average], [1, -1]) for sample in samples]
    seed_freedom, document_freedom = average.seed_freedom, average.document_freedom

    # Covariances of the means, [systems, systems]. As for a pair, the noise that both hold counts once.
    by_documents = np.cov([sample.left_out.mean(0) for sample in centred])
    by_documents *= max(0.0, sum(sample.document_variance - sample.noise for sample in centred)) / max(
        by_documents.trace(), 1e-12
    )
    by_seeds = np.zeros_like(by_documents)
    if seed_freedom:
        folds = np.stack([sample.by_fold.T for sample in centred], 1)  # [folds, systems, seeds]
        by_seeds = np.sum([np.cov(fold) for fold in folds], axis=0) / len(average.seeds)

    between, chance = sum(sample.mean**2 for sample in centred), by_documents.trace() + by_seeds.trace()
    if chance < 1e-12:
        return 0.0, float(between < 1e-12)
    document_squares, seed_squares = (by_documents**2).sum(), _unbiased_squares(by_seeds, seed_freedom)
    above = chance**2 / (document_squares + 2 * (by_documents * by_seeds).sum() + seed_squares)
    below = chance**2 / (document_squares / document_freedom + seed_squares / max(1, seed_freedom))
    return float(np.sqrt(chance / (systems - 1))), float(fdtrc(above, below, between / chance))


def _unbiased_squares(covariance: np.ndarray, freedom: int) -> float:
    """The sum of its squared entries. A few seeds overstate how unevenly the variance is spread."""
    squares, trace = float((covariance**2).sum()), float(covariance.trace())
    if freedom < 2:
        return squares
    unbiased = (squares - trace**2 / freedom) * freedom**2 / (freedom**2 + freedom - 2)
    return max(unbiased, trace**2 / (len(covariance) - 1))
