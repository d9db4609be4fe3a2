"""RuNNE's own baseline: flat BIOES tags over the outermost mentions."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import nn

from lab.document import Document
from lab.models.baselines.tags import depths_of, from_tags, to_tags
from lab.models.network import AnyNeuralSettings
from lab.models.neural import NeuralModel
from lab.neural.batching import Batch
from lab.neural.device import to_device
from lab.neural.found import Found
from lab.neural.heads import WordLinear
from lab.neural.readings import Readings
from lab.neural.training import Step
from lab.neural.windows import Window


class TagHead(WordLinear):
    def __init__(self, width: int, types: int, depths: int) -> None:
        super().__init__(width, depths * (1 + 4 * types))
        self.depths = depths
        # Most words are outside, which the first steps then needn't learn.
        self.linear.bias.data.view(depths, -1)[:, 0] = np.log(4 * types) + 2

    def forward(self, states: torch.Tensor, batch: Batch) -> torch.Tensor:
        """Logits [words, depths, tags]."""
        return super().forward(states, batch).unflatten(1, (self.depths, -1))


class Tagger(NeuralModel[AnyNeuralSettings]):
    why_inexpressible: ClassVar[str] = "inside or across another mention"

    @property
    def _depths(self) -> int | None:
        """None until training has settled it."""
        return 1

    def build_head(self, width: int) -> nn.Module:
        return TagHead(width, len(self.types), 1)

    def _logits(self, batch: Batch) -> torch.Tensor:
        """[words, depths, tags]."""
        return self.head(self.encoder(batch.packed), batch)

    def expressible(self, gold: np.ndarray) -> np.ndarray:
        return depths_of(gold) < (self._depths or np.inf)

    def training_set(self, documents: Sequence[Document]) -> tuple[list[Window], list[np.ndarray]]:
        """With each mention's depth as a fourth column."""
        windows, gold = super().training_set(documents)
        return windows, [np.column_stack([each, depths_of(each)]) for each in gold]

    def loss(self, batch: Batch, readings: Readings, gold: Sequence[np.ndarray], step: Step) -> torch.Tensor:
        logits = self._logits(batch)
        rows = np.column_stack([*batch.join_gold(gold)[:3], np.concatenate(gold)[:, 3]])
        tags = to_device(to_tags(rows, *logits.shape[:2]), self.device)
        return nn.functional.cross_entropy(logits.flatten(0, 1), tags.flatten(), reduction="sum")

    def find(self, batch: Batch, readings: Readings, threshold: float) -> Found:
        chances, tags = (each.cpu().numpy() for each in self._logits(batch).softmax(-1).max(-1))
        return from_tags(tags, chances, batch.place_of_word == 0)
