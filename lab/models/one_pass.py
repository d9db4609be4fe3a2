"""A reader that encodes the text once and the questions apart, then scores every span against each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from lab.errors import LabError
from lab.models.defaults import Defaults
from lab.models.reader import Reader
from lab.models.reader_settings import OnePassSettings
from lab.neural.batching import Batch, Packed
from lab.neural.device import full_precision, to_device
from lab.neural.found import Found
from lab.neural.heads import RowLinear, WordBorders, binary_loss
from lab.neural.readings import Readings
from lab.neural.tokenizer import Frame
from lab.neural.training import STEPS_IN_A_ROUND, Step

_ATTENTION_WIDTH = 64
# Questions get no gradient and the encoder drifts slowly, so reading them at every step would be waste.
# They are read once a round, or this often where their wording is redrawn or training is short.
_STEPS_BETWEEN_FREQUENT_READINGS = STEPS_IN_A_ROUND // 4


class QuestionStates(NamedTuple):
    states: torch.Tensor  # [types, pieces, width]
    log_share: torch.Tensor  # [types, pieces]: even over a question's pieces, minus infinity on padding


class OnePassHead(nn.Module):
    def __init__(self, width: int, span_width: int, max_span_words: int) -> None:
        super().__init__()
        self.borders = WordBorders(width)
        self.word = nn.Sequential(nn.Dropout(), RowLinear(2 * width, 3 * span_width + _ATTENTION_WIDTH))
        self.length = nn.Embedding(max_span_words, span_width)
        nn.init.normal_(self.length.weight, std=0.02)
        self.span = nn.Sequential(nn.LayerNorm(span_width), nn.GELU())
        self.question = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, span_width))
        self.key = nn.Linear(width, _ATTENTION_WIDTH, bias=False)
        self.bias = nn.Parameter(torch.tensor(-7.0))

    def forward(
        self,
        states: torch.Tensor,
        batch: Batch,
        spans: tuple[np.ndarray, np.ndarray],
        questions: QuestionStates,
    ) -> torch.Tensor:
        """Logits [spans, types]."""
        words = self.word(torch.cat(self.borders(states, batch), 1))
        with full_precision(states.device):
            first, last = to_device(np.stack(spans), states.device)
            return self._score(words.float(), first, last, questions)

    def _score(
        self, words: torch.Tensor, first: torch.Tensor, last: torch.Tensor, questions: QuestionStates
    ) -> torch.Tensor:
        as_start, as_end, as_inner, query = words.split(
            [self.length.embedding_dim] * 3 + [_ATTENTION_WIDTH], 1
        )
        through = as_inner.cumsum(0)
        inner = through.index_select(0, last) - (through - as_inner).index_select(0, first)
        outer = as_start.index_select(0, first) + as_end.index_select(0, last) + self.length(last - first)
        span = self.span(outer.addcdiv(inner, (last - first + 1.0)[:, None]))  # [spans, span_width]
        asked = self.question((questions.states * questions.log_share.exp()[..., None]).sum(1))
        # How well a word matches a question is the normaliser of its attention over the question's pieces.
        match = self._affinity(query, questions).logsumexp(-1)  # [words, types]
        borders = match.index_select(0, first) + match.index_select(0, last)
        return (span @ asked.T) * span.shape[1] ** -0.25 + borders + self.bias

    def attention(self, states: torch.Tensor, batch: Batch, questions: QuestionStates) -> torch.Tensor:
        """Each word's attention over each question's pieces, [words, types, pieces]."""
        query = self.word(torch.cat(self.borders(states, batch), 1))[:, -_ATTENTION_WIDTH:]
        return self._affinity(query, questions).softmax(-1)

    def _affinity(self, query: torch.Tensor, questions: QuestionStates) -> torch.Tensor:
        affinity = torch.einsum("wa,tpa->wtp", query, self.key(questions.states))
        return torch.add(questions.log_share, affinity, alpha=_ATTENTION_WIDTH**-0.5)


def smoothed_targets(
    batch: Batch, gold: Sequence[np.ndarray], types: int, smoothing: float
) -> tuple[np.ndarray, np.ndarray]:
    """Places in the flattened logits, and what each adds to its target. A mention's parts add up to 1."""
    first, last, kinds, spans = batch.join_gold(gold)
    near = batch.neighbours(first, last)
    given = (near >= 0) * smoothing / len(near)
    places = np.vstack([spans, near.clip(min=0)]) * types + kinds
    return places.ravel(), np.append(1 - given.sum(0), given).astype(np.float32)


def _check_neighbours_lose(weight: float, settings: OnePassSettings) -> None:
    """A type's weight also multiplies what its mentions lend to their four neighbours."""
    lent = settings.boundary_smoothing / 4
    if (confidence := weight * lent / (weight * lent + 1 - lent)) >= settings.threshold:
        raise LabError(
            f"The rarest type's spans with a wrong border would learn a confidence of {confidence:.2f}, "
            "which passes model.threshold. Lower model.rare_weighting or model.boundary_smoothing."
        )


class OnePassReader(Reader[OnePassSettings]):
    adapting_defaults = Defaults(batch_size=8, epochs=2, least_steps=36, negatives=1.5, validates_once=True)
    head: OnePassHead
    _questions: QuestionStates  # as this round of training asks them
    _wordings: list[QuestionStates]  # for a prediction
    _mention_weights: torch.Tensor | None  # [types]

    def build_frames(self, questions: Sequence[np.ndarray]) -> list[Frame]:
        return [self.tokenizer.frame()]

    def build_head(self, width: int) -> OnePassHead:
        return OnePassHead(width, self.settings.span_width, self.settings.max_span_words)

    def loss(self, batch: Batch, readings: Readings, gold: Sequence[np.ndarray], step: Step) -> torch.Tensor:
        often = self._training_wordings or self.settings.adapts
        if step.number % (_STEPS_BETWEEN_FREQUENT_READINGS if often else STEPS_IN_A_ROUND) == 0:
            self._questions = self.read_questions(self.question_pieces)
        logits = self.head(self.encoder(batch.packed), batch, batch.spans(), self._questions)
        places, shares = smoothed_targets(batch, gold, len(self.types), self.settings.boundary_smoothing)
        return binary_loss(logits, places, shares=shares, type_weights=self._mention_weights)

    def start_training(self, gold: Sequence[np.ndarray]) -> None:
        self._mention_weights = None
        if power := self.settings.rare_weighting:
            counts = np.bincount(np.concatenate(gold)[:, 2], minlength=len(self.types)).clip(min=1)
            weights = (counts.max() / counts) ** power
            _check_neighbours_lose(weights.max(), self.settings)
            self._mention_weights = to_device(weights.astype(np.float32), self.device)

    def start_predicting(self) -> None:
        self._wordings = [self.read_questions(wording) for wording in self.wording_pieces]

    def find(self, batch: Batch, readings: Readings, threshold: float) -> Found:
        first, last = batch.spans(batch.is_owned)
        states = self.encoder(batch.packed)
        logits = [self.head(states, batch, (first, last), wording) for wording in self._wordings]
        return Found.among(first, last, torch.stack(logits).mean(0), threshold)

    def read_questions(self, questions: Sequence[np.ndarray]) -> QuestionStates:
        """Each question in a lone text's frame, through the encoder as it now is."""
        packed = Packed.of(questions, self.frames * len(questions))
        was_training = self.encoder.training
        with torch.no_grad():
            states = self.encoder.eval()(packed).float().split(packed.lengths.tolist())
        self.encoder.train(was_training)
        lengths = packed.lengths[:, None]
        log_share = np.where(np.arange(lengths.max()) < lengths, -np.log(lengths), -np.inf).astype(np.float32)
        padded = nn.utils.rnn.pad_sequence(list(states), batch_first=True)
        # Weights cast without a gradient must not be reused by the training step that follows.
        torch.clear_autocast_cache()
        return QuestionStates(padded, to_device(log_share, self.device))
