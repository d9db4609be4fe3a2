"""A pretrained encoder. Any family reads padded sequences, and those that allow it read packed ones."""

import inspect
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from lab.neural import pretrained
from lab.neural.batching import Packed
from lab.neural.device import is_out_of_memory, to_device
from lab.neural.fast.bert import SavedBert, is_plain_bert
from lab.neural.fast.embeddings import RowsInUse
from lab.neural.fast.int8 import Int8Layers
from lab.neural.fast.packing import Grid, Shape, attend_within_sequences, can_pack, lay_out
from lab.neural.fast.replay import Replays
from lab.neural.layers import layers_of_weights

# Recording a run's shapes takes about as long as replaying them saves in this many steps.
_LEAST_STEPS_REPLAYED = 100


class Encoder(nn.Module):
    def __init__(self, name: str, saved: bool = False) -> None:
        super().__init__()
        config = (
            pretrained.read_saved(name, "config.json") if saved else pretrained.load_config(name).to_dict()
        )
        self.is_packed = can_pack(config)
        self.transformer: Any
        if saved and is_plain_bert(config):
            self.transformer = SavedBert(Path(name), config)
        else:
            attention = attend_within_sequences if self.is_packed else None
            self.transformer = pretrained.load_network(name, attention, saved)
        self.width: int = self.transformer.config.hidden_size
        self._first_position = _first_position(self.transformer)
        self._replays: dict[int, Replays] | None = None  # by the number of layers averaged
        self._int8: Int8Layers | None = None

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, packed: Packed, layers: int = 1, added: torch.Tensor | None = None) -> torch.Tensor:
        """The mean states of so many last layers, [pieces, width]. `added` goes onto the word embeddings."""
        if not self.is_packed:
            output, is_piece = self._read_padded(packed, added, output_hidden_states=layers > 1)
            return _mean_states(output, layers)[is_piece]
        if self._replays is not None and self.training and torch.is_grad_enabled() and added is None:
            try:
                return self._replay(self._replays, packed, layers)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                self._replays = None  # graphs hold memory for their largest shape, filler and all
        tensors = self._lay_out(packed, Shape.close_to(packed))
        return self._packed_states(*tensors, layers=layers, added=added)[: len(packed.pieces)]

    def states_after(self, packed: Packed, layer: int) -> torch.Tensor:
        """Those of one layer, counted from 1, [pieces, width]."""
        if not self.is_packed:
            output, is_piece = self._read_padded(packed, None, output_hidden_states=True)
            return output.hidden_states[layer][is_piece]
        tensors = self._lay_out(packed, Shape.close_to(packed))
        with _first_layers(self.transformer, layer):
            return self._packed_states(*tensors, layers=1)[: len(packed.pieces)]

    def attention(self, packed: Packed, added: torch.Tensor | None = None) -> list[torch.Tensor]:
        """Each framed text's attention, [layers, heads, pieces, pieces]."""
        layers: list[torch.Tensor] = []
        if self.is_packed:
            tensors = self._lay_out(packed, Shape.close_to(packed))
            self._read_packed(*tensors, added=added, kept_weights=layers)
            *_, (row, place), _ = tensors
        else:
            with pretrained.eager_attention(self.transformer):
                output, is_piece = self._read_padded(packed, added, output_attentions=True)
            layers += output.attentions
            row, place = is_piece.nonzero().T
        by_piece = torch.stack(layers, 1)[row, :, :, place]  # [pieces, layers, heads, keys]
        return [by_piece[its, :, :, : len(its)].permute(1, 2, 0, 3) for its in packed.pieces_of_texts()]

    def in_int8(self) -> AbstractContextManager[None]:
        """Meanwhile, it predicts with quantised weights, which are kept until it trains again."""
        self._int8 = self._int8 or Int8Layers(self)
        return self._int8.in_place()

    def train(self, mode: bool = True) -> Self:
        if mode:
            self._int8 = None
        return super().train(mode)

    def freeze(self, word_embeddings: bool, layers: int) -> None:
        """Freezing layers freezes all below them too, so that the backward pass ends there."""
        self.transformer.get_input_embeddings().requires_grad_(not word_embeddings)
        if layers:
            for weight, layer in layers_of_weights(self.transformer).items():
                weight.requires_grad_(layer > layers)

    def save(self, folder: Path) -> None:
        with pretrained.quietly():
            self.transformer.save_pretrained(folder)

    def _read_padded(
        self, packed: Packed, added: torch.Tensor | None, **options: bool
    ) -> tuple[Any, torch.Tensor]:
        """The transformer's output, and which of its [sequences, length] cells hold a piece."""
        assert not packed.shared_count, "only a packed encoder can share a question"
        is_real = np.arange(packed.lengths.max()) < packed.lengths[:, None]
        padded = np.zeros((3, *is_real.shape), dtype=np.int64)
        padded[:, is_real] = packed.pieces, packed.segments, packed.positions + self._first_position
        pieces, segments, positions = to_device(padded, self.device)
        is_piece = to_device(is_real, self.device)
        if added is not None:
            added = added.new_zeros(*is_real.shape, added.shape[1]).masked_scatter(is_piece[..., None], added)
        offered = {"attention_mask": is_piece.long(), "token_type_ids": segments, "position_ids": positions}
        taken = inspect.signature(self.transformer.forward).parameters
        inputs = {name: tensor for name, tensor in offered.items() if name in taken}
        return self.transformer(**self._words(pieces, added), **inputs, **options), is_piece

    def _read_packed(
        self,
        inputs: torch.Tensor,
        *cells: torch.Tensor,
        added: torch.Tensor | None = None,
        kept_weights: list[torch.Tensor] | None = None,
        output_hidden_states: bool = False,
    ) -> Any:
        pieces, segments, positions = inputs[:, None]
        if added is not None:
            added = nn.functional.pad(added, (0, 0, 0, pieces.shape[1] - len(added)))
        return self.transformer(
            **self._words(pieces, added),
            token_type_ids=segments,
            position_ids=positions,
            grid=Grid.of(self.transformer.config.num_attention_heads, *cells),
            kept_weights=kept_weights,
            output_hidden_states=output_hidden_states,
        )

    def _packed_states(
        self, *tensors: torch.Tensor, layers: int, added: torch.Tensor | None = None
    ) -> torch.Tensor:
        return _mean_states(
            self._read_packed(*tensors, added=added, output_hidden_states=layers > 1), layers
        )[0]

    def _words(self, pieces: torch.Tensor, added: torch.Tensor | None) -> dict[str, torch.Tensor]:
        if added is None:
            return {"input_ids": pieces}
        return {"inputs_embeds": self.transformer.get_input_embeddings()(pieces) + added}

    def _lay_out(self, packed: Packed, shape: Shape) -> list[torch.Tensor]:
        return lay_out(packed, shape, self._first_position, self.device)

    def _replay(self, replays: dict[int, Replays], packed: Packed, layers: int) -> torch.Tensor:
        if layers not in replays:
            replays[layers] = Replays(partial(self._packed_states, layers=layers), self._learning_weights)
        return replays[layers](*self._lay_out(packed, Shape.one_of_few(packed)))[: len(packed.pieces)]

    @property
    def _learning_weights(self) -> list[nn.Parameter]:
        return [weight for weight in self.transformer.parameters() if weight.requires_grad]


def _first_position(transformer: nn.Module) -> int:
    """RoBERTa and its kin number the positions from after the padding's."""
    table = getattr(getattr(transformer, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


@contextmanager
def _first_layers(transformer: nn.Module, count: int) -> Iterator[None]:
    """Meanwhile, it has only so many. Each packed family keeps them in a list called `layer`."""
    stack: Any = next(module for module in transformer.modules() if hasattr(module, "layer"))
    layers, stack.layer = stack.layer, stack.layer[:count]
    try:
        yield
    finally:
        stack.layer = layers


def _mean_states(output: Any, layers: int) -> torch.Tensor:
    return torch.stack(output.hidden_states[1:][-layers:]).mean(0) if layers > 1 else output[0]


def _packed_encoders(network: nn.Module) -> list[Encoder]:
    return [module for module in network.modules() if isinstance(module, Encoder) and module.is_packed]


@contextmanager
def replaying(network: nn.Module, steps: int = _LEAST_STEPS_REPLAYED) -> Iterator[None]:
    """Meanwhile, its encoders on a GPU train through CUDA graphs, and may be called once a backward pass."""
    encoders = _packed_encoders(network) if steps >= _LEAST_STEPS_REPLAYED else []
    for encoder in encoders:
        encoder._replays = {} if encoder.device.type == "cuda" and encoder._learning_weights else None
    try:
        yield
    finally:
        for encoder in encoders:
            encoder._replays = None


@contextmanager
def learning_only(network: nn.Module, pieces: np.ndarray) -> Iterator[None]:
    """Meanwhile, of the word embeddings that learn, only these pieces' have gradients and AdamW's moments."""
    replaced = []
    for encoder in _packed_encoders(network):
        if (table := encoder.transformer.get_input_embeddings()).weight.requires_grad:
            replaced.append((encoder.transformer, rows := RowsInUse(table, pieces)))
            encoder.transformer.set_input_embeddings(rows)
    try:
        yield
    finally:
        for transformer, rows in replaced:
            transformer.set_input_embeddings(rows.merged())
