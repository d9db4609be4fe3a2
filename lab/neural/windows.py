"""Cutting texts into windows that fit the encoder, and placing words in them.

A "word" here is one of the language's atoms. Words meet pieces by character overlap alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lab.language import get_language
from lab.neural.tokenizer import Tokenizer

# The columns of `Window.words`. A border is "inside" when it falls within a piece, as between » and , in »,
START, END, FIRST_PIECE, LAST_PIECE, STARTS_INSIDE, ENDS_INSIDE = range(6)


@dataclass(frozen=True, slots=True)
class Window:
    document: int
    pieces: np.ndarray  # [pieces]
    words: np.ndarray  # [words, 6]
    owned: range  # windows may overlap, but only one answers for the spans that start at a given word


@lru_cache(maxsize=4)  # a study's runs share their splits' windows
def cut_windows(
    texts: tuple[str, ...], language: str, tokenizer: Tokenizer, size: int, joined: bool = False
) -> list[Window]:
    """A window for each sentence, or several overlapping ones for a sentence of more than `size` pieces."""
    splitter = get_language(language)
    sentences = [
        (number, start, text[start:end])
        for number, text in enumerate(texts)
        for start, end in splitter.sentences(text)
    ]
    windows = []
    split = tokenizer.split([sentence for _, _, sentence in sentences])
    for (number, start, sentence), (pieces, offsets) in zip(sentences, split, strict=True):
        words = _align(np.array(splitter.atoms(sentence), dtype=np.int64).reshape(-1, 2), offsets)
        words[:, : END + 1] += start
        if len(words) and len(pieces) <= size:
            windows.append(Window(number, pieces, words, range(len(words))))
        elif len(words):
            windows.extend(_slide(number, *_shorten_words(pieces, words, size // 8), size))
    return _join(windows, size) if joined else windows


def _join(windows: Sequence[Window], size: int) -> list[Window]:
    """Merge neighbouring sentences as far as they fit. The windows of a long sentence stay as they are."""
    joined = list(windows[:1])
    for window in windows[1:]:
        last = joined[-1]
        are_whole = all(len(each.owned) == len(each.words) for each in (last, window))
        if are_whole and last.document == window.document and len(last.pieces) + len(window.pieces) <= size:
            words = np.concatenate([last.words, window.words])
            words[len(last.words) :, FIRST_PIECE : LAST_PIECE + 1] += len(last.pieces)
            joined[-1] = Window(
                last.document, np.append(last.pieces, window.pieces), words, range(len(words))
            )
        else:
            joined.append(window)
    return joined


def whole_sentences(texts: Sequence[str], language: str) -> list[Window]:
    """For a model with no encoder: a window for each sentence, with no pieces."""
    splitter, windows = get_language(language), []
    for number, text in enumerate(texts):
        for start, end in splitter.sentences(text):
            if atoms := splitter.atoms(text[start:end]):
                windows.append(Window(number, np.zeros(0), np.array(atoms) + start, range(len(atoms))))
    return windows


def _align(atoms: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The word table of the atoms that have at least one piece."""
    first = offsets[:, 1].searchsorted(atoms[:, 0], side="right")
    last = offsets[:, 0].searchsorted(atoms[:, 1]) - 1
    has_piece = first <= last
    atoms, first, last = atoms[has_piece], first[has_piece], last[has_piece]
    words = np.zeros((len(atoms), 6), dtype=np.int64)
    words[:, : END + 1], words[:, FIRST_PIECE], words[:, LAST_PIECE] = atoms, first, last
    words[1:, STARTS_INSIDE] = words[:-1, ENDS_INSIDE] = first[1:] <= last[:-1]
    return words


def _shorten_words(pieces: np.ndarray, words: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Drop the middle of any word of more than `limit` pieces, so that every word fits a window."""
    first, last = words[:, FIRST_PIECE], words[:, LAST_PIECE]
    kept = np.unique([np.minimum(first + step, last) for step in range(limit - 1)] + [last])
    words[:, FIRST_PIECE], words[:, LAST_PIECE] = kept.searchsorted(first), kept.searchsorted(last)
    return pieces[kept], words


def _slide(document: int, pieces: np.ndarray, words: np.ndarray, size: int) -> Iterator[Window]:
    """Each window owns about half its width, with a little context before and room for spans to end after."""
    first, last = words[:, FIRST_PIECE].copy(), words[:, LAST_PIECE].copy()
    owned_from = 0
    while owned_from < len(words):
        low = int(first.searchsorted(first[owned_from] - size // 8))
        high = int(last.searchsorted(first[low] + size))
        owned_to = high if high == len(words) else int(first.searchsorted(first[owned_from] + size // 2))
        part = words[low:high].copy()
        part[:, FIRST_PIECE : LAST_PIECE + 1] -= first[low]
        owned = range(owned_from - low, owned_to - low)
        yield Window(document, pieces[first[low] : last[high - 1] + 1], part, owned)
        owned_from = owned_to
