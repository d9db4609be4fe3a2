"""A biaffine span model (Yu et al., 2020), as a plugin: lab --plugin biaffine.py train RUN.yaml"""

import torch
from pydantic import Field
from torch import nn

import lab
from lab.models import SpanSettings
from lab.models.span import SpanModel
from lab.neural.batching import Batch
from lab.neural.heads import WordLinear


class BiaffineSettings(SpanSettings):
    """Every setting here enters a run's id, and a study can search it as `model.NAME`."""

    summary = "Scores a span by a biaffine product of its first and last words."

    border_width: int = Field(
        default=64, ge=4, description="The size of a word's vector as a start or an end."
    )


class BiaffineHead(nn.Module):
    def __init__(self, width: int, types: int, settings: BiaffineSettings) -> None:
        super().__init__()
        inner = settings.border_width
        self.words = WordLinear(width, 2 * inner)
        self.product = nn.Parameter(torch.randn(types, inner, inner) / inner)
        self.linear = nn.Linear(2 * inner, types)
        nn.init.constant_(self.linear.bias, -6)  # few spans are mentions

    def forward(
        self, states: torch.Tensor, batch: Batch, first: torch.Tensor, last: torch.Tensor
    ) -> torch.Tensor:
        """Logits [spans, types], given the encoder's states [pieces, width] and each span's words [spans]."""
        as_start, as_end = nn.functional.gelu(self.words(states, batch)).chunk(2, 1)  # [words, inner] each
        mapped = torch.einsum("wi,tij->wtj", as_start, self.product)  # [words, types, inner]
        pairs = torch.einsum("stj,sj->st", mapped[first], as_end[last])
        return pairs + self.linear(torch.cat([as_start[first], as_end[last]], 1))


@lab.register_model("biaffine", BiaffineSettings)
class Biaffine(SpanModel[BiaffineSettings]):
    """SpanModel gives the loss and the decoding. To change them, replace `loss` or `find`."""

    def build_head(self, width: int) -> nn.Module:
        return BiaffineHead(width, len(self.types), self.settings)
