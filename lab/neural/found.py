"""The spans that a head finds in a batch, as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from lab.neural.batching import places_in_runs


class Found(NamedTuple):
    """The spans that a batch was found to hold, [spans] each."""

    first_word: np.ndarray
    last_word: np.ndarray
    type: np.ndarray
    confidence: np.ndarray

    def only(self, chosen: np.ndarray) -> "Found":
        return Found(*(column[chosen] for column in self))

    def ranks(self, window: np.ndarray) -> np.ndarray:
        """Each span's place by confidence, from 0, among those of its window and type."""
        group = window * (self.type.max(initial=0) + 1) + self.type
        ranks = np.empty(len(group), dtype=np.int64)
        ranks[np.lexsort((-self.confidence, group))] = places_in_runs(np.unique(group, return_counts=True)[1])
        return ranks

    @classmethod
    def join(cls, parts: Sequence[Sequence[np.ndarray]]) -> "Found":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def among(cls, first: np.ndarray, last: np.ndarray, logits: torch.Tensor, threshold: float) -> "Found":
        """Those that pass, given logits [spans, types]."""
        chances = logits.float().sigmoid()
        passed = (chances >= threshold).nonzero(as_tuple=True)
        spans, types, confidence = (column.cpu().numpy() for column in (*passed, chances[passed]))
        return cls(first[spans], last[spans], types, confidence)
