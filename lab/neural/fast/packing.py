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
_QUERIES_WORTH_A_ROW = 32  # gathering a row's keys and values costs about as much
_LEAST_REPLAYED_LENGTH, _REPLAYED_ROWS_STEP = 64, 8
# cuDNN's attention, which torch may prefer, is compiled anew for every shape.
_ATTENTION_KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]


def can_pack(config: Mapping[str, Any]) -> bool:
    return config.get("model_type") in FAMILIES and not config.get("is_decoder")


class Shape(NamedTuple):
    """What a batch is filled up to. Attention takes it as rows of one length, each with so many keys."""

    pieces: int
    rows: int
    length: int
    keys: int

    @classmethod
    def close_to(cls, packed: Packed) -> "Shape":
        """A long shared question goes in several rows, where that is cheaper than padding its texts."""
        pieces, lengths = len(packed.pieces), packed.lengths
        length = min(
            (_whole_steps(lengths[packed.shared_count :].max()), _whole_steps(lengths.max())),
            key=lambda length: _rows_of(lengths, length).sum() * (length + _QUERIES_WORTH_A_ROW),
        )
        filler, rows = filler_rows(pieces, sizes_per_doubling=16), int(_rows_of(lengths, length).sum())
        return cls(pieces + filler, rows, length, _whole_steps(packed.longest_reading))

    @classmethod
    def one_of_few(cls, packed: Packed) -> "Shape":
        """On a GPU filler costs next to nothing, and recording a new shape as much as dozens of steps."""
        pieces, rows = max(512, len(packed.pieces)), len(packed.lengths)
        length = max(_LEAST_REPLAYED_LENGTH, 1 << (packed.longest_reading - 1).bit_length())
        filler = filler_rows(pieces, sizes_per_doubling=2)
        return cls(pieces + filler, rows + -rows % _REPLAYED_ROWS_STEP, length, length)


def _whole_steps(length: int) -> int:
    return int(length + -length % _LENGTH_STEP)


def _rows_of(lengths: np.ndarray, row_length: int) -> np.ndarray:
    return -(-lengths // row_length)


def lay_out(packed: Packed, shape: Shape, first_position: int, device: torch.device) -> list[torch.Tensor]:
    """The encoder's inputs [3, pieces], and the arguments of `Grid.of`.

    A row's keys are the question that its sequence shares, if any, and then the whole of that sequence.
    """
    filler = (0, 0), (0, shape.pieces - len(packed.pieces))
    inputs = np.pad([packed.pieces, packed.segments, packed.positions + first_position], filler)

    row_counts = _rows_of(packed.lengths, shape.length)  # [sequences]
    skipped_rows, place_in_row = np.divmod(places_in_runs(packed.lengths), shape.length)  # [pieces] each
    row_of_piece = offsets_of(row_counts).repeat(packed.lengths) + skipped_rows
    cell_of_piece = np.pad([row_of_piece, place_in_row], filler, "wrap")

    # [rows, 1] each. Spare rows repeat the first ones.
    sequence = np.resize(np.arange(len(row_counts)).repeat(row_counts), (shape.rows, 1))
    skipped = np.resize(places_in_runs(row_counts), (shape.rows, 1)) * shape.length
    start, length = offsets_of(packed.lengths)[sequence], packed.lengths[sequence]
    shared = np.pad([packed.frame_starts, packed.shared_lengths], ((0, 0), (packed.shared_count, 0)))
    shared_start, shared_length = shared[:, sequence]

    # Unused cells may read any piece. Were it always the same, their gradients would queue to add zeros.
    queries = (start + skipped + np.arange(shape.length)) % shape.pieces
    place = np.arange(shape.keys)
    keys = np.where(place < shared_length, shared_start + place, start + place - shared_length) % shape.pieces
    mask = np.where(place < shared_length + length, 0, -np.inf).astype(np.float32)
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
