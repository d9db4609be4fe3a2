"""Wang et al. (2020): layer l holds the l-grams, each built from two of the layer below."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from lab.models.baselines.lstm import BiLstm
from lab.models.baselines.settings import PyramidSettings
from lab.models.neural import NeuralModel
from lab.neural.batching import Batch, offsets_of, places_in_runs
from lab.neural.device import full_precision, to_device
from lab.neural.found import Found
from lab.neural.heads import WordLinear, binary_loss
from lab.neural.readings import Readings
from lab.neural.training import Step


class Layer(NamedTuple):
    lengths: np.ndarray  # [windows]: how many grams each has
    left: torch.Tensor  # [grams of the next layer]: the place here of each one's left half
    states: torch.Tensor  # [grams, width]


class PyramidHead(nn.Module):
    def __init__(self, width: int, types: int, settings: PyramidSettings) -> None:
        super().__init__()
        inner, self.layers = 2 * settings.lstm_width, settings.layers
        self.words, self.dropout = WordLinear(width, inner), nn.Dropout()
        self.norm, self.lstm = nn.LayerNorm(inner), BiLstm(inner, settings.lstm_width)
        self.join = nn.Linear(2 * inner, inner)  # a convolution of width 2
        self.inverse = InversePass(inner) if settings.inverse else None
        features = inner * (1 + settings.inverse)
        self.label, self.tag = nn.Linear(features, types), nn.Linear(features, 2 * types)
        nn.init.constant_(self.label.bias, -6)
        nn.init.constant_(self.tag.bias, -6)

    def forward(self, states: torch.Tensor, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits [grams, types], layer after layer, and the top layer's [grams, types, (B, I)]."""
        words = self.words(states, batch)
        with full_precision(states.device):
            layers = self._rise(words, batch.word_counts)
            features = self.inverse(layers) if self.inverse else [each.states for each in layers]
            grams, below_top = self.dropout(torch.cat(features)), sum(map(len, features[: self.layers]))
            return self.label(grams[:below_top]), self.tag(grams[below_top:]).unflatten(1, (-1, 2))

    def _rise(self, grams: torch.Tensor, lengths: np.ndarray) -> list[Layer]:
        layers: list[Layer] = []
        while lengths.any() and len(layers) <= self.layers:
            if layers:
                _, left, below = layers[-1]
                grams = self.join(
                    torch.cat([below.index_select(0, left), below.index_select(0, left + 1)], 1)
                )
            shorter = (lengths - 1).clip(min=0)
            left = to_device(offsets_of(lengths).repeat(shorter) + places_in_runs(shorter), grams.device)
            layers.append(Layer(lengths, left, self.lstm(self.dropout(self.norm(grams)), lengths)))
            lengths = shorter
        return layers


class InversePass(nn.Module):
    """From the top down, so that a gram also knows of the longer ones that hold it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.dropout, self.lstm = nn.LayerNorm(width), nn.Dropout(), BiLstm(width, width // 2)
        self.split = nn.Linear(2 * width, 2 * width)  # a padded convolution of width 2

    def forward(self, layers: Sequence[Layer]) -> list[torch.Tensor]:
        """Each layer's states beside its inverse ones, [grams, 2 * width]."""
        both: list[torch.Tensor] = []
        for lengths, left, states in reversed(layers):
            inverse = torch.zeros_like(states)
            if both:
                to_left, to_right = self.split(both[-1]).chunk(2, 1)
                inverse = inverse.index_add(0, left, to_left).index_add(0, left + 1, to_right)
            inverse = self.lstm(self.dropout(self.norm(inverse)), lengths)
            both.append(torch.cat([states, inverse], 1))
        return both[::-1]


class Pyramid(NeuralModel[PyramidSettings]):
    why_inexpressible = "longer than model.layers and overlapped by another such of its type"

    def build_head(self, width: int) -> nn.Module:
        return PyramidHead(width, len(self.types), self.settings)

    def expressible(self, gold: np.ndarray) -> np.ndarray:
        """A top mention ends where its type's I tags do."""
        first, last, kind = gold.T
        final = last - self.settings.layers  # the last top gram, by its first word
        runs_on = (first <= final[:, None]) & (final[:, None] < final) & (kind == kind[:, None])
        return (final < first) | ~runs_on.any(1)

    def _grams(self, batch: Batch) -> np.ndarray:
        """Whether each layer, the top too, has a gram from each word, [layers + 1, words]."""
        words_left = batch.word_counts[batch.window_of_word] - batch.place_of_word
        return words_left > np.arange(self.settings.layers + 1)[:, None]

    def loss(self, batch: Batch, readings: Readings, gold: Sequence[np.ndarray], step: Step) -> torch.Tensor:
        labels, tags = self.head(self.encoder(batch.packed), batch)
        first, last, kind, _ = batch.join_gold(gold)
        top, types, exists = self.settings.layers, len(self.types), self._grams(batch)
        place = exists.cumsum().reshape(exists.shape) - 1
        is_short = last - first < top
        short = place[(last - first)[is_short], first[is_short]] * types + kind[is_short]
        covered = (last - first + 1 - top).clip(min=0)  # top grams
        along = places_in_runs(covered)
        gram = place[top, first.repeat(covered) + along] - len(labels)
        return binary_loss(labels, short) + binary_loss(
            tags, (gram * types + kind.repeat(covered)) * 2 + (along > 0)
        )

    def find(self, batch: Batch, readings: Readings, threshold: float) -> Found:
        labels, tags = self.head(self.encoder(batch.packed), batch)
        exists = self._grams(batch)
        layer, first = np.nonzero(exists[:-1])
        top = np.flatnonzero(exists[-1])
        long = Found.among(np.arange(len(top)), np.arange(len(top)), tags[..., 0], threshold)
        goes_on = (tags[..., 1] > 0).cpu().numpy() & (batch.place_of_word[top] > 0)[:, None]
        # For each top gram and type, the last gram of the run of I tags that follows.
        stops = np.where(np.roll(goes_on, -1, 0), len(top), np.arange(len(top))[:, None])
        final = np.minimum.accumulate(stops[::-1])[::-1][long.first_word, long.type]
        long = long._replace(first_word=top[long.first_word], last_word=top[final] + self.settings.layers)
        return Found.join([Found.among(first, first + layer, labels, threshold), long])
