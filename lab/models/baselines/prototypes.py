"""Prototypes over the encoder's span vectors, with no gradient step (Snell et al., 2017).

The distance is Mahalanobis's, as in Bateni et al. (2020), so the nearer of two prototypes is a linear rule.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import nn

from lab.document import Document
from lab.models.baselines.settings import PrototypesSettings
from lab.models.baselines.span_classifier import span_means
from lab.models.span import SpanModel
from lab.neural.batching import Batch
from lab.neural.checkpoint import Checkpoint
from lab.neural.device import full_precision, to_device
from lab.neural.training import Validate
from lab.neural.windows import FIRST_PIECE, LAST_PIECE, Window
from lab.progress import Progress, part_of, silent

_WINDOWS_WITHOUT_MENTIONS = 300
_SAMPLED_SPANS, _SPANS_FOR_COVARIANCE = 100_000, 8000
_SPANS_AT_ONCE, _WINDOWS_AT_ONCE = 4096, 32
_CONTEXT_WEIGHT = 0.5
_HARD_NEGATIVES = 60
# Of the sampled spans that aren't of a type, so many get a confidence above 0.5, and so many above 0.01.
_FALSE_ALARMS = 10, 100
_MARGIN = 0.01  # so that rounding doesn't decide for a span right at the threshold
_NEVER = -100.0  # the logit of a type with no example

Vectors = Callable[[torch.Tensor], torch.Tensor]  # from spans' places to [spans, features]


class PrototypeHead(nn.Module):
    centre: torch.Tensor  # [width]: the mean state

    def __init__(self, width: int, types: int, longest: int) -> None:
        super().__init__()
        self.longest, self.rule = longest, nn.Linear(5 * width + longest, types)
        self.register_buffer("centre", torch.zeros(width))
        nn.init.zeros_(self.rule.weight)
        nn.init.constant_(self.rule.bias, _NEVER)

    def vectors(self, states: torch.Tensor, batch: Batch, first: torch.Tensor, last: torch.Tensor) -> Vectors:
        """A span's first word, last word, mean and length, and the words before and after it."""
        unit = nn.functional.normalize(states.float() - self.centre, dim=1)
        starts, ends = (
            unit[to_device(batch.words[:, piece], unit.device)] for piece in (FIRST_PIECE, LAST_PIECE)
        )
        follows = _CONTEXT_WEIGHT * to_device(batch.place_of_word > 0, unit.device)[:, None]
        before, after = ends.roll(1, 0) * follows, (starts * follows).roll(-1, 0)
        means_of = span_means(starts + ends)

        def of(spans: torch.Tensor) -> torch.Tensor:
            low, high = first[spans], last[spans]
            mean = nn.functional.normalize(means_of(low, high), dim=1)
            length = nn.functional.one_hot(high - low, self.longest)
            return torch.cat([starts[low], ends[high], mean, length, before[low], after[high]], 1)

        return of

    def forward(
        self, states: torch.Tensor, batch: Batch, first: torch.Tensor, last: torch.Tensor
    ) -> torch.Tensor:
        with full_precision(states.device):
            spans = torch.arange(len(first), device=first.device)
            return (
                _project(self.vectors(states, batch, first, last), spans, self.rule.weight) + self.rule.bias
            )


def _project(vectors: Vectors, spans: torch.Tensor, directions: torch.Tensor) -> torch.Tensor:
    """[spans, types]."""
    return torch.cat([vectors(part) @ directions.T for part in spans.split(_SPANS_AT_ONCE)])


class Prototypes(SpanModel[PrototypesSettings]):
    head: PrototypeHead

    def build_head(self, width: int) -> PrototypeHead:
        return PrototypeHead(width, len(self.types), self.settings.max_span_words)

    def fit(
        self,
        documents: Sequence[Document],
        validate: Validate | None = None,
        seed: int = 1,
        progress: Progress = silent,
        checkpoint: Checkpoint | None = None,
    ) -> int:
        windows, gold = self.training_set(documents)
        self.build_network(seed)
        random, has_mention = np.random.default_rng(seed), np.array([len(mentions) > 0 for mentions in gold])
        if has_mention.any():
            others = random.permutation(np.flatnonzero(~has_mention))[:_WINDOWS_WITHOUT_MENTIONS]
            chosen = [*np.flatnonzero(has_mention), *others]
            with self.predicting():
                self._learn_from(
                    [windows[place] for place in chosen],
                    [gold[place] for place in chosen],
                    random,
                    part_of(progress, 0, 0.3),
                )
        if validate:
            validate(0, 0, part_of(progress, 0.3, 1, "dev"))
        return 0

    def _learn_from(
        self, windows: list[Window], gold: list[np.ndarray], random: np.random.Generator, progress: Progress
    ) -> None:
        batch, on_device = self._batch_of(windows), partial(to_device, device=self.device)
        states = torch.cat(list(self._encode(windows, progress))).float()
        first, last = batch.spans()
        _, _, types, spans = batch.join_gold(gold)
        sample = random.permutation(len(first))[:_SAMPLED_SPANS]
        with full_precision(self.device):
            self.head.centre.copy_(states.mean(0))
            vectors = self.head.vectors(states, batch, on_device(first), on_device(last))
            known = np.unique(types)
            prototypes = torch.stack([vectors(on_device(spans[types == kind])).mean(0) for kind in known])
            is_mention = np.stack([np.isin(sample, spans[types == kind]) for kind in known], 1)
            weight, bias = _fit_rule(vectors, prototypes, on_device(sample), on_device(is_mention))
        self.head.rule.weight[on_device(known)], self.head.rule.bias[on_device(known)] = weight, bias

    def _encode(self, windows: list[Window], progress: Progress) -> Iterator[torch.Tensor]:
        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            yield self.encoder(self._batch_of(windows[start : start + _WINDOWS_AT_ONCE]).packed)
            progress("", min(1, (start + _WINDOWS_AT_ONCE) / len(windows)))

    def _batch_of(self, windows: list[Window]) -> Batch:
        return Batch(windows, self.frames * len(windows), self.settings.max_span_words)


def _fit_rule(
    vectors: Vectors, prototypes: torch.Tensor, sample: torch.Tensor, is_mention: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Weights [types, features] and biases [types], given which sampled spans are mentions [spans, types].

    A type's prototype stands against one halfway between the mean span and the spans most like its mentions.
    """
    typical = vectors(sample[:_SPANS_FOR_COVARIANCE])
    mean, covariance = typical.mean(0), typical.T.cov(correction=0)
    covariance.diagonal().add_(covariance.diagonal().mean() + 1e-9)  # shrunk, since few spans estimate it
    factor = torch.linalg.cholesky(covariance)

    def against(rivals: torch.Tensor) -> tuple[torch.Tensor, torch.return_types.topk]:
        directions = torch.cholesky_solve((prototypes - rivals).T, factor).T
        scores = _project(vectors, sample, directions)
        scores = torch.where(is_mention, scores.amin(0), scores)
        return directions, scores.topk(min(len(sample), max(_HARD_NEGATIVES, *_FALSE_ALARMS)), 0)

    hardest = against(mean)[1].indices[:_HARD_NEGATIVES].T
    rivals = torch.stack([vectors(sample[places]).mean(0) for places in hardest])
    directions, alarms = against((rivals + mean) / 2)
    likely, unlikely = (alarms.values[:count][-1] for count in _FALSE_ALARMS)
    scale = np.log(99) / (likely - unlikely).clamp(min=1e-3)
    return directions * scale[:, None], -likely * scale - _MARGIN
