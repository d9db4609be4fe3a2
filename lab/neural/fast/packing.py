"""Reading sequences laid end to end, so that no dense layer works on padding."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from lab.neural import dropout as cheap
from lab.neural.batching import Packed, offsets_of, places_in_runs
from lab.neural.device import filler_rows, to_device

# Each of these takes absolute positions and a pluggable attention over the whole sequence.
FAMILIES = "bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta"
_LENGTH_STEP = 8
_LEAST_REPLAYED_LENGTH, _REPLAYED_SEQUENCES_STEP = 64, 8
# cuDNN's attention, which torch may prefer, is compiled anew for every shape.
_ATTENTION_KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def can_pack(config: Mapping[str, Any]) -> bool:
    return config.get("model_type") in FAMILIES and not config.get("is_decoder")


class Shape(NamedTuple):
    """What a batch is filled up to."""

    pieces: int
    sequences: int
    length: int

    @classmethod
    def close_to(cls, lengths: np.ndarray) -> "Shape":
        pieces, length = int(lengths.sum()), int(lengths.max())
        filler = filler_rows(pieces, sizes_per_doubling=16)
        return cls(pieces + filler, len(lengths), length + -length % _LENGTH_STEP)

    @classmethod
    def one_of_few(cls, lengths: np.ndarray) -> "Shape":
        """On a GPU filler costs next to nothing, and recording a new shape as much as dozens of steps."""
        pieces, sequences = max(512, int(lengths.sum())), len(lengths)
        return cls(
            pieces + filler_rows(pieces, sizes_per_doubling=2),
            sequences + -sequences % _REPLAYED_SEQUENCES_STEP,
            max(_LEAST_REPLAYED_LENGTH, 1 << int(lengths.max() - 1).bit_length()),
        )


def lay_out(packed: Packed, shape: Shape, first_position: int, device: torch.device) -> list[torch.Tensor]:
    """The encoder's inputs [3, pieces], and the arguments of `Grid.of`."""
    lengths, filler = packed.lengths, shape.pieces - len(packed.pieces)
    inputs = np.pad(
        [packed.pieces, packed.segments, packed.positions + first_position], ((0, 0), (0, filler))
    )
    place = np.arange(shape.length)
    filled = np.pad(lengths, (0, shape.sequences - len(lengths)), constant_values=1)
    # Masked cells may read any piece. Were it always the same, their gradients would queue to add zeros.
    piece_of_cell = (offsets_of(filled)[:, None] + place) % shape.pieces
    cell_of_piece = np.stack([np.arange(len(lengths)).repeat(lengths), places_in_runs(lengths)])
    cell_of_piece = np.pad(cell_of_piece, ((0, 0), (0, filler)), "wrap")
    mask = np.where(place < filled[:, None], 0, -np.inf).astype(np.float32)
    return [to_device(array, device) for array in (inputs, piece_of_cell, cell_of_piece, mask)]


class Grid(NamedTuple):
    """Maps between the packed [pieces * heads] rows and the padded [sequences * heads, length] ones."""

    spread: torch.Tensor  # [sequences * heads * length]
    gather: torch.Tensor  # [pieces * heads]
    mask: torch.Tensor  # [sequences * heads, 1, length], additive

    @classmethod
    def of(
        cls,
        heads: int,
        piece_of_cell: torch.Tensor,  # [sequences, length]
        cell_of_piece: torch.Tensor,  # [(sequence, place), pieces]
        mask: torch.Tensor,  # [sequences, length]
    ) -> "Grid":
        length, head = mask.shape[1], torch.arange(heads, device=mask.device)
        sequence, place = cell_of_piece
        spread = piece_of_cell[:, None, :] * heads + head[:, None]
        gather = (sequence[:, None] * heads + head) * length + place[:, None]
        return cls(spread.flatten(), gather.flatten(), mask[:, None].repeat(1, heads, 1).view(-1, 1, length))


def attend_within_sequences(
    module: nn.Module,
    query: torch.Tensor,  # [1, heads, pieces, width], like key and value
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    grid: Grid,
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
