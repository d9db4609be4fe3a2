"""Which of an encoder's layers each weight belongs to, whatever the family calls them."""

import re

from torch import nn

_LAYER_NUMBER = re.compile(r"\.(\d+)\.")
_FINAL_NORM = re.compile(r"(^|\.)(final_norm|final_layer_norm|ln_f|emb_layer_norm_after)\.|^norm\.")


def layers_of_weights(encoder: nn.Module) -> dict[nn.Parameter, int]:
    """From 1. Embeddings, and whatever else all the layers read, are layer 0. A last norm joins the top."""
    # The copies that a model keeps of its encoder are numbered too, before `transformer`.
    names = {weight: name.split("transformer.", 1)[-1] for name, weight in encoder.named_parameters()}
    layers = {weight: _numbered_layer(name) for weight, name in names.items()}
    top = max(layers.values())
    return {weight: top if _FINAL_NORM.search(names[weight]) else layer for weight, layer in layers.items()}


def _numbered_layer(weight_name: str) -> int:
    number = _LAYER_NUMBER.search(weight_name)
    return int(number[1]) + 1 if number else 0
