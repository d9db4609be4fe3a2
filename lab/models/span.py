"""Models that give every span of words a logit for each type."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch

from lab.models.neural import NeuralModel
from lab.models.neural_settings import SpanSettings
from lab.neural.batching import Batch
from lab.neural.device import to_device
from lab.neural.found import Found
from lab.neural.heads import binary_loss
from lab.neural.readings import Readings
from lab.neural.training import Step

AnySpanSettings = TypeVar("AnySpanSettings", bound=SpanSettings)


class SpanModel(NeuralModel[AnySpanSettings]):
    """A subclass gives `build_head`. The head is called with `(states, batch, first, last)`.

    `states` are the encoder's, [pieces, width]; `first` and `last` are each span's words, [spans]. It returns
    logits [spans, types]. To adapt from a trunk, a weight with a part for each type has them as its rows.
    """

    def score_spans(self, batch: Batch, first: np.ndarray, last: np.ndarray) -> torch.Tensor:
        """Logits [spans, types]."""
        return self.head(self.encoder(batch.packed), batch, *to_device(np.stack([first, last]), self.device))

    def loss(self, batch: Batch, readings: Readings, gold: Sequence[np.ndarray], step: Step) -> torch.Tensor:
        _, _, types, spans = batch.join_gold(gold)
        return binary_loss(self.score_spans(batch, *batch.spans()), spans * len(self.types) + types)

    def find(self, batch: Batch, readings: Readings, threshold: float) -> Found:
        first, last = batch.spans(batch.is_owned)
        return Found.among(first, last, self.score_spans(batch, first, last), threshold)
