"""How much each word of a text resembles a type's training mentions, by a linear discriminant of its state.

The text is read alone, with no question. The resemblance screens out questions that needn't be read,
and adds to the logits of a reader that has had few examples.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from lab.neural.batching import Batch, offsets_of, places_in_runs, sorted_batches
from lab.neural.device import batch_pieces, full_precision, to_device
from lab.neural.encoder import Encoder
from lab.neural.readings import Readings
from lab.neural.settings import LEAST_PROTOTYPE_MENTIONS
from lab.neural.tokenizer import Frame
from lab.neural.windows import FIRST_PIECE, LAST_PIECE, Window

_DEPTH_SHARE = 2 / 3  # higher layers have specialised in answering the question
_SHRINKAGE = 0.1  # of the covariance, which a few sentences can't estimate alone
_EMPTY_WINDOWS = 600
_NEUTRAL_RESEMBLANCE = 0.35  # puts the best threshold near 0.5 on RuNNE's dev at ten shots


class WordStates(NamedTuple):
    windows: np.ndarray  # their numbers
    batch: Batch
    states: torch.Tensor  # [words, width]


@dataclass(frozen=True, slots=True)
class ComparedReadings(Readings):
    """Readings of windows that have been compared with the prototypes."""

    resemblance: Sequence[np.ndarray]  # [words, types] for each window

    def evidence_of_words(self) -> np.ndarray:
        """For or against the type that each reading asks for, [words]."""
        asked = zip(self.window, self.frame, strict=True)
        resemblance = np.concatenate([self.resemblance[window][:, kind] for window, kind in asked])
        return np.nan_to_num(resemblance - _NEUTRAL_RESEMBLANCE)


def read_alone(encoder: Encoder, frame: Frame, windows: Sequence[Window]) -> Iterator[WordStates]:
    lengths = np.array([len(window.pieces) + len(frame) for window in windows], dtype=np.int64)
    layer = round(_DEPTH_SHARE * encoder.transformer.config.num_hidden_layers)
    for chosen in sorted_batches(lengths, batch_pieces(encoder.device, encoder.width)):
        batch = Batch([windows[number] for number in chosen], [frame] * len(chosen), 1)
        borders = to_device(batch.words[:, [FIRST_PIECE, LAST_PIECE]], encoder.device)
        yield WordStates(chosen, batch, encoder.states_after(batch.packed, layer).float()[borders].mean(1))


def no_prototypes(types: int, width: int) -> torch.Tensor:
    return torch.zeros(types, width + 1)


def are_fitted(prototypes: torch.Tensor) -> np.ndarray:
    """[types]"""
    return prototypes[:, :-1].any(1).numpy()


def worth_fitting_on(gold: Sequence[np.ndarray]) -> np.ndarray:
    """The windows with a mention, and enough others to show what words are like."""
    is_empty = np.array([len(mentions) == 0 for mentions in gold])
    empty = np.flatnonzero(is_empty)
    return np.append(np.flatnonzero(~is_empty), empty[:: len(empty) // _EMPTY_WINDOWS + 1])


def fit_prototypes(read: Iterable[WordStates], gold: Sequence[np.ndarray], types: int) -> torch.Tensor:
    """Each type's weights and bias, [types, width + 1]. An average word scores 0, and an average mention 1.

    A type whose mentions are too few, or have nothing in common, gets no weights.
    """
    words, totals, squares, mention_states, mention_types = 0, [], torch.zeros(()), [], []
    for windows, batch, states in read:
        first, last, kinds, _ = batch.join_gold([gold[window] for window in windows])
        with full_precision(states.device):
            words, squares = words + len(states), squares + (states.T @ states).cpu().double()
            totals.append(states.sum(0).cpu().double())
            mention_states.append(_mean_of_runs(states.cpu(), first, last))
        mention_types.append(kinds)
    centre = torch.stack(totals).sum(0) / words
    covariance = squares / words - centre.outer(centre)
    covariance += _SHRINKAGE * covariance.diag().mean().clamp(min=1e-9) * torch.eye(len(centre))
    precision = torch.linalg.inv(covariance)
    all_states, all_types = torch.cat(mention_states), np.concatenate(mention_types)
    prototypes = no_prototypes(types, len(centre))
    for number in np.flatnonzero(np.bincount(all_types) >= LEAST_PROTOTYPE_MENTIONS).tolist():
        mentions = all_states[all_types == number].double() - centre
        # Each is scored by the others' mean. With itself in the mean it would outscore any new mention.
        others = (mentions.sum(0) - mentions) / (len(mentions) - 1)
        if (typical := (mentions @ precision * others).sum(1).mean()) > 0:
            weights = precision @ mentions.mean(0) / typical
            prototypes[number] = torch.cat([weights, -(weights @ centre)[None]])
    return prototypes


def resemblance_by_window(read: Iterable[WordStates], prototypes: torch.Tensor) -> list[np.ndarray]:
    """[words, types] for each window, and NaN for a type with no prototype."""
    is_fitted = are_fitted(prototypes)
    by_window: dict[int, np.ndarray] = {}
    for chosen, batch, states in read:
        prototypes = prototypes.to(states.device)
        with full_precision(states.device):
            scores = states @ prototypes[:, :-1].T + prototypes[:, -1]
        resemblance = np.where(is_fitted, scores.cpu().numpy(), np.nan)
        by_window.update(zip(chosen, np.split(resemblance, batch.word_offsets[1:]), strict=True))
    return [by_window[number] for number in range(len(by_window))]


def mean_of_spans(values: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Of a value for each word, [spans]."""
    totals = np.append(0, values.cumsum(dtype=np.float64))
    return ((totals[last + 1] - totals[first]) / (last - first + 1)).astype(values.dtype)


def _mean_of_runs(states: torch.Tensor, first: np.ndarray, last: np.ndarray) -> torch.Tensor:
    sizes = last - first + 1
    words = first.repeat(sizes) + places_in_runs(sizes)
    return nn.functional.embedding_bag(torch.from_numpy(words), states, torch.from_numpy(offsets_of(sizes)))
