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
from lab.models.network import load_weights
from lab.models.run_files import ENCODER_FOLDER
from lab.neural import pretrained
from lab.neural.batching import Batch
from lab.neural.encoder import Encoder
from lab.neural.windows import Window

_DEEPER_FILE = "deeper.safetensors"


class EncoderPerDepth(Encoder):
    """The outermost depth's encoder, which holds the others."""

    def __init__(self, name: str, depths: int, share_words: bool, **loading: Any) -> None:
        super().__init__(name, **loading)
        self.deeper = nn.ModuleList()
        for _ in range(depths - 1):
            self.deeper.append(encoder := Encoder(name, **loading))
            if share_words:  # they are most of an encoder, and where they don't learn, one copy serves all
                encoder.transformer.set_input_embeddings(self.transformer.get_input_embeddings())

    @property
    def by_depth(self) -> list[Any]:
        return [self, *self.deeper]

    def freeze(self, word_embeddings: bool, layers: int) -> None:
        for each in self.by_depth:
            Encoder.freeze(each, word_embeddings, layers)

    def save(self, folder: Path) -> None:
        super().save(folder)
        shared = self._shared()
        own = {name: each for name, each in self.deeper.state_dict().items() if name not in shared}
        save_file(own, folder / _DEEPER_FILE)

    def load_deeper(self, folder: Path) -> None:
        load_weights(self.deeper, folder / _DEEPER_FILE, **self._shared())

    def _shared(self) -> dict[str, torch.Tensor]:
        words = self.transformer.get_input_embeddings().weight
        return {name: each for name, each in self.deeper.state_dict(keep_vars=True).items() if each is words}


class Layered(Tagger[LayeredSettings]):
    why_inexpressible = "deeper than model.depths"

    def __init__(self, settings: LayeredSettings, *others: Any) -> None:
        super().__init__(settings, *others)
        layers = pretrained.load_config(self.source).num_hidden_layers
        if settings.averaged_layers > max(layers, LayeredSettings().averaged_layers):
            raise LabError(
                f"model.averaged_layers is {settings.averaged_layers}, but the encoder has {layers} layers."
            )

    @property
    def _depths(self) -> int | None:
        return self.settings.depths

    def settled(self, windows: Sequence[Window], gold: Sequence[np.ndarray]) -> LayeredSettings:
        depths = self.settings.depths or int(np.concatenate(gold)[:, 3].max(initial=0)) + 1
        return super().settled(windows, gold).model_copy(update={"depths": depths})

    def build_encoder(self, source: str, **loading: Any) -> Encoder:
        if self.settings.encoders == "shared":
            return super().build_encoder(source, **loading)
        return EncoderPerDepth(
            source, self._depths or 1, not self.settings.training.train_embeddings, **loading
        )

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

    def load_files(self, folder: Path) -> None:
        super().load_files(folder)
        if isinstance(self.encoder, EncoderPerDepth):
            self.encoder.load_deeper(folder / ENCODER_FOLDER)
