"""What the readers add to a model on an encoder: their questions."""

import copy
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import numpy as np
from pydantic import BaseModel
from torch import nn

from lab.files import write_text
from lab.models.lengths import check_lengths, split_wordings
from lab.models.neural import NeuralModel
from lab.models.reader_settings import ReaderSettings
from lab.neural.batching import offsets_of
from lab.neural.device import to_device
from lab.neural.tokenizer import Frame
from lab.stored import read_stored

AnyReaderSettings = TypeVar("AnyReaderSettings", bound=ReaderSettings)
_SETS_FILE = "wordings.json"


class _Sets(BaseModel):
    format: Literal[1] = 1
    wordings: Mapping[str, Sequence[str]]


class Reader(NeuralModel[AnyReaderSettings]):
    """A model that is asked one question per type, and marks the answers in a text."""

    _sets: Mapping[str, Sequence[str]] = {}  # of the types that are asked in several wordings at once
    _training_wordings: Sequence[Sequence[np.ndarray]] = ()  # [types][wordings], if each step redraws them

    @abstractmethod
    def build_frames(self, questions: Sequence[np.ndarray]) -> list[Frame]:
        """The frames that each window is read in, given the pieces of each type's question."""

    def use_wordings(self, wordings: Mapping[str, Sequence[str]]) -> None:
        """Each training step asks a type in one of its wordings. A set of them also predicts, together."""
        if not self.settings.redraw_questions:
            self._sets = wordings
            self._set_questions(self.questions)
        self._training_wordings = split_wordings(wordings, self.types, self.tokenizer, self.settings)

    def asking(self, questions: Mapping[str, str]) -> Self:
        """A reader with the same weights and other questions, for any types."""
        other = copy.copy(self)
        # A threshold or a set belongs to one wording.
        same = [name for name, question in questions.items() if self.questions.get(name) == question]
        other.thresholds = {name: self.thresholds[name] for name in same if name in self.thresholds}
        other._sets = {name: self._sets[name] for name in same if name in self._sets}
        other._set_questions(questions)
        return other

    def word_vectors(self, words: Sequence[str]) -> np.ndarray:
        """The mean input embedding of each word's pieces, [words, width]; zeros for one with no piece."""
        table = self.encoder.transformer.get_input_embeddings().weight.detach()
        split = [pieces for pieces, _ in self.tokenizer.split(words)]
        pieces = np.concatenate([np.zeros(0, dtype=np.int64), *split])
        starts = offsets_of(np.array([len(word) for word in split], dtype=np.int64))
        bags = to_device(pieces, table.device), table, to_device(starts, table.device)
        return nn.functional.embedding_bag(*bags).cpu().numpy()

    @property
    def facts(self) -> dict[str, Any]:
        lengths = np.mean([[len(pieces) for pieces in wording] for wording in self.wording_pieces], axis=0)
        return {"question_pieces": dict(zip(self.types, lengths.tolist(), strict=True))}

    def save_files(self, folder: Path) -> None:
        super().save_files(folder)
        if self._sets:
            write_text(folder / _SETS_FILE, _Sets(wordings=self._sets).model_dump_json(indent=2))

    def load_files(self, folder: Path) -> None:
        super().load_files(folder)
        if (folder / _SETS_FILE).exists():
            self._sets = read_stored(_Sets, folder / _SETS_FILE).wordings
            self._set_questions(self.questions)

    def _set_questions(self, questions: Mapping[str, str]) -> None:
        self.questions, self.types = dict(questions), list(questions)
        count = max(map(len, self._sets.values()), default=1)
        sets = [self._sets.get(name) or [question] * count for name, question in questions.items()]
        # [wordings][types]. Prediction takes the mean logit over the wordings.
        self.wording_pieces = [
            [pieces for pieces, _ in self.tokenizer.split(wording)] for wording in zip(*sets, strict=True)
        ]
        self.wording_frames = [self.build_frames(wording) for wording in self.wording_pieces]
        for wording, frames in zip(self.wording_pieces, self.wording_frames, strict=True):
            check_lengths(self.types, wording, frames, self.tokenizer, self.settings)
        self.question_pieces, self.frames = self.wording_pieces[0], self.wording_frames[0]

    def _framing_pieces(self) -> list[np.ndarray]:
        return [*super()._framing_pieces(), *chain.from_iterable(self._training_wordings)]

    @contextmanager
    def _reworded(self, seed: int, step: int) -> Iterator[None]:
        own = self.question_pieces, self.frames
        if self._training_wordings:
            random = np.random.default_rng([seed, step])
            self.question_pieces = [
                wordings[int(random.integers(len(wordings)))] for wordings in self._training_wordings
            ]
            self.frames = self.build_frames(self.question_pieces)
        try:
            yield
        finally:
            self.question_pieces, self.frames = own
