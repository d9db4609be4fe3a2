"""A pretrained encoder that reads packed sequences, so that no dense layer works on padding."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface

from lab.neural import dropout as cheap
from lab.neural import pretrained
from lab.neural.batching import Packed, offsets_of, places_in_runs
from lab.neural.device import filler_rows, to_device
from lab.neural.replay import Replays

_LENGTH_STEP = 8
_LEAST_REPLAYED_LENGTH, _REPLAYED_SEQUENCES_STEP = 64, 8
# cuDNN's attention, which torch may prefer, is compiled anew for every shape.
_ATTENTION_KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class _Shape(NamedTuple):
    """What a batch is filled up to."""

    pieces: int
    sequences: int
    length: int

    @classmethod
    def close_to(cls, lengths: np.ndarray) -> "_Shape":
        pieces, length = int(lengths.sum()), int(lengths.max())
        filler = filler_rows(pieces, sizes_per_doubling=16)
        return cls(pieces + filler, len(lengths), length + -length % _LENGTH_STEP)

    @classmethod
    def one_of_few(cls, lengths: np.ndarray) -> "_Shape":
        """On a GPU filler costs next to nothing, and recording a new shape as much as dozens of steps."""
        pieces, sequences = max(512, int(lengths.sum())), len(lengths)
        return cls(
            pieces + filler_rows(pieces, sizes_per_doubling=2),
            sequences + -sequences % _REPLAYED_SEQUENCES_STEP,
            max(_LEAST_REPLAYED_LENGTH, 1 << int(lengths.max() - 1).bit_length()),
        )


class _Grid(NamedTuple):
    """Maps between the packed [pieces * heads] rows and the padded [sequences * heads, length] ones."""

    spread: torch.Tensor  # [sequences * heads * length]
    gather: torch.Tensor  # [pieces * heads]
    mask: torch.Tensor  # [sequences * heads, 1, length], additive

    @classmethod
    def of(cls, lengths: np.ndarray, shape: _Shape, heads: int, device: torch.device) -> "_Grid":
        length, filler = shape.length, shape.pieces - lengths.sum()
        place, head = np.arange(length), np.arange(heads)
        filled = np.pad(lengths, (0, shape.sequences - len(lengths)), constant_values=1)
        is_real = place < filled[:, None]  # [sequences, length]
        # Masked cells may read any piece. Were it always the same, their gradients would queue to add zeros.
        piece = (offsets_of(filled)[:, None] + place) % shape.pieces
        spread = piece[:, None, :] * heads + head[:, None]
        cell = np.arange(len(lengths)).repeat(lengths) * heads * length + places_in_runs(lengths)
        gather = np.pad(cell, (0, filler), "wrap")[:, None] + head * length
        mask = np.where(is_real, 0, -np.inf).astype(np.float32).repeat(heads, 0)[:, None]
        return cls(*(to_device(array, device) for array in (spread.ravel(), gather.ravel(), mask)))


def _attend_within_sequences(
    module: nn.Module,
    query: torch.Tensor,  # [1, heads, pieces, width], like key and value
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    grid: _Grid,
    scaling: float,
    dropout: float = 0.0,
    kept_weights: list[torch.Tensor] | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    heads, width = query.shape[1], query.shape[3]
    query, key, value = (
        part.transpose(1, 2).reshape(-1, width).index_select(0, grid.spread).view(len(grid.mask), -1, width)
        for part in (query, key, value)
    )
    mask = grid.mask.to(query.dtype)
    if query.is_cuda and kept_weights is None:
        query, key, value, mask = (part.unflatten(0, (-1, heads)) for part in (query, key, value, mask))
        with sdpa_kernel(_ATTENTION_KERNELS):
            mixed = nn.functional.scaled_dot_product_attention(
                query, key, value, mask, dropout, scale=scaling
            )
    else:  # at a sentence's length the fused CPU kernel is the slower, and so is a bfloat16 softmax
        weights = torch.baddbmm(mask, query, key.mT, alpha=scaling).softmax(-1, dtype=torch.float32)
        mixed = cheap.dropout(weights.to(value.dtype), dropout) @ value
        if kept_weights is not None:
            kept_weights.append(weights.unflatten(0, (-1, heads)))
    return mixed.reshape(-1, width).index_select(0, grid.gather).view(1, -1, heads, width), None


AttentionInterface.register("packed", _attend_within_sequences)


def layer_of(weight_name: str) -> int:
    """From 1. The embeddings are layer 0."""
    layer = re.search(r"\.layer\.(\d+)\.", weight_name)
    return int(layer[1]) + 1 if layer else 0


class Encoder(nn.Module):
    def __init__(self, name: str, **loading: Any) -> None:
        super().__init__()
        self.transformer = pretrained.load_network(name, attn_implementation="packed", **loading)
        self.width: int = self.transformer.config.hidden_size
        self._replays: dict[int, Replays] | None = None  # by the number of layers averaged

    def forward(
        self, packed: Packed, kept_weights: list[torch.Tensor] | None = None, layers: int = 1
    ) -> torch.Tensor:
        """The mean states of so many last layers, [pieces, width]."""
        config, device = self.transformer.config, self.transformer.device
        replays = self._replays if self.training and torch.is_grad_enabled() else None
        shape = (_Shape.close_to if replays is None else _Shape.one_of_few)(packed.lengths)
        positions = places_in_runs(packed.lengths) + pretrained.first_position(config)
        inputs = np.pad(
            [packed.pieces, packed.segments, positions], ((0, 0), (0, shape.pieces - len(positions)))
        )
        tensors = (
            to_device(inputs, device),
            *_Grid.of(packed.lengths, shape, config.num_attention_heads, device),
        )
        if replays is None:
            return self._states(*tensors, layers=layers, kept_weights=kept_weights)[: len(positions)]
        if layers not in replays:
            replays[layers] = Replays(partial(self._states, layers=layers), self._learning_weights)
        return replays[layers](*tensors)[: len(positions)]

    def _states(
        self,
        inputs: torch.Tensor,
        *grid: torch.Tensor,
        layers: int,
        kept_weights: list[torch.Tensor] | None = None,
    ) -> torch.Tensor:
        pieces, segments, position_ids = inputs[:, None]
        output = self.transformer(
            input_ids=pieces,
            token_type_ids=segments,
            position_ids=position_ids,
            grid=_Grid(*grid),
            kept_weights=kept_weights,
            output_hidden_states=layers > 1,
        )
        states = torch.stack(output.hidden_states[1:][-layers:]).mean(0) if layers > 1 else output[0]
        return states[0]

    @property
    def _learning_weights(self) -> list[nn.Parameter]:
        return [weight for weight in self.transformer.parameters() if weight.requires_grad]

    def attention(self, packed: Packed) -> list[torch.Tensor]:
        """Each sequence's attention, [layers, heads, pieces, pieces]."""
        layers: list[torch.Tensor] = []
        self(packed, layers)
        padded = torch.stack(layers, 1)
        return [each[..., :length, :length] for each, length in zip(padded, packed.lengths, strict=True)]

    def freeze(self, word_embeddings: bool, layers: int) -> None:
        """Freezing layers freezes all below them too, so that the backward pass ends there."""
        self.transformer.get_input_embeddings().requires_grad_(not word_embeddings)
        for name, weight in self.transformer.named_parameters() if layers else ():
            weight.requires_grad_(layer_of(name) > layers)

    def save(self, folder: Path) -> None:
        with pretrained.quietly():
            self.transformer.save_pretrained(folder)


@contextmanager
def replaying(network: nn.Module) -> Iterator[None]:
    """Meanwhile, its encoders on a GPU train through CUDA graphs. Each may then be called once a step."""
    encoders = [each for each in network.modules() if isinstance(each, Encoder)]
    for each in encoders:
        each._replays = {} if each.transformer.device.type == "cuda" and each._learning_weights else None
    try:
        yield
    finally:
        for each in encoders:
            each._replays = None
