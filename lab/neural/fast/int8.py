"""Predicting with 8-bit integers in the dense layers, through oneDNN, which torch ships."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

# A CPU without VNNI adds pairs of products in 16 bits, which one more bit of weight would overflow.
_LARGEST_WEIGHT, _LARGEST_INPUT = 63, 127
_VALUES_IN_CACHE = 2**17


class Int8Linear(nn.Module):
    """Each piece has its own scale, so that a text's result doesn't depend on the others in its batch."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self.scales = weight.abs().amax(1).clamp(min=1e-12) / _LARGEST_WEIGHT
        self.packed = torch.ops.onednn.qlinear_prepack(
            (weight / self.scales[:, None]).round().to(torch.int8), None
        )
        self.zeros = torch.zeros(len(weight), dtype=torch.int64)
        self.bias = weight.new_zeros(()) if linear.bias is None else linear.bias.detach()

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        rows = input.flatten(0, -2).float()
        largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
        scales = largest.clamp(min=1e-12) / _LARGEST_INPUT
        zero = _LARGEST_INPUT + 1
        levels = torch.empty(rows.shape, dtype=torch.uint8)
        at_once = _VALUES_IN_CACHE // rows.shape[1] + 1
        for part, factors, into in zip(
            *(whole.split(at_once) for whole in (rows, 1 / scales, levels)), strict=True
        ):
            into.copy_((part * factors).add_(zero + 0.5))
        # In float32, the work between the dense layers would cost more than a CPU with bfloat16 saves here.
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else torch.float32
        output = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, zero, self.packed, self.scales, self.zeros, None, 1.0, 0, dtype, "none", [], ""
        )
        torch.addcmul(self.bias.to(dtype), output, scales.to(dtype), out=output)
        return output.unflatten(0, input.shape[:-1])


class Int8Layers:
    """Stand-ins for a network's dense layers, as their weights now are."""

    def __init__(self, network: nn.Module) -> None:
        self._layers = [
            (parent, name, child, Int8Linear(child))
            for parent in network.modules()
            for name, child in parent.named_children()
            if type(child) is nn.Linear
        ]

    @contextmanager
    def in_place(self) -> Iterator[None]:
        for parent, name, _, quantised in self._layers:
            setattr(parent, name, quantised)
        try:
            yield
        finally:
            for parent, name, original, _ in self._layers:
                setattr(parent, name, original)
