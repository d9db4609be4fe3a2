"""A model that is a pretrained encoder and a head: where its weights come from, and how they are stored."""

import copy
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from lab.corpus.formats import native
from lab.corpus.replacement import replace_mentions
from lab.document import Document
from lab.errors import LabError
from lab.models.catalogue import load_saved_model
from lab.models.head_rows import carry_over
from lab.models.manifest import Base, Manifest
from lab.models.model import Model
from lab.models.neural_settings import NeuralSettings
from lab.models.parts import part_for
from lab.models.run_files import (
    CHANGES_FILE,
    ENCODER_FOLDER,
    HEAD_FILE,
    RunFiles,
    encoder_of,
    lineage_of,
    weights_digest,
)
from lab.models.settings import START, TEACHER, TRUNK
from lab.models.task import Task
from lab.neural import pretrained
from lab.neural.device import (
    describe_device,
    explain_out_of_memory,
    pick_device,
    pick_precision,
    predicts_in_int8,
)
from lab.neural.dropout import set_dropout
from lab.neural.encoder import Encoder
from lab.neural.layers import layers_of_weights
from lab.neural.tokenizer import get_saved_tokenizer, get_tokenizer

FREE_MEMORY = "Free some on this device, or choose another device or a smaller encoder."
AnyNeuralSettings = TypeVar("AnyNeuralSettings", bound=NeuralSettings)


class NetworkModel(Model[AnyNeuralSettings]):
    encoder: Encoder
    head: nn.Module

    def __init__(
        self,
        settings: AnyNeuralSettings,
        language: str,
        questions: Mapping[str, str],
        device: str = "auto",
        saved: Path | None = None,
    ) -> None:
        super().__init__(settings, language, questions, device)
        self.device = pick_device(device)
        start = settings.start_from
        self.start = saved  # the saved model that the network begins as
        self._renamed = start.rename if start and not (saved or settings.trunk) else {}
        if start and not (saved or start.is_run_file):
            self.start = start.model_folder
        self.source = str(encoder_of(self.start)) if self.start else settings.encoder_for(language)
        self._is_saved_source = bool(self.start)
        self.tokenizer = (get_saved_tokenizer if self.start else get_tokenizer)(self.source)
        frozen = 0 if saved else settings.training.frozen_layers  # a saved model has finished training
        if frozen and isinstance(frozen, int) and frozen > (depth := self._encoder_size("num_hidden_layers")):
            raise LabError(
                f"frozen_layers is {frozen}, but the encoder has {depth} layers. "
                f"Lower it in model.training or model.trunk.training; at {depth}, only the head learns."
            )

    @abstractmethod
    def build_head(self, width: int) -> nn.Module:
        """All the layers above an encoder of this width."""

    def build_encoder(self, source: str, saved: bool) -> Encoder:
        return Encoder(source, saved)

    def check(self, task: Task) -> None:
        if not self.start:
            pretrained.check_weights(self.source)
        elif not self.settings.trunk:
            self._start_head(self.build_head(self.width))

    def prepare(self, task: Task, needed: Mapping[str, RunFiles], own: RunFiles) -> list[Document]:
        if run := needed.get(TRUNK) or needed.get(START):
            old_names = (old for old, new in self._renamed.items() if new in self.types)
            self.adapt_from(part_for(run.model_folder, {*self.types, *old_names}), run.path.name)
        documents = self.labelled_documents(task)
        if TEACHER in needed:
            # Kept, so that a resumed training has the same labels whatever has become of the teacher.
            if not (labels := own.predictions_file("unannotated")).is_file():
                teacher = load_saved_model(needed[TEACHER].model_folder, self.device_name)
                native.write(teacher.predict(task.unannotated()), labels)
            documents += native.read(labels)
        return documents

    def adapt_from(self, model: Path, run: str) -> None:
        """Begin as this saved model, and save only the differences from it."""
        self.start = model
        self.base = Base(run=run, digest=weights_digest(model))

    def labelled_documents(self, task: Task) -> list[Document]:
        documents = task.labelled("train")
        if copies := self.settings.training.replaced_copies:
            few_shot_types = task.corpus.few_shot_types
            documents += replace_mentions(documents, few_shot_types, copies, self.language, task.seed)
        return documents

    def build_network(self, seed: int) -> None:
        """The encoder and the head as training finds them, on the device."""
        self.encoder = self.build_encoder(
            str(encoder_of(self.start)) if self.start else self.source, bool(self.start)
        )
        for model in lineage_of(self.start) if self.start else ():
            if (changes := model / CHANGES_FILE).is_file():
                load_weights(self.encoder, changes, **self.encoder.state_dict())
        training = self.settings.training
        frozen = training.frozen_layers
        if isinstance(frozen, str):
            depth = max(layers_of_weights(self.encoder).values())  # 1 if the layers share their weights
            frozen = depth // {"half": 2, "third": 3}[frozen]
        self.encoder.freeze(not training.train_embeddings, frozen)
        torch.manual_seed(seed)
        self.head = self.build_head(self.encoder.width)
        self._start_head(self.head)
        for part in self.encoder, self.head:
            set_dropout(part, training.dropout)
            with explain_out_of_memory(FREE_MEMORY):
                part.to(self.device)

    def save_files(self, folder: Path) -> None:
        if not self.base:
            self.encoder.save(folder / ENCODER_FOLDER)
            self.tokenizer.save(folder / ENCODER_FOLDER)
        elif self.epochs:
            weights = self.encoder.named_parameters()
            save_file(
                {name: weight.data for name, weight in weights if weight.requires_grad}, folder / CHANGES_FILE
            )
        save_file(self.head.state_dict(), folder / HEAD_FILE)

    def load_files(self, folder: Path) -> None:
        self.build_network(seed=0)

    def share_weights(self, other: Model) -> None:
        theirs = dict(other.encoder.named_parameters()) if isinstance(other, NetworkModel) else {}
        for name, weight in self.encoder.named_parameters():
            if name in theirs and torch.equal(weight, theirs[name]):
                weight.data = theirs[name].data

    @property
    def epochs(self) -> int:
        return self.settings.training.epochs or 0

    @property
    def hardware(self) -> dict[str, str]:
        precision: str = pick_precision(self.settings.precision, self.device)
        if predicts_in_int8(self.settings.precision, self.device):
            precision += ", predicting in int8"
        return {"device": describe_device(self.device), "precision": precision}

    @property
    def row_sets(self) -> int:
        """How many times over a weight of the head has rows for every type."""
        return 1

    @property
    def width(self) -> int:
        """Of the encoder's states, known before it loads."""
        return self._encoder_size("hidden_size")

    @property
    def encoder_config(self) -> dict[str, Any]:
        """A saved encoder's is read without the import of transformers."""
        if self._is_saved_source:
            return pretrained.read_saved(self.source, "config.json")
        return pretrained.load_config(self.source).to_dict()

    def _encoder_size(self, key: str) -> int:
        """Some families have it under another name, which only transformers knows."""
        return int(self.encoder_config.get(key) or getattr(pretrained.load_config(self.source), key))

    def _start_head(self, head: nn.Module) -> None:
        """A model of another kind gives only its encoder."""
        if not self.start or (manifest := Manifest.read(self.start)).settings.kind != self.settings.kind:
            return
        stored, stored_types = (
            _read_weights(self.start / HEAD_FILE),
            [self._renamed.get(name, name) for name in manifest.questions],
        )
        wider = copy.copy(self)
        wider.types = [*self.types, ""]
        with torch.random.fork_rng(devices=[]):
            grown = wider.build_head(self.width).state_dict()
        try:
            head.load_state_dict(
                carry_over(stored, stored_types, head.state_dict(), grown, self.types, self.row_sets)
            )
        except ValueError as error:
            raise LabError(
                f"The head in {self.start} doesn't fit this model: {error}. "
                "Give the run the settings that shape the head as they are in its model.json."
            ) from error


def load_weights(network: nn.Module, file: Path, **shared: torch.Tensor) -> None:
    """`shared` holds the weights that the file leaves to another."""
    try:
        network.load_state_dict({**shared, **_read_weights(file)})
    except RuntimeError as error:
        raise LabError(f"{file} is damaged: {error}") from error


def _read_weights(file: Path) -> dict[str, torch.Tensor]:
    try:
        return load_file(file)
    except (SafetensorError, OSError) as error:
        raise LabError(f"{file} is missing or damaged: {error}") from error
