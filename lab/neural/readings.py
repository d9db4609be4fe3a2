"""Which windows the encoder reads in an epoch, in which frames, and how much each reading counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lab.neural.batching import offsets_of
from lab.neural.windows import FIRST_PIECE, LAST_PIECE, Window

_RARE_SHARE = 0.05  # a type in a smaller share of the windows has them repeated


@dataclass(frozen=True, slots=True)
class Readings:
    """Passes through the encoder, [readings] each. A reading is one window in one frame."""

    window: np.ndarray
    frame: np.ndarray
    weight: np.ndarray  # in the loss

    def __len__(self) -> int:
        return len(self.window)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return replace(self, window=self.window[chosen], frame=self.frame[chosen], weight=self.weight[chosen])


def all_readings(windows: int, frames: int) -> Readings:
    window, frame = np.divmod(np.arange(windows * frames), frames)
    return Readings(window, frame, np.ones(len(window), dtype=np.float32))


def types_present(gold: Sequence[np.ndarray], types: int) -> np.ndarray:
    """Whether each window has a mention of each type, [windows, types]."""
    has_type = np.zeros((len(gold), types), dtype=bool)
    for row, mentions in zip(has_type, gold, strict=True):
        row[mentions[:, 2]] = True
    return has_type


def asking_chances(
    windows: Sequence[Window], gold: Sequence[np.ndarray], types: int, budget: int
) -> np.ndarray:
    """How often to ask each question of each window, [windows, types]: always, if it has an answer.

    Half of the budget for the others is spread evenly. Half goes to types that the window's pieces
    often belong to elsewhere, since those are the questions that a model gets wrong.
    """
    lacks_type = ~types_present(gold, types)
    shares = [lacks_type, lacks_type * (_resemblance(windows, gold, types) ** 2 + 1e-9)]
    chances = budget * np.mean([each / each.sum(1, keepdims=True).clip(min=1e-30) for each in shares], axis=0)
    return np.where(lacks_type & (lacks_type.sum(1, keepdims=True) > budget), chances.clip(max=1), 1)


def contrast_chances(
    windows: Sequence[Window], gold: Sequence[np.ndarray], types: int, frames: int, ratio: float
) -> np.ndarray:
    """How often to read each window in each frame, [windows, frames], when few readings have an answer.

    Those that have one are always read, and `ratio` times as many of the others: some evenly, some that
    resemble an answer, and some whose answer belongs to another question.
    """
    has_answer, resemblance = types_present(gold, types), _resemblance(windows, gold, types)
    if frames < types:  # one reading answers every question
        has_answer, resemblance = has_answer.max(1, keepdims=True), resemblance.max(1, keepdims=True)
    kinds = np.ones_like(resemblance), resemblance**2, has_answer.any(1, keepdims=True)
    shares = [each / each.sum() for each in (~has_answer * kind for kind in kinds) if each.any()]
    chances = ratio * has_answer.sum() * sum(shares) / max(1, len(shares))
    return np.where(has_answer, 1, np.minimum(chances, 1))


def _resemblance(windows: Sequence[Window], gold: Sequence[np.ndarray], types: int) -> np.ndarray:
    """For the window's most telling piece, the share of its uses that lie in a mention of the type."""
    _, pieces, uses = np.unique(
        np.concatenate([window.pieces for window in windows]), return_inverse=True, return_counts=True
    )
    starts = offsets_of(np.array([len(window.pieces) for window in windows]))
    inside = np.zeros((len(uses), types), dtype=np.float32)
    for window, start, mentions in zip(windows, starts, gold, strict=True):
        for first, last, kind in mentions[:, :3].tolist():
            low, high = start + window.words[first, FIRST_PIECE], start + window.words[last, LAST_PIECE]
            inside[pieces[low : high + 1], kind] += 1
    shares = (inside / (uses[:, None] + 1)).clip(max=1)
    return np.stack([shares[each].max(0) for each in np.split(pieces, starts[1:])])


def sample_readings(chances: np.ndarray, random: np.random.Generator) -> Readings:
    """Weighting each reading by the inverse of its chance makes the expected loss that of them all."""
    window, frame = np.nonzero(random.random(chances.shape) < chances)
    return Readings(window, frame, (1 / chances[window, frame]).astype(np.float32))


def repeat_rare(has_type: np.ndarray, most: int) -> np.ndarray:
    """Every window's number, repeated by the square root of its rarest type's shortfall."""
    wanted = np.sqrt(_RARE_SHARE * len(has_type) / has_type.sum(0).clip(min=1)).round()  # [types]
    return np.arange(len(has_type)).repeat((has_type * wanted).max(1).clip(1, most).astype(int))
