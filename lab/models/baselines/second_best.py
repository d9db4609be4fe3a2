"""Shibuya and Hovy (2020): a CRF for each type, whose second-best path in a mention is the next depth."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from lab.models.baselines.paths import Stretches, best_paths, log_normalisers, mention_scores
from lab.models.baselines.settings import SecondBestSettings
from lab.models.neural import NeuralModel
from lab.neural.batching import Batch
from lab.neural.found import Found
from lab.neural.heads import WordLinear
from lab.neural.readings import Readings
from lab.neural.training import Step


class SecondBest(NeuralModel[SecondBestSettings]):
    why_inexpressible = "across an earlier mention of its type"

    def build_head(self, width: int) -> nn.Module:
        head = WordLinear(width, 4 * len(self.types))
        head.linear.bias.data.view(-1, 4)[:] = torch.tensor([-3.5, -1, -3.5, -6])  # near the base rates
        return head

    def _scores(self, batch: Batch) -> torch.Tensor:
        """Of the tags B, I, E and S against O, [words, types, 4]."""
        return self.head(self.encoder(batch.packed), batch).unflatten(1, (-1, 4))

    def expressible(self, gold: np.ndarray) -> np.ndarray:
        first, last, kind = gold.T
        crosses = (first < first[:, None]) & (first[:, None] <= last) & (last < last[:, None])
        return ~(crosses & (kind == kind[:, None])).any(1)

    def loss(self, batch: Batch, readings: Readings, gold: Sequence[np.ndarray], step: Step) -> torch.Tensor:
        """Each mention lies on one gold path: its parent's inner one, or the sentence's."""
        scores, mentions = self._scores(batch), Stretches(*batch.join_gold(gold)[:3])
        every_type = np.ones((len(gold), len(self.types)), dtype=bool)
        loss = log_normalisers(scores, _sentences(batch, every_type), are_parents=False).sum()
        if len((parents := _parents(mentions)).first):
            loss = loss + log_normalisers(scores, parents, are_parents=True).sum()
        return loss - mention_scores(scores, mentions).sum()

    def find(self, batch: Batch, readings: Readings, threshold: float) -> Found:
        scores = self._scores(batch).cpu()
        # Where no tag beats O, the best path is empty.
        is_hopeful = np.logical_or.reduceat((scores > 0).any(-1).numpy(), batch.word_offsets)
        levels = [Stretches(*np.zeros((3, 0), dtype=np.int64))]
        stretches = _sentences(batch, is_hopeful)
        while len(stretches.first):
            levels.append(best_paths(scores, stretches, are_parents=len(levels) > 1))
            stretches = _parents(levels[-1])
        found = Stretches(*map(np.concatenate, zip(*levels, strict=True)))
        return Found(*found, mention_scores(scores, found).sigmoid().numpy())


def _sentences(batch: Batch, chosen: np.ndarray) -> Stretches:
    """For those of [windows, types] that are chosen."""
    window, kind = np.nonzero(chosen)
    first, last = batch.edges[window].T
    return Stretches(first, last, kind)


def _parents(mentions: Stretches) -> Stretches:
    return Stretches(*(each[mentions.first < mentions.last] for each in mentions))
