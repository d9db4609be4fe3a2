"""Words of unlabelled text that an encoder holds to be like some given ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import regex

from lab.language import Language

_MOST_WORDS = 20_000
_MOST_TEXTS = 20_000


class SimilarWords:
    def __init__(
        self, texts: Sequence[str], language: Language, vectors_of: Callable[[Sequence[str]], np.ndarray]
    ) -> None:
        counts = Counter(word for text in texts[:_MOST_TEXTS] for word in _plain_words(text, language))
        ranked = sorted(counts, key=lambda word: (-counts[word], word))
        self._words = [word for word in ranked[:_MOST_WORDS] if language.is_component(word)]
        self._vectors_of = vectors_of
        if self._words:
            vectors = vectors_of(self._words)  # [words, width]
            self._centre = vectors.mean(0)  # what all words share would swamp their differences
            self._directions = self._direction(vectors)

    def __call__(self, words: Sequence[str]) -> Iterator[str]:
        """The nearest to their mean first."""
        if self._words:
            wanted = self._direction(self._vectors_of(words)).mean(0)
            yield from (self._words[place] for place in np.argsort(-self._directions @ wanted, kind="stable"))

    def _direction(self, vectors: np.ndarray) -> np.ndarray:
        centred = vectors - self._centre
        return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-9)


def _plain_words(text: str, language: Language) -> Iterable[str]:
    words = (text[start:end].lower() for start, end in language.words(text))
    return (word for word in words if regex.fullmatch(r"[\p{L}\p{M}]{2,}", word))
