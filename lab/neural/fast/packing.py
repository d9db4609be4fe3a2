"""Reading sequences laid end to end, so that no dense layer works on padding."""

from collections.abc import Callable, Mapping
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
_LEAST_REPLAYED_LENGTH, _REPLAYED_ROWS_STEP = 64, 8
# cuDNN's attention, which torch may prefer, is compiled anew for every shape.
_ATTENTION_KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]


def can_pack(config: Mapping[str, Any]) -> bool:
    return config.get("model_type") in FAMILIES and not config.get("is_decoder")


class Rows(NamedTuple):
    """A batch as attention takes it, [rows] each. A row is a sequence, or a part of a long shared question.

    Its pieces attend to the question that it shares, if any, and then to its own sequence.
    """

    starts: np.ndarray
    lengths: np.ndarray
    shared_starts: np.ndarray
    shared_lengths: np.ndarray
    sequence_starts: np.ndarray
    sequence_lengths: np.ndarray

    @classmethod
    def of(cls, packed: Packed) -> "Rows":
        longest = packed.lengths[packed.questions :].max()
        parts = -(-packed.lengths // longest)
        sequence, skipped = np.arange(len(parts)).repeat(parts), places_in_runs(parts) * longest
        starts, lengths = offsets_of(packed.lengths)[sequence], packed.lengths[sequence]
        shared = np.pad([packed.frame_starts, packed.shared_lengths], ((0, 0), (packed.questions, 0)))
        shared_starts, shared_lengths = shared[:, sequence]
        own_lengths = (lengths - skipped).clip(max=longest)
        return cls(starts + skipped, own_lengths, shared_starts, shared_lengths, starts, lengths)

    @property
    def keys(self) -> np.ndarray:
        """How many pieces each row attends to."""
        return self.shared_lengths + self.sequence_lengths

    def cells(self) -> np.ndarray:
        """Where each piece is, [(row, place), pieces]."""
        return np.stack([np.arange(len(self.lengths)).repeat(self.lengths), places_in_runs(self.lengths)])


class Shape(NamedTuple):
    """What a batch is filled up to."""

    pieces: int
    rows: int
    length: int
    keys: int

    @classmethod
    def close_to(cls, rows: Rows) -> "Shape":
        pieces, longest = int(rows.lengths.sum()), (int(rows.lengths.max()), int(rows.keys.max()))
        length, keys = (size + -size % _LENGTH_STEP for size in longest)
        return cls(pieces + filler_rows(pieces, sizes_per_doubling=16), len(rows.lengths), length, keys)

    @classmethod
    def one_of_few(cls, rows: Rows) -> "Shape":
        """On a GPU filler costs next to nothing, and recording a new shape as much as dozens of steps."""
        pieces, count = max(512, int(rows.lengths.sum())), len(rows.lengths)
        length = max(_LEAST_REPLAYED_LENGTH, 1 << int(rows.keys.max() - 1).bit_length())
        filler = filler_rows(pieces, sizes_per_doubling=2)
        return cls(pieces + filler, count + -count % _REPLAYED_ROWS_STEP, length, length)


def lay_out(
    packed: Packed, shape_of: Callable[[Rows], Shape], first_position: int, device: torch.device
) -> list[torch.Tensor]:
    """The encoder's inputs [3, pieces], and the arguments of `Grid.of`."""
    rows = Rows.of(packed)
    shape = shape_of(rows)
    filler = (0, 0), (0, shape.pieces - len(packed.pieces))
    inputs = np.pad([packed.pieces, packed.segments, packed.positions + first_position], filler)
    filled = Rows(*np.pad(rows, ((0, 0), (0, shape.rows - len(rows.lengths))), "wrap")[..., None])
    # Unused cells may read any piece. Were it always the same, their gradients would queue to add zeros.
    queries = (filled.starts + np.arange(shape.length)) % shape.pieces
    place = np.arange(shape.keys)
    own = filled.sequence_starts + place - filled.shared_lengths
    keys = np.where(place < filled.shared_lengths, filled.shared_starts + place, own) % shape.pieces
    mask = np.where(place < filled.keys, 0, -np.inf).astype(np.float32)
    cell_of_piece = np.pad(rows.cells(), filler, "wrap")
    return [to_device(array, device) for array in (inputs, queries, keys, cell_of_piece, mask)]


class Grid(NamedTuple):
    """Maps between the packed [pieces * heads] vectors and the padded [rows * heads, length] ones."""

    queries: torch.Tensor  # [rows * heads * length]
    keys: torch.Tensor  # [rows * heads * keys]
    gather: torch.Tensor  # [pieces * heads]
    mask: torch.Tensor  # [rows * heads, 1, keys], additive

    @classmethod
    def of(
        cls,
        heads: int,
        query_pieces: torch.Tensor,  # [rows, length]
        key_pieces: torch.Tensor,  # [rows, keys]
        cell_of_piece: torch.Tensor,  # [(row, place), pieces]
        mask: torch.Tensor,  # [rows, keys]
    ) -> "Grid":
        head = torch.arange(heads, device=mask.device)
        row, place = cell_of_piece
        queries, keys = (pieces[:, None, :] * heads + head[:, None] for pieces in (query_pieces, key_pieces))
        gather = (row[:, None] * heads + head) * query_pieces.shape[1] + place[:, None]
        mask = mask[:, None].repeat(1, heads, 1).view(-1, 1, mask.shape[1])
        return cls(queries.flatten(), keys.flatten(), gather.flatten(), mask)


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
        part.transpose(1, 2).reshape(-1, width).index_select(0, spread).view(len(grid.mask), -1, width)
        for part, spread in ((query, grid.queries), (key, grid.keys), (value, grid.keys))
    )
    mask = grid.mask.to(query.dtype)
    # At a sentence's length, the fused CPU kernel is the faster only in predicting, and in float32.
    suits_cpu = query.is_cpu and query.dtype == torch.float32 and not torch.is_grad_enabled()
    if (query.is_cuda or suits_cpu) and kept_weights is None:
        query, key, value, mask = (part.unflatten(0, (-1, heads)) for part in (query, key, value, mask))
        with sdpa_kernel(_ATTENTION_KERNELS):
            mixed = nn.functional.scaled_dot_product_attention(
                query, key, value, mask, dropout, scale=scaling
            )
    else:  # a bfloat16 softmax is the slower
        weights = torch.baddbmm(mask, query, key.mT, alpha=scaling).softmax(-1, dtype=torch.float32)
        mixed = cheap.dropout(weights.to(value.dtype), dropout) @ value
        if kept_weights is not None:
            kept_weights.append(weights.unflatten(0, (-1, heads)))
    return mixed.reshape(-1, width).index_select(0, grid.gather).view(1, -1, heads, width), None
