"""Dropout that is cheap on a CPU, where torch's own takes a quarter of a training step."""

import torch
from torch import nn


def dropout(values: torch.Tensor, rate: float) -> torch.Tensor:
    if rate == 0 or not values.is_cpu:
        return nn.functional.dropout(values, rate)
    # One 64-bit draw decides eight values, so the rate is rounded to 256ths.
    dropped = round(rate * 256)
    draws = torch.empty((values.numel() + 7) // 8, dtype=torch.int64).random_(-(2**63), None)
    noise = draws.view(torch.uint8)[: values.numel()].view(values.shape)
    return (values * noise.ge_(dropped).to(values.dtype)).mul_(256 / (256 - dropped))


class Dropout(nn.Dropout):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return dropout(input, self.p if self.training else 0)


def set_dropout(network: nn.Module, rate: float) -> None:
    """Replace every dropout layer of the network."""
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Dropout):
                setattr(parent, name, Dropout(rate))
