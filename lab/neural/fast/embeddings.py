"""Training only the embedding rows that a corpus uses. The others are most of a multilingual encoder."""

import numpy as np
import torch
from torch import nn


class RowsInUse(nn.Module):
    """Stands in for a table of embeddings, and learns as it would, with no gradient for the other rows."""

    row_of_piece: torch.Tensor  # [vocabulary], -1 where a piece is not in use

    def __init__(self, table: nn.Embedding, pieces: np.ndarray) -> None:
        super().__init__()
        self.table = table.requires_grad_(False)
        learning = np.setdiff1d(pieces, [] if table.padding_idx is None else [table.padding_idx])
        self.pieces = torch.from_numpy(learning).to(table.weight.device)
        self.rows = nn.Parameter(table.weight[self.pieces])
        self.row_of_piece = self.pieces.new_full([table.num_embeddings], -1)
        self.row_of_piece[self.pieces] = torch.arange(len(learning), device=self.pieces.device)
        # AdamW shrinks a row that has no gradient. This factor has none either, so it shrinks for them all.
        self.decay = nn.Parameter(table.weight.new_ones(1, 1))

    def forward(self, pieces: torch.Tensor) -> torch.Tensor:
        row = self.row_of_piece[pieces]
        unused = self.table(pieces) * (self.decay.detach() + 0 * self.decay)
        return torch.where(row[..., None] >= 0, nn.functional.embedding(row.clamp(min=0), self.rows), unused)

    @torch.no_grad()
    def merged(self) -> nn.Embedding:
        """The table, with what has been learnt."""
        self.table.weight.mul_(self.decay)[self.pieces] = self.rows
        return self.table.requires_grad_(True)
