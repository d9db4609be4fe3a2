"""Prompt tuning: a learnt vector is added to the embedding of each piece of each question."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from lab.neural.batching import Packed, offsets_of, places_in_runs
from lab.neural.device import to_device


class QuestionVectors(nn.ParameterDict):
    """By question, [its pieces, width]. They start at zero, which is the wording as it is written."""

    def added_to(
        self, packed: Packed, keys: Sequence[str], asked: np.ndarray, question_start: int
    ) -> torch.Tensor:
        """[pieces, width], where each text is asked `keys[asked]`. A question with no vectors gets zeros."""
        table = torch.cat([self[key] for key in keys if key in self])
        sizes = np.array([len(self[key]) if key in self else 0 for key in keys])
        starts, first_askers = np.unique(packed.frame_starts, return_index=True)  # texts may share one
        asked = asked[first_askers]
        within = places_in_runs(sizes[asked])
        rows = offsets_of(sizes)[asked].repeat(sizes[asked]) + within
        places = starts.repeat(sizes[asked]) + question_start + within
        places_there, rows_there = to_device(np.stack([places, rows]), table.device)
        added = table.new_zeros(len(packed.pieces), table.shape[1])
        return added.index_copy(0, places_there, table.index_select(0, rows_there))
