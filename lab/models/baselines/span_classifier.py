"""The plain span classifier: an MLP over a span's first word, last word, mean and length."""

from collections.abc import Callable

import torch
from torch import nn

from lab.models.baselines.settings import SpanClassifierSettings
from lab.models.span import SpanModel
from lab.neural.batching import Batch
from lab.neural.device import full_precision
from lab.neural.heads import WordLinear


def span_means(words: torch.Tensor) -> Callable[[torch.Tensor, torch.Tensor], torch.Tensor]:
    """Given [words, width], a function from spans' first and last words to [spans, width]."""
    through = words.cumsum(0)
    before = through - words
    return lambda first, last: (
        (through.index_select(0, last) - before.index_select(0, first)) / (last - first + 1)[:, None]
    )


class SpanHead(nn.Module):
    def __init__(self, width: int, types: int, settings: SpanClassifierSettings) -> None:
        super().__init__()
        inner = settings.span_width
        self.words, self.length = WordLinear(width, 3 * inner), nn.Embedding(settings.max_span_words, inner)
        self.norm, self.label = nn.LayerNorm(inner), nn.Linear(inner, types)
        nn.init.normal_(self.length.weight, std=0.02)
        nn.init.constant_(self.label.bias, -7)

    def forward(
        self, states: torch.Tensor, batch: Batch, first: torch.Tensor, last: torch.Tensor
    ) -> torch.Tensor:
        as_start, as_end, as_inner = self.words(states, batch).chunk(3, 1)
        with full_precision(states.device):
            borders = as_start.index_select(0, first) + as_end.index_select(0, last)
            spans = borders + span_means(as_inner)(first, last) + self.length(last - first)
            return self.label(nn.functional.gelu(self.norm(spans)))


class SpanClassifier(SpanModel[SpanClassifierSettings]):
    def build_head(self, width: int) -> nn.Module:
        return SpanHead(width, len(self.types), self.settings)
