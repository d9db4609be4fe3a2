"""A model that is a pretrained encoder and a head: where its weights come from, and how they are stored."""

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
from lab.models.model import Model
from lab.models.run_files import ENCODER_FOLDER, HEAD_FILE, RunFiles
from lab.models.settings import TEACHER, TRUNK, NeuralSettings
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
        self._weights: Path | None = saved  # a saved model that the network starts as
        self.source = str(saved / ENCODER_FOLDER if saved else settings.encoder_for(language))
        self.tokenizer = (get_saved_tokenizer if saved else get_tokenizer)(self.source)
        if saved is None:  # a saved model has finished training
            _check_depth(settings.training.frozen_layers, self.source)

    @abstractmethod
    def build_head(self, width: int) -> nn.Module:
        """All the layers above an encoder of this width."""

    def build_encoder(self, source: str, **loading: Any) -> Encoder:
        return Encoder(source, **loading)

    def check(self, task: Task) -> None:
        pretrained.check_weights(self.source)

    def prepare(self, task: Task, needed: Mapping[str, RunFiles], own: RunFiles) -> list[Document]:
        if TRUNK in needed:
            self._weights = needed[TRUNK].model_folder
        documents = self.labelled_documents(task)
        if TEACHER in needed:
            # Kept, so that a resumed training has the same labels whatever has become of the teacher.
            if not (labels := own.predictions_file("unannotated")).is_file():
                teacher = load_saved_model(needed[TEACHER].model_folder, self.device_name)
                native.write(teacher.predict(task.unannotated()), labels)
            documents += native.read(labels)
        return documents

    def labelled_documents(self, task: Task) -> list[Document]:
        documents = task.labelled("train")
        if copies := self.settings.training.replaced_copies:
            few_shot_types = task.corpus.few_shot_types
            documents += replace_mentions(documents, few_shot_types, copies, self.language, task.seed)
        return documents

    def build_network(self, seed: int) -> None:
        """The encoder and the head as training finds them, on the device."""
        if saved := self._weights:
            self.encoder = self.build_encoder(str(saved.resolve() / ENCODER_FOLDER), saved=True)
        else:
            self.encoder = self.build_encoder(self.source)
        training = self.settings.training
        self.encoder.freeze(not training.train_embeddings, training.frozen_layers)
        torch.manual_seed(seed)
        self.head = self.build_head(self.encoder.width)
        if saved:
            load_weights(self.head, saved / HEAD_FILE)
        for part in self.encoder, self.head:
            set_dropout(part, training.dropout)
            with explain_out_of_memory(FREE_MEMORY):
                part.to(self.device)

    def save_files(self, folder: Path) -> None:
        self.encoder.save(folder / ENCODER_FOLDER)
        self.tokenizer.save(folder / ENCODER_FOLDER)
        save_file(self.head.state_dict(), folder / HEAD_FILE)

    def load_files(self, folder: Path) -> None:
        self.build_network(seed=0)

    @property
    def epochs(self) -> int:
        return self.settings.training.epochs or 0

    @property
    def hardware(self) -> dict[str, str]:
        precision: str = pick_precision(self.settings.precision, self.device)
        if predicts_in_int8(self.settings.precision, self.device):
            precision += ", predicting in int8"
        return {"device": describe_device(self.device), "precision": precision}


def load_weights(network: nn.Module, file: Path, **shared: torch.Tensor) -> None:
    """`shared` holds the weights that the file leaves to another."""
    try:
        network.load_state_dict({**shared, **load_file(file)})
    except (SafetensorError, RuntimeError) as error:
        raise LabError(f"{file} is damaged: {error}") from error


def _check_depth(frozen: int, encoder: str) -> None:
    if frozen > (depth := pretrained.load_config(encoder).num_hidden_layers):
        raise LabError(
            f"frozen_layers is {frozen}, but the encoder has {depth} layers. "
            f"Lower it in model.training or model.trunk.training; at {depth}, only the head learns."
        )
