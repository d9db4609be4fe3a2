"""Pieces of span heads that several models use."""

import numpy as np
import torch
from torch import nn

from lab.neural.batching import Batch
from lab.neural.device import filler_rows, to_device
from lab.neural.windows import FIRST_PIECE


class RowLinear(nn.Linear):
    """A linear layer for [rows, features] input whose number of rows changes at every step."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        filler = filler_rows(len(input), sizes_per_doubling=4)
        return super().forward(nn.functional.pad(input, (0, 0, 0, filler)))[: len(input)]


class Logit(nn.Linear):
    """One number for each row, [rows]. Starting at the base rate spares the first steps from learning it."""

    def __init__(self, width: int, bias: float) -> None:
        super().__init__(width, 1)
        nn.init.constant_(self.bias, bias)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return (input * self.weight.to(input.dtype)).sum(1) + self.bias


class WordBorders(nn.Module):
    """Each word's first and last piece. Learnt marks tell apart the words that share a piece."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.inside = nn.Parameter(torch.zeros(2, width))

    def forward(self, states: torch.Tensor, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        columns = np.ascontiguousarray(batch.words[:, FIRST_PIECE:].T)
        first, last, starts_inside, ends_inside = to_device(columns, states.device)
        return (
            states.index_select(0, first) + starts_inside[:, None] * self.inside[0],
            states.index_select(0, last) + ends_inside[:, None] * self.inside[1],
        )  # [words, width] each


class WordLinear(nn.Module):
    """A linear map of each word's first and last pieces, [words, features], in full precision."""

    def __init__(self, width: int, features: int) -> None:
        super().__init__()
        self.borders, self.dropout = WordBorders(width), nn.Dropout()
        self.linear = RowLinear(2 * width, features)

    def forward(self, states: torch.Tensor, batch: Batch) -> torch.Tensor:
        return self.linear(self.dropout(torch.cat(self.borders(states, batch), 1))).float()


def binary_loss(
    logits: torch.Tensor,
    positives: np.ndarray,
    weights: torch.Tensor | None = None,
    shares: np.ndarray | None = None,
    type_weights: torch.Tensor | None = None,
) -> torch.Tensor:
    """Summed cross-entropy, where `positives` are places in the flattened logits.

    Each adds its share, or 1, to its target. `type_weights` multiply the positive terms, along the last axis.
    """
    logits = logits.float()
    shares = np.ones(len(positives), dtype=np.float32) if shares is None else shares
    places, added = (to_device(each, logits.device) for each in (positives, shares))
    targets = logits.new_zeros(logits.numel()).index_add_(0, places, added).clamp_(max=1).view_as(logits)
    return nn.functional.binary_cross_entropy_with_logits(
        logits, targets, weights, reduction="sum", pos_weight=type_weights
    )
