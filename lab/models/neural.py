"""What the models on an encoder share: from documents to batches, and from found spans back to documents."""

import copy
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import nn

from lab.document import Document, Mention
from lab.errors import LabError
from lab.models.defaults import Defaults
from lab.models.network import FREE_MEMORY, AnyNeuralSettings, NetworkModel
from lab.models.neural_settings import SpanSettings
from lab.neural.batching import Batch, shuffled_batches, sorted_batches
from lab.neural.checkpoint import Checkpoint
from lab.neural.device import autocast, batch_pieces, explain_out_of_memory, predicts_in_int8
from lab.neural.encoder import learning_only, replaying
from lab.neural.found import Found
from lab.neural.parts import in_parts, map_ahead
from lab.neural.readings import (
    Readings,
    all_readings,
    contrast_chances,
    repeat_rare,
    sample_readings,
    types_present,
)
from lab.neural.training import Step, Validate, train
from lab.neural.windows import END, START, Window, cut_windows
from lab.progress import Progress, part_of, silent

_SENTENCE_PIECES = 32  # about
# An untrained model may give every span some confidence. Average precision hardly depends on that tail.
_CANDIDATES_PER_WINDOW = 32  # of each type
_MOST_SAVED_BY_SHARING = 4  # times; however many texts share a question, each must attend to it
# Predicting may swap an encoder's layers for a while, so threads take turns with it.
_TURNS: WeakKeyDictionary[nn.Module, RLock] = WeakKeyDictionary()


class NeuralModel(NetworkModel[AnyNeuralSettings]):
    """A subclass gives `build_head`, `loss` and `find`."""

    defaults: ClassVar[Defaults] = Defaults(batch_size=16, epochs=6, least_steps=400)
    adapting_defaults: ClassVar[Defaults] = Defaults(
        batch_size=8, epochs=2, least_steps=120, negatives=1.5, validates_once=True
    )
    _is_ranking = False

    def __init__(
        self,
        settings: AnyNeuralSettings,
        language: str,
        questions: Mapping[str, str],
        device: str = "auto",
        saved: Path | None = None,
    ) -> None:
        super().__init__(settings, language, questions, device, saved)
        self._set_questions(questions)

    @abstractmethod
    def loss(self, batch: Batch, readings: Readings, gold: Sequence[np.ndarray], step: Step) -> torch.Tensor:
        """The batch's summed loss, given the gold of each reading's window."""

    def find(self, batch: Batch, readings: Readings, threshold: float) -> Found:
        """A model whose mentions are more than plain spans replaces `read_mentions` instead."""
        raise NotImplementedError

    def fit(
        self,
        documents: Sequence[Document],
        validate: Validate | None = None,
        seed: int = 1,
        progress: Progress = silent,
        checkpoint: Checkpoint | None = None,
    ) -> int:
        if self.settings.training.epochs == 0:
            self.build_network(seed)
            if validate:
                validate(0, 0, progress)
            return 0
        windows, gold = self.training_set(documents)
        self.settings = self.settled(windows, gold)
        training = self.settings.training
        self.build_network(seed)
        self.start_training(gold)
        random = np.random.default_rng(seed)

        def loss_of(readings: Readings, step: Step) -> torch.Tensor:
            its_gold = [gold[window] for window in readings.window]
            with autocast(self.settings.precision, self.device), self._reworded(seed, step.number):
                loss = self.loss(self._batch(windows, readings), readings, its_gold, step)
            return loss / (training.batch_size or 1)

        def draw_epoch() -> list[Readings]:
            # By the text's length alone, so that the order never depends on the questions.
            readings = self._draw_epoch(windows, gold, random)
            batches = shuffled_batches(_lengths(windows)[readings.window], training.batch_size or 1, random)
            return [readings[batch] for batch in batches]

        validated = []

        def finish_and_validate(epoch: int, loss: float, report: Progress) -> float:
            assert validate
            self.finish_training(windows, gold)
            validated.append(epoch)
            return validate(epoch, loss, report)

        readings = len(self._draw_epoch(windows, gold, np.random.default_rng(0)))
        pieces = np.concatenate([*self._framing_pieces(), *(window.pieces for window in windows)])
        steps = (training.epochs or 1) * readings // (training.batch_size or 1)
        with (
            explain_out_of_memory("Raise model.training.micro_batches, or lower model.window_pieces."),
            learning_only(self.encoder, pieces),
            replaying(self.encoder, steps),
        ):
            kept = train(
                self.encoder,
                self._beside_encoder(),
                draw_epoch,
                loss_of,
                training,
                finish_and_validate if validate else None,
                progress,
                checkpoint,
                self.settings.precision,
            )
        if validated[-1:] != [kept]:
            self.finish_training(windows, gold)
        return kept

    def candidates(self, documents: Sequence[Document], progress: Progress = silent) -> list[Document]:
        ranking = copy.copy(self)
        ranking._is_ranking = True
        return super(NeuralModel, ranking).candidates(documents, progress)

    def find_mentions(
        self, documents: Sequence[Document], least: float, progress: Progress
    ) -> list[list[Mention]]:
        mentions: list[list[Mention]] = [[] for _ in documents]
        parts = in_parts(documents)
        # A GPU reads one part while the next is being cut.
        cut = (map if self.device.type == "cpu" else map_ahead)(self.windows_of, parts)
        first = 0
        with self.predicting():
            self.start_predicting()
            for number, (part, windows) in enumerate(zip(parts, cut, strict=True)):
                report = part_of(progress, number / len(parts), (number + 1) / len(parts))
                for document, mention in self._find_in(windows, least, report):
                    mentions[first + document].append(mention)
                first += len(part)
        return mentions

    def _find_in(
        self, windows: Sequence[Window], least: float, progress: Progress
    ) -> Iterator[tuple[int, Mention]]:
        """Each mention, with its document's number."""
        readings = self._readings_to_predict(windows)
        lengths = self._pieces_read(windows, readings)
        done, total = 0, lengths.sum()
        by_question = readings.frame if self.frames[0].is_shared else None
        for chosen in sorted_batches(lengths, batch_pieces(self.device, self.encoder.width), by_question):
            batch = self._batch(windows, readings[chosen])
            document = np.array([window.document for window in batch.windows])[batch.window_of_word].tolist()
            is_owned = batch.is_owned.tolist()
            for word, mention in self.read_mentions(batch, readings[chosen], least):
                if is_owned[word]:
                    yield document[word], mention
            done += lengths[chosen].sum()
            progress("", float(done / total))

    @contextmanager
    def predicting(self) -> Iterator[None]:
        """Meanwhile, the network reads with no dropout or gradients, in the model's precision."""
        self.encoder.eval()
        self.head.eval()
        precision = self.settings.precision
        with (
            _TURNS.setdefault(self.encoder, RLock()),
            torch.no_grad(),
            explain_out_of_memory(FREE_MEMORY),
            autocast(precision, self.device),
            self.encoder.in_int8() if predicts_in_int8(precision, self.device) else nullcontext(),
        ):
            yield

    def _readings_to_predict(self, windows: Sequence[Window]) -> Readings:
        return all_readings(len(windows), len(self.frames))

    def read_mentions(
        self, batch: Batch, readings: Readings, threshold: float
    ) -> Iterator[tuple[int, Mention]]:
        """Each mention, with its first word."""
        found = self.find(batch, readings, threshold)
        if self._is_ranking:
            is_among_best = found.ranks(batch.window_of_word[found.first_word]) < _CANDIDATES_PER_WINDOW
            found = found.only(is_among_best | (found.confidence >= self.settings.threshold))
        return self.as_mentions(batch, found)

    def as_mentions(self, batch: Batch, found: Found) -> Iterator[tuple[int, Mention]]:
        columns = (
            found.first_word,
            batch.words[found.first_word, START],
            batch.words[found.last_word, END],
            found.type,
            found.confidence.astype(float),
        )
        for word, start, end, kind, confidence in zip(*(column.tolist() for column in columns), strict=True):
            yield word, Mention(start, end, self.types[kind], (), float(f"{confidence:.6g}"))

    def training_work(self, documents: Sequence[Document]) -> tuple[AnyNeuralSettings, int]:
        """The settings that `fit` settles on, and about how many pieces the encoder reads in an epoch."""
        windows, gold = self.training_set(documents)
        readings = self._draw_epoch(windows, gold, np.random.default_rng(0))
        with self._reworded(0, 0):
            return self.settled(windows, gold), int(self._pieces_read(windows, readings).sum())

    def prediction_work(self, documents: Sequence[Document]) -> int:
        """How many pieces the encoder reads in `predict`."""
        windows = self.windows_of(documents)
        return int(self._pieces_read(windows, all_readings(len(windows), len(self.frames))).sum())

    def windows_of(self, documents: Sequence[Document]) -> list[Window]:
        settings = self.settings
        is_joined, is_spaced = settings.context == "joined", settings.spacing == "spaced"
        return cut_windows(
            documents, self.language, self.tokenizer, settings.window_pieces, is_joined, is_spaced
        )

    @property
    def _longest_span(self) -> int | None:
        return self.settings.max_span_words if isinstance(self.settings, SpanSettings) else None

    @property
    def _defaults(self) -> Defaults:
        return self.adapting_defaults if self.settings.adapts else self.defaults

    def start_training(self, gold: Sequence[np.ndarray]) -> None:
        """Work that all the steps of one training share."""

    def finish_training(self, windows: Sequence[Window], gold: Sequence[np.ndarray]) -> None:
        """Work that follows from the weights: before each scoring of dev, and for the epoch that is kept."""

    def start_predicting(self) -> None:
        """Work that all the batches of one prediction share."""

    def _set_questions(self, questions: Mapping[str, str]) -> None:
        """Set the frames that each window is read in."""
        self.frames = [self.tokenizer.frame()]
        if self.settings.window_pieces > (most := self.tokenizer.max_pieces - len(self.frames[0])):
            raise LabError(f"The encoder reads {most} pieces of text at most. Lower model.window_pieces.")

    def _framing_pieces(self) -> list[np.ndarray]:
        """All that training may read besides the texts."""
        return [part for frame in self.frames for part in (frame.before, frame.after)]

    def _beside_encoder(self) -> nn.Module:
        """What learns at the head's rate."""
        return self.head

    def _reworded(self, seed: int, step: int) -> AbstractContextManager[None]:
        """The questions as this training step asks them."""
        return nullcontext()

    def settled(self, windows: Sequence[Window], gold: Sequence[np.ndarray]) -> AnyNeuralSettings:
        """The settings, with what they left open fitted to this training set."""
        readings = len(self._draw_epoch(windows, gold, np.random.default_rng(0)))
        width = self.width
        sentences = (
            round(_lengths(windows).mean() / _SENTENCE_PIECES) if self.settings.context == "joined" else 1
        )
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
        readings = self.draw_readings(windows, gold, rows, random)
        return replace(readings, window=rows[readings.window])

    def draw_readings(
        self,
        windows: Sequence[Window],
        gold: Sequence[np.ndarray],
        rows: np.ndarray,
        random: np.random.Generator,
    ) -> Readings:
        """One epoch's readings of `windows[rows]`, numbered by their place in `rows`."""
        return all_readings(len(rows), len(self.frames))

    def _pieces_read(self, windows: Sequence[Window], readings: Readings) -> np.ndarray:
        """By each reading, with its part of the cost of a question that it shares."""
        before, after = np.array([(len(frame.before), len(frame.after)) for frame in self.frames]).T
        if self.frames[0].is_shared:
            before //= np.bincount(readings.frame, minlength=len(before)).clip(1, _MOST_SAVED_BY_SHARING)
        return _lengths(windows)[readings.window] + (before + after)[readings.frame]

    def _batch(self, windows: Sequence[Window], readings: Readings) -> Batch:
        chosen = [windows[window] for window in readings.window]
        return Batch(chosen, [self.frames[frame] for frame in readings.frame], self._longest_span or 1)


def _lengths(windows: Sequence[Window]) -> np.ndarray:
    return np.array([len(window.pieces) for window in windows], dtype=np.int64)
