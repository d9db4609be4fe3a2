"""The layer taggers of Buaphet et al. (2022): a BIOES head for each depth, on one encoder or on one each."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

from lab.errors import LabError
from lab.models.baselines.settings import LayeredSettings
from lab.models.baselines.tagger import Tagger, TagHead
from lab.models.manifest import Manifest
from lab.models.network import load_weights
from lab.neural import pretrained
from lab.neural.batching import Batch
from lab.neural.encoder import Encoder
from lab.neural.windows import Window

_DEEPER_FILE = "deeper.safetensors"


class EncoderPerDepth(Encoder):
    """The outermost depth's encoder, which holds the others."""

    def __init__(self, name: str, depths: int, share_words: bool, saved: bool) -> None:
        super().__init__(name, saved)
        self.deeper = nn.ModuleList()
        for _ in range(depths - 1):
            self.deeper.append(encoder := Encoder(name, saved))
            if share_words:  # they are most of an encoder, and where they don't learn, one copy serves all
                encoder.transformer.set_input_embeddings(self.transformer.get_input_embeddings())
        if saved and (file := Path(name, _DEEPER_FILE)).is_file():
            load_weights(self.deeper, file, **self._shared())

    @property
    def by_depth(self) -> list[Any]:
        return [self, *self.deeper]

    def freeze(self, word_embeddings: bool, layers: int) -> None:
        for encoder in self.by_depth:
            Encoder.freeze(encoder, word_embeddings, layers)

    def save(self, folder: Path) -> None:
        super().save(folder)
        shared = self._shared()
        own = {name: weight for name, weight in self.deeper.state_dict().items() if name not in shared}
        save_file(own, folder / _DEEPER_FILE)

    def _shared(self) -> dict[str, torch.Tensor]:
        words = self.transformer.get_input_embeddings().weight
        return {
            name: weight for name, weight in self.deeper.state_dict(keep_vars=True).items() if weight is words
        }


class Layered(Tagger[LayeredSettings]):
    why_inexpressible = "deeper than model.depths"

    def __init__(self, settings: LayeredSettings, *others: Any) -> None:
        super().__init__(settings, *others)
        layers = pretrained.load_config(self.source).num_hidden_layers
        if settings.averaged_layers > max(layers, LayeredSettings().averaged_layers):
            raise LabError(
                f"model.averaged_layers is {settings.averaged_layers}, but the encoder has {layers} layers."
            )
        self._take_depths()

    def adapt_from(self, model: Path, run: str) -> None:
        super().adapt_from(model, run)
        self._take_depths()

    def _take_depths(self) -> None:
        """A head that is carried over brings its own."""
        if self.start and isinstance(start := Manifest.read(self.start).settings, LayeredSettings):
            self.settings = self.settings.model_copy(update={"depths": self.settings.depths or start.depths})

    @property
    def row_sets(self) -> int:
        return (self._depths or 1) if self.settings.encoders == "shared" else 1

    @property
    def _depths(self) -> int | None:
        return self.settings.depths

    def settled(self, windows: Sequence[Window], gold: Sequence[np.ndarray]) -> LayeredSettings:
        depths = self.settings.depths or int(np.concatenate(gold)[:, 3].max(initial=0)) + 1
        return super().settled(windows, gold).model_copy(update={"depths": depths})

    def build_encoder(self, source: str, saved: bool) -> Encoder:
        if self.settings.encoders == "shared":
            return super().build_encoder(source, saved)
        return EncoderPerDepth(source, self._depths or 1, not self.settings.training.train_embeddings, saved)

    def build_head(self, width: int) -> nn.Module:
        types, depths = len(self.types), self._depths or 1
        if self.settings.encoders == "shared":
            return nn.ModuleList([TagHead(width, types, depths)])
        return nn.ModuleList(TagHead(width, types, 1) for _ in range(depths))

    def _logits(self, batch: Batch) -> torch.Tensor:
        encoders = self.encoder.by_depth if isinstance(self.encoder, EncoderPerDepth) else [self.encoder]
        states = (each(batch.packed, layers=self.settings.averaged_layers) for each in encoders)
        return torch.cat(
            [head(its, batch) for head, its in zip(self.head.children(), states, strict=True)], 1
        )
