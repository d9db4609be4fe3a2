"""A system's score for each seed, with all that a test needs to know of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lab.errors import LabError
from lab.scoring.jackknife import Jackknife, jackknife_variance
from lab.scoring.ranking import TypeRanking


@dataclass(frozen=True, eq=False)
class Sample:
    """A score, or a weighted sum of several."""

    seeds: tuple[int, ...]
    by_fold: np.ndarray  # [seeds, folds]: the part of the score that each type fold's run gave
    left_out: np.ndarray  # [seeds, groups]: the score without each group of documents
    documents: int  # those that hold a scored mention

    def __post_init__(self) -> None:
        if self.documents < 2:
            raise LabError(
                f"An interval needs scored mentions in at least 2 documents, not {self.documents}."
            )

    @property
    def observed(self) -> np.ndarray:
        return self.by_fold.sum(1)

    @property
    def mean(self) -> float:
        return float(self.observed.mean())

    @property
    def seed_freedom(self) -> int:
        """The folds are separate trainings, so each shows the seeds' spread anew."""
        return (len(self.seeds) - 1) * self.by_fold.shape[1]

    @property
    def seed_variance(self) -> float:
        """Of one seed's score."""
        return float(self.by_fold.var(0, ddof=1).sum()) if self.seed_freedom else 0.0

    @property
    def document_freedom(self) -> int:
        return min(self.documents, self.left_out.shape[1]) - 1

    @property
    def document_variance(self) -> float:
        """Of the mean over seeds."""
        return float(jackknife_variance(self.left_out.mean(0)))

    @property
    def noise(self) -> float:
        """The part of `document_variance` that comes from seeds erring on different documents."""
        if len(self.seeds) < 2:
            return 0.0
        return float(jackknife_variance(self.left_out - self.left_out.mean(0)).mean()) / (len(self.seeds) - 1)


def weighted_sum(samples: Sequence[Sample], weights: Sequence[float]) -> Sample:
    """Seed by seed, and fold by fold if all have as many folds."""
    by_fold = [sample.by_fold for sample in samples]
    if len({parts.shape for parts in by_fold}) > 1:
        by_fold = [sample.observed[:, None] for sample in samples]
    return Sample(
        samples[0].seeds,
        np.tensordot(weights, by_fold, 1),
        np.tensordot(weights, [sample.left_out for sample in samples], 1),
        min(sample.documents for sample in samples),
    )


@dataclass(frozen=True)
class MatchCounts:
    """One system's mentions, [seeds, documents, types] each."""

    seeds: tuple[int, ...]
    predicted: np.ndarray
    correct: np.ndarray


def f1_sample(
    gold: np.ndarray, counts: MatchCounts, is_macro: bool, folds: np.ndarray | None = None
) -> Sample:
    """`gold` is [documents, types], and `folds` gives each type's fold."""
    predicted, correct = counts.predicted, counts.correct
    if not is_macro:
        gold, predicted, correct = (array.sum(-1, keepdims=True) for array in (gold, predicted, correct))
        folds = None
    jackknife = Jackknife(len(gold))
    f1 = 200 * jackknife.totals(correct) / jackknife.totals(gold + predicted).clip(min=1)
    return _macro_sample(counts.seeds, f1, gold, folds)


def ap_sample(
    seeds: tuple[int, ...],
    rankings: Sequence[Sequence[TypeRanking]],
    gold: np.ndarray,
    folds: np.ndarray | None = None,
) -> Sample:
    """Macro average precision, from a ranking for each seed and for each type, in the order of `gold`'s."""
    jackknife = Jackknife(len(gold))
    by_type = np.zeros((len(seeds), len(jackknife.keeps), gold.shape[1]))
    for column, counts in enumerate(gold.T):
        gold_document = np.repeat(np.arange(len(gold)), counts)
        kept = jackknife.keeps[:, gold_document]
        for seed, of_seed in enumerate(rankings):
            precision = jackknife.precision_at_gold(of_seed[column], gold_document)
            by_type[seed, :, column] = (precision * kept).sum(1) / kept.sum(1).clip(min=1)
    return _macro_sample(seeds, by_type, gold, folds)


def _macro_sample(
    seeds: tuple[int, ...], by_type: np.ndarray, gold: np.ndarray, folds: np.ndarray | None = None
) -> Sample:
    """The mean of scores that are [seeds, rows of the jackknife, types].

    As in the scorer, it runs over the types that the remaining documents' gold has.
    """
    present = Jackknife(len(gold)).totals(gold) > 0
    shares = by_type * present / present.sum(1, keepdims=True).clip(min=1)
    folds = np.zeros(gold.shape[1], dtype=int) if folds is None else folds
    in_fold = folds[:, None] == np.unique(folds[present[0]])  # [types, folds]
    return Sample(seeds, shares[:, 0] @ in_fold, shares[:, 1:].sum(-1), int(gold.any(1).sum()))
