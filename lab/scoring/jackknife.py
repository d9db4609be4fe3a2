"""Scores with each document left out in turn, which show how much they depend on the documents.

Every array of results has a first row for all the documents, then a row for each group that is left out.
"""

import numpy as np

from lab.scoring.ranking import TypeRanking

MOST_GROUPS = 200  # more documents than this are left out several at a time


class Jackknife:
    def __init__(self, documents: int, most_groups: int = MOST_GROUPS) -> None:
        self.groups = min(documents, most_groups)
        self._group_of = np.arange(documents) % self.groups
        self.keeps = self._group_of != np.arange(-1, self.groups)[:, None]  # [rows, documents]

    def totals(self, counts: np.ndarray) -> np.ndarray:
        """From [..., documents, types] to [..., rows, types]."""
        return self.keeps.astype(float) @ counts

    def precision_at_gold(self, ranking: TypeRanking, gold_document: np.ndarray) -> np.ndarray:
        """The precision at which each gold mention is found, or 0: [rows, gold mentions].

        Their mean is the average precision. `gold_document` gives each mention's document, in order.
        """
        thresholds, right = ranking.thresholds, ranking.is_right
        level = np.searchsorted(-thresholds, -ranking.confidence)  # the first threshold that it passes
        passed = self._passing(ranking.document, level, len(thresholds))
        correct = self._passing(ranking.document[right], level[right], len(thresholds))
        place = np.searchsorted(gold_document, ranking.document[right]) + ranking.mention[right]
        precision = np.zeros((len(self.keeps), len(gold_document)))
        precision[:, place] = (100 * correct / passed.clip(min=1))[:, level[right]]
        return precision

    def _passing(self, document: np.ndarray, level: np.ndarray, levels: int) -> np.ndarray:
        """How many of these candidates pass each threshold, [rows, levels]."""
        cells = (1 + self._group_of[document]) * levels + level
        left_out = np.bincount(cells, minlength=len(self.keeps) * levels).reshape(len(self.keeps), levels)
        return (left_out.sum(0) - left_out).cumsum(1)


def jackknife_variance(left_out: np.ndarray) -> np.ndarray:
    """From the results without each group, which are on the last axis."""
    return left_out.var(-1) * (left_out.shape[-1] - 1)
