"""What the models on an encoder share: from documents to batches, and from found spans back to documents."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from lab.document import Document, Mention
from lab.errors import LabError
from lab.models.defaults import Defaults
from lab.models.manifest import ENCODER_FOLDER, HEAD_FILE
from lab.models.model import Model
from lab.models.settings import NeuralSettings, SpanSettings
from lab.neural import pretrained
from lab.neural.batching import Batch, shuffled_batches, sorted_batches
from lab.neural.checkpoint import Checkpoint
from lab.neural.device import autocast, explain_out_of_memory, pick_device, pick_precision
from lab.neural.dropout import set_dropout
from lab.neural.encoder import Encoder, replaying
from lab.neural.readings import (
    Readings,
    all_readings,
    contrast_chances,
    repeat_rare,
    sample_readings,
    types_present,
)
from lab.neural.tokenizer import get_tokenizer
from lab.neural.training import Step, Validate, train
from lab.neural.windows import END, START, Window, cut_windows
from lab.progress import Progress, silent

_PREDICTION_PIECES = {"cpu": 2048, "cuda": 16384}
_SENTENCE_PIECES = 32  # about
_FREE_MEMORY = "Free some on this device, or choose another device or a smaller encoder."


class Found(NamedTuple):
    """The spans that a batch was found to hold, [spans] each."""

    first_word: np.ndarray
    last_word: np.ndarray
    type: np.ndarray
    confidence: np.ndarray

    def only(self, chosen: np.ndarray) -> "Found":
        return Found(*(each[chosen] for each in self))

    @classmethod
    def join(cls, parts: Sequence[Sequence[np.ndarray]]) -> "Found":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def among(cls, first: np.ndarray, last: np.ndarray, logits: torch.Tensor, threshold: float) -> "Found":
        """Those that pass, given logits [spans, types]."""
        chances = logits.float().sigmoid()
        passed = (chances >= threshold).nonzero(as_tuple=True)
        spans, types, confidence = (each.cpu().numpy() for each in (*passed, chances[passed]))
        return cls(first[spans], last[spans], types, confidence)


AnyNeuralSettings = TypeVar("AnyNeuralSettings", bound=NeuralSettings)


class NeuralModel(Model[AnyNeuralSettings]):
    defaults: ClassVar[Defaults] = Defaults(batch_size=16, epochs=6, least_steps=400)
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
        self.trunk: Path | None = None  # a saved model that training starts from
        self._source = str(saved / ENCODER_FOLDER if saved else settings.encoder_for(language))
        self.tokenizer = get_tokenizer(self._source)
        if saved is None:  # a saved model has finished training
            _check_depth(settings.training.frozen_layers or 0, self._source)
        self._set_questions(questions)

    @abstractmethod
    def _build_head(self, width: int) -> nn.Module: ...

    @abstractmethod
    def _loss(self, batch: Batch, readings: Readings, gold: Sequence[np.ndarray], step: Step) -> torch.Tensor:
        """The batch's summed loss, given the gold of each reading's window."""

    def _find(self, batch: Batch, readings: Readings, threshold: float) -> Found:
        """A model whose mentions are more than plain spans replaces `_read` instead."""
        raise NotImplementedError

    def fit(
        self,
        documents: Sequence[Document],
        validate: Validate | None = None,
        seed: int = 1,
        progress: Progress = silent,
        checkpoint: Checkpoint | None = None,
    ) -> int:
        windows, gold = self._training_set(documents)
        self.settings = self._settled(windows, gold)
        training = self.settings.training
        self._build_network(seed, self.trunk)
        self._start_training(gold)
        random = np.random.default_rng(seed)

        def loss_of(readings: Readings, step: Step) -> torch.Tensor:
            its_gold = [gold[at] for at in readings.window]
            with autocast(self.settings.precision, self.device), self._reworded(seed, step.number):
                loss = self._loss(self._batch(windows, readings), readings, its_gold, step)
            return loss / (training.batch_size or 1)

        def draw_epoch() -> list[Readings]:
            # By the text's length alone, so that the order never depends on the questions.
            readings = self._draw_epoch(windows, gold, random)
            batches = shuffled_batches(_lengths(windows)[readings.window], training.batch_size or 1, random)
            return [readings[batch] for batch in batches]

        advice = "Lower model.training.batch_size or model.window_pieces."
        with explain_out_of_memory(advice), replaying(self.encoder):
            return train(
                self.encoder, self.head, draw_epoch, loss_of, training, validate, progress, checkpoint
            )

    def _predict(
        self, documents: Sequence[Document], least: float, progress: Progress
    ) -> list[list[Mention]]:
        windows = self.windows_of(documents)
        readings = all_readings(len(windows), len(self.frames))
        lengths = self._pieces_read(windows, readings)
        mentions: list[list[Mention]] = [[] for _ in documents]
        done, total = 0, lengths.sum()
        self.encoder.eval()
        self.head.eval()
        with (
            torch.no_grad(),
            autocast(self.settings.precision, self.device),
            explain_out_of_memory(_FREE_MEMORY),
        ):
            self._start_predicting()
            for chosen in sorted_batches(lengths, _PREDICTION_PIECES[self.device.type]):
                batch = self._batch(windows, readings[chosen])
                for word, mention in self._read(batch, readings[chosen], least):
                    if batch.is_owned[word]:
                        mentions[batch.windows[batch.window_of_word[word]].document].append(mention)
                done += lengths[chosen].sum()
                progress("", float(done / total))
        return mentions

    def _read(self, batch: Batch, readings: Readings, threshold: float) -> Iterator[tuple[int, Mention]]:
        """Each mention, with its first word."""
        return self._as_mentions(batch, self._find(batch, readings, threshold))

    def _as_mentions(self, batch: Batch, found: Found) -> Iterator[tuple[int, Mention]]:
        columns = (
            found.first_word,
            batch.words[found.first_word, START],
            batch.words[found.last_word, END],
            found.type,
            found.confidence.astype(float),
        )
        for word, start, end, kind, confidence in zip(*(each.tolist() for each in columns), strict=True):
            yield word, Mention(start, end, self.types[kind], (), float(f"{confidence:.6g}"))

    def _save(self, folder: Path) -> None:
        self.encoder.save(folder / ENCODER_FOLDER)
        self.tokenizer.save(folder / ENCODER_FOLDER)
        save_file(self.head.state_dict(), folder / HEAD_FILE)

    def _load(self, folder: Path) -> None:
        self._build_network(0, folder)

    @property
    def hardware(self) -> dict[str, str]:
        on_gpu = self.device.type == "cuda"
        return {
            "device": torch.cuda.get_device_name(self.device)
            if on_gpu
            else f"CPU, {torch.get_num_threads()} threads",
            "precision": pick_precision(self.settings.precision, self.device),
        }

    def training_work(self, documents: Sequence[Document]) -> tuple[AnyNeuralSettings, int]:
        """The settings that `fit` settles on, and about how many pieces the encoder reads in an epoch."""
        windows, gold = self._training_set(documents)
        readings = self._draw_epoch(windows, gold, np.random.default_rng(0))
        with self._reworded(0, 0):
            return self._settled(windows, gold), int(self._pieces_read(windows, readings).sum())

    def prediction_work(self, documents: Sequence[Document]) -> int:
        """How many pieces the encoder reads in `predict`."""
        windows = self.windows_of(documents)
        return int(self._pieces_read(windows, all_readings(len(windows), len(self.frames))).sum())

    def windows_of(self, documents: Sequence[Document]) -> list[Window]:
        texts = tuple(document.text for document in documents)
        size, is_joined = self.settings.window_pieces, self.settings.context == "joined"
        return cut_windows(texts, self.language, self.tokenizer, size, is_joined)

    @property
    def _longest_span(self) -> int | None:
        return self.settings.max_span_words if isinstance(self.settings, SpanSettings) else None

    @property
    def _defaults(self) -> Defaults:
        return self.defaults

    def _start_training(self, gold: Sequence[np.ndarray]) -> None:
        """Work that all the steps of one training share."""

    def _start_predicting(self) -> None:
        """Work that all the batches of one prediction share."""

    def _set_questions(self, questions: Mapping[str, str]) -> None:
        """Set the frames that each window is read in."""
        self.frames = [self.tokenizer.frame()]
        if self.settings.window_pieces > (most := self.tokenizer.max_pieces - len(self.frames[0])):
            raise LabError(f"The encoder reads {most} pieces of text at most. Lower model.window_pieces.")

    def _reworded(self, seed: int, step: int) -> AbstractContextManager[None]:
        """The questions as this training step asks them."""
        return nullcontext()

    def _build_encoder(self, source: str, **loading: Any) -> Encoder:
        return Encoder(source, **loading)

    def _build_network(self, seed: int, saved: Path | None) -> None:
        if saved:
            self.encoder = self._build_encoder(str(saved.resolve() / ENCODER_FOLDER), use_safetensors=True)
        else:
            self.encoder = self._build_encoder(self._source)
        training = self.settings.training
        self.encoder.freeze(not training.train_embeddings, training.frozen_layers or 0)
        torch.manual_seed(seed)
        self.head = self._build_head(self.encoder.width)
        if saved:
            load_weights(self.head, saved / HEAD_FILE)
        for part in self.encoder, self.head:
            set_dropout(part, training.dropout)
            with explain_out_of_memory(_FREE_MEMORY):
                part.to(self.device)

    def _settled(self, windows: Sequence[Window], gold: Sequence[np.ndarray]) -> AnyNeuralSettings:
        """The settings, with what they left open fitted to this training set."""
        readings = len(self._draw_epoch(windows, gold, np.random.default_rng(0)))
        width = pretrained.load_config(self._source).hidden_size
        sentences = round(_lengths(windows).mean() / _SENTENCE_PIECES) if self.settings.context else 1
        training = self._defaults.settle(self.settings.training, readings, width, sentences)
        return self.settings.model_copy(update={"training": training})

    def _draw_epoch(
        self, windows: Sequence[Window], gold: Sequence[np.ndarray], random: np.random.Generator
    ) -> Readings:
        has_type, training = types_present(gold, len(self.types)), self.settings.training
        if (negatives := training.negatives or self._defaults.negatives) and has_type.any():
            chances = contrast_chances(windows, gold, len(self.types), len(self.frames), negatives)
            readings = sample_readings(chances, random)
            return replace(readings, weight=np.ones_like(readings.weight))
        rows = repeat_rare(has_type, training.rare_repeats)
        readings = self._draw_readings(windows, gold, rows, random)
        return replace(readings, window=rows[readings.window])

    def _draw_readings(
        self,
        windows: Sequence[Window],
        gold: Sequence[np.ndarray],
        rows: np.ndarray,
        random: np.random.Generator,
    ) -> Readings:
        """One epoch's readings of `windows[rows]`, numbered by their place in `rows`."""
        return all_readings(len(rows), len(self.frames))

    def _pieces_read(self, windows: Sequence[Window], readings: Readings) -> np.ndarray:
        return (
            _lengths(windows)[readings.window] + np.array([len(each) for each in self.frames])[readings.frame]
        )

    def _batch(self, windows: Sequence[Window], readings: Readings) -> Batch:
        chosen = [windows[at] for at in readings.window]
        return Batch(chosen, [self.frames[at] for at in readings.frame], self._longest_span or 1)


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


def _lengths(windows: Sequence[Window]) -> np.ndarray:
    return np.array([len(window.pieces) for window in windows], dtype=np.int64)
