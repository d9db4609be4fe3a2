"""What the readers add to a model on an encoder: their questions."""

import copy
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import numpy as np

from lab.models.lengths import check_lengths, split_wordings
from lab.models.neural import NeuralModel
from lab.models.reader_settings import ReaderSettings
from lab.neural.tokenizer import Frame

AnyReaderSettings = TypeVar("AnyReaderSettings", bound=ReaderSettings)


class Reader(NeuralModel[AnyReaderSettings]):
    """A model that is asked one question per type, and marks the answers in a text."""

    _wordings: Sequence[Sequence[np.ndarray]] = ()

    @abstractmethod
    def build_frames(self) -> list[Frame]:
        """The frames that each window is read in, for a prediction."""

    def use_wordings(self, wordings: Mapping[str, Sequence[str]]) -> None:
        """Have training ask each type in any of its wordings, in place of its question."""
        self._wordings = split_wordings(wordings, self.types, self.tokenizer, self.settings)

    def asking(self, questions: Mapping[str, str]) -> Self:
        """A reader with the same weights and other questions, for any types."""
        other = copy.copy(self)
        other._set_questions(questions)
        # A threshold was tuned for one wording.
        same = (name for name in self.thresholds if questions.get(name) == self.questions[name])
        other.thresholds = {name: self.thresholds[name] for name in same}
        return other

    @property
    def facts(self) -> dict[str, Any]:
        return {"question_pieces": dict(zip(self.types, map(len, self.question_pieces), strict=True))}

    def _set_questions(self, questions: Mapping[str, str]) -> None:
        self.questions, self.types = dict(questions), list(questions)
        self.question_pieces = [pieces for pieces, _ in self.tokenizer.split(list(questions.values()))]
        self.frames = self.build_frames()
        check_lengths(self.types, self.question_pieces, self.frames, self.tokenizer, self.settings)

    @contextmanager
    def _reworded(self, seed: int, step: int) -> Iterator[None]:
        own = self.question_pieces, self.frames
        if self._wordings:
            random = np.random.default_rng([seed, step])
            self.question_pieces = [each[int(random.integers(len(each)))] for each in self._wordings]
            self.frames = self.build_frames()
        try:
            yield
        finally:
            self.question_pieces, self.frames = own
