"""Carrying a trained head over to a model that has other types."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import torch

Weights = Mapping[str, torch.Tensor]


def carry_over(
    stored: Weights,
    stored_types: Sequence[str],
    fresh: Weights,
    wider: Weights,
    types: Sequence[str],
    sets: int,
) -> dict[str, torch.Tensor]:
    """`fresh`, with whatever `stored` has learnt. `wider` is the same head for one more type.

    A weight that grows with the types has, in each of its `sets`, shared rows and then those of each type.
    `stored_types` may repeat a name, for types that are merged.
    Raises ValueError if the heads differ otherwise.
    """
    if stored.keys() != fresh.keys():
        raise ValueError(f"only one has {min(stored.keys() ^ fresh.keys())}")
    places = defaultdict(list)
    for place, name in enumerate(stored_types):
        places[name].append(place)
    carried = dict(stored)
    for key, weight in fresh.items():
        growth = torch.tensor(wider[key].shape) - torch.tensor(weight.shape)
        expected = torch.tensor(weight.shape) + growth * (len(stored_types) - len(types))
        if list(stored[key].shape) != expected.tolist():
            raise ValueError(f"{key} has the shape {list(stored[key].shape)}, not {expected.tolist()}")
        if growth.any() and list(stored_types) != list(types):
            carried[key] = weight.clone()
            if not growth[1:].any():  # or else nothing tells which part is whose, and it is learnt anew
                sources = [places[name] for name in types]
                old, new = (rows.unflatten(0, (sets, -1)) for rows in (stored[key], carried[key]))
                _copy_rows(old, new, int(growth[0]) // sets, sources)
    return carried


def _copy_rows(old: torch.Tensor, new: torch.Tensor, rows_of_type: int, sources: Sequence[list[int]]) -> None:
    """Both are [sets, rows, ...]. Merged types get their mean, and a new type keeps its fresh rows."""
    shared = new.shape[1] - rows_of_type * len(sources)
    new[:, :shared] = old[:, :shared]
    old, new = (rows[:, shared:].unflatten(1, (-1, rows_of_type)) for rows in (old, new))
    for place, old_places in enumerate(sources):
        if old_places:
            new[:, place] = old[:, old_places].mean(1)
