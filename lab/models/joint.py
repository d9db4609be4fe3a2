"""The MRC model of Li et al. (2020): the encoder reads a question and a text together."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from lab.models.defaults import Defaults
from lab.models.neural import Found
from lab.models.reader import Reader
from lab.models.reader_settings import JointSettings
from lab.neural.batching import Batch
from lab.neural.device import to_device
from lab.neural.heads import Logit, RowLinear, WordBorders, binary_loss
from lab.neural.readings import Readings, asking_chances, sample_readings
from lab.neural.tokenizer import Frame
from lab.neural.training import Step
from lab.neural.windows import Window

_SPANS_MATCHED_AT_ONCE = 8192  # bounds memory when a low threshold lets every span through
# Sampling weights reach their full value over this stretch of training. A balanced start learns faster.
_CORRECTION_PHASES_IN = 0.3, 0.7


class JointHead(nn.Module):
    def __init__(self, width: int, matcher: str) -> None:
        super().__init__()
        self.borders = WordBorders(width)
        self.start, self.end = Logit(width, bias=-4), Logit(width, bias=-4)
        hidden = 2 * width if matcher == "mlp" else 1
        self.from_start, self.from_end = RowLinear(width, hidden), RowLinear(width, hidden, bias=False)
        self.match = nn.Sequential(nn.GELU() if matcher == "mlp" else nn.Identity(), Logit(hidden, bias=-7))

    def match_spans(
        self, starts: torch.Tensor, ends: torch.Tensor, first: np.ndarray, last: np.ndarray
    ) -> torch.Tensor:
        """Logits [spans]. A map of a concatenation is a sum of two maps, so each word is mapped once."""
        halves = []
        for project, states, words in (self.from_start, starts, first), (self.from_end, ends, last):
            used, place = (to_device(each, states.device) for each in np.unique(words, return_inverse=True))
            halves.append(project(states.index_select(0, used)).index_select(0, place))  # [spans, hidden]
        return self.match(halves[0] + halves[1])


class JointReader(Reader[JointSettings]):
    defaults = Defaults(batch_size=32, epochs=4, least_steps=600)
    adapting_defaults = Defaults(batch_size=16, epochs=2, least_steps=36, negatives=3, validates_once=True)
    head: JointHead

    def build_frames(self) -> list[Frame]:
        return [self.tokenizer.frame(question) for question in self.question_pieces]

    def build_head(self, width: int) -> JointHead:
        return JointHead(width, self.settings.matcher)

    def draw_readings(
        self,
        windows: Sequence[Window],
        gold: Sequence[np.ndarray],
        rows: np.ndarray,
        random: np.random.Generator,
    ) -> Readings:
        if self.settings.unanswerable == "all":
            return super().draw_readings(windows, gold, rows, random)
        return sample_readings(
            asking_chances(windows, gold, len(self.types), self.settings.unanswerable)[rows], random
        )

    def loss(self, batch: Batch, readings: Readings, gold: Sequence[np.ndarray], step: Step) -> torch.Tensor:
        answers = [
            mentions[mentions[:, 2] == asked] for mentions, asked in zip(gold, readings.frame, strict=True)
        ]
        gold_first, gold_last, _, gold_spans = batch.join_gold(answers)
        starts, ends = self.head.borders(self.encoder(batch.packed), batch)  # [words, width] each
        first, last = batch.spans()
        correction = float(np.interp(step.done, _CORRECTION_PHASES_IN, (0, 1)))
        weights = (readings.weight**correction)[batch.window_of_word]
        word_weights, span_weights = to_device(weights, self.device), to_device(weights[first], self.device)
        return (
            binary_loss(self.head.start(starts), gold_first, word_weights)
            + binary_loss(self.head.end(ends), gold_last, word_weights)
            + binary_loss(self.head.match_spans(starts, ends, first, last), gold_spans, span_weights)
        )

    def find(self, batch: Batch, readings: Readings, threshold: float) -> Found:
        """The start, the end and their match must each pass, so the least is the confidence."""
        starts, ends = self.head.borders(self.encoder(batch.packed), batch)
        as_start, as_end = _chances(torch.stack([self.head.start(starts), self.head.end(ends)]))
        first, last = batch.spans((as_start >= threshold) & batch.is_owned)
        first, last = first[as_end[last] >= threshold], last[as_end[last] >= threshold]
        confidence = np.minimum(as_start[first], as_end[last])
        for at in range(0, len(first), _SPANS_MATCHED_AT_ONCE):
            part = slice(at, at + _SPANS_MATCHED_AT_ONCE)
            matched = _chances(self.head.match_spans(starts, ends, first[part], last[part]))
            confidence[part] = np.minimum(confidence[part], matched)
        kept = confidence >= threshold
        return Found(
            first[kept], last[kept], readings.frame[batch.window_of_word[first[kept]]], confidence[kept]
        )


def _chances(logits: torch.Tensor) -> np.ndarray:
    return logits.float().sigmoid().cpu().numpy()
