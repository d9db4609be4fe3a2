"""Cutting texts into windows that fit the encoder, and placing words in them.

A "word" here is one of the language's atoms. Words meet pieces by character overlap alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex

from lab.corpus.sentences import sentences_of
from lab.document import Document
from lab.language import get_language
from lab.neural.tokenizer import Tokenizer

# The columns of `Window.words`. A border is "inside" when it falls within a piece, as between » and , in »,
START, END, FIRST_PIECE, LAST_PIECE, STARTS_INSIDE, ENDS_INSIDE = range(6)
# Scripts that put no spaces between words, and their punctuation.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u303f\u30fc\uff00-\uffef]")


class _Sentence(NamedTuple):
    document: int
    start: int
    text: str
    atoms: np.ndarray  # [words, 2], in `text`


@dataclass(frozen=True, slots=True)
class Window:
    document: int
    pieces: np.ndarray  # [pieces]
    words: np.ndarray  # [words, 6]
    owned: range  # windows may overlap, but only one answers for the spans that start at a given word


def cut_windows(
    documents: Sequence[Document],
    language: str,
    tokenizer: Tokenizer,
    size: int,
    joined: bool = False,
    spaced: bool = False,
) -> list[Window]:
    """A window for each sentence, or several overlapping ones for a sentence of more than `size` pieces.

    `spaced` gives the encoder a space between any two words, as in a corpus that came as tokens.
    """
    texts = tuple(Document("", document.text, sentences=document.sentences) for document in documents)
    return cut_texts(texts, language, tokenizer, size, joined, spaced)


@lru_cache(maxsize=8)  # a study's runs share their splits' windows
def cut_texts(
    texts: tuple[Document, ...], language: str, tokenizer: Tokenizer, size: int, joined: bool, spaced: bool
) -> list[Window]:
    sentences = list(_sentences(texts, language))
    inputs = [_spaced(sentence) if spaced else sentence for sentence in sentences]
    split = tokenizer.split([sentence.text for sentence in inputs])
    windows = []
    for sentence, given, (pieces, offsets) in zip(sentences, inputs, split, strict=True):
        words = _align(sentence.atoms + sentence.start, given.atoms, offsets)
        if len(words) and len(pieces) <= size:
            windows.append(Window(sentence.document, pieces, words, range(len(words))))
        elif len(words):
            windows.extend(_slide(sentence.document, *_shorten_words(pieces, words, size // 8), size))
    return _join(windows, size) if joined else windows


def whole_sentences(documents: Sequence[Document], language: str) -> list[Window]:
    """For a model with no encoder: a window for each sentence, with no pieces."""
    return [
        Window(sentence.document, np.zeros(0), sentence.atoms + sentence.start, range(len(sentence.atoms)))
        for sentence in _sentences(documents, language)
    ]


def _sentences(documents: Sequence[Document], language: str) -> Iterator[_Sentence]:
    """Those that have a word."""
    atoms_of = get_language(language).atoms
    for number, document in enumerate(documents):
        for start, end in sentences_of(document, language):
            if atoms := atoms_of(text := document.text[start:end]):
                yield _Sentence(number, start, text, np.array(atoms, dtype=np.int64))


def _spaced(sentence: _Sentence) -> _Sentence:
    text, atoms = "", []
    for start, end in sentence.atoms.tolist():
        word = sentence.text[start:end]
        is_joined = not sentence.text[start - 1].isspace() and _UNSPACED.search(text[-1:] + word[0])
        if text and not is_joined:
            text += " "
        atoms.append((len(text), len(text) + len(word)))
        text += word
    return sentence._replace(text=text, atoms=np.array(atoms))


def _join(windows: Sequence[Window], size: int) -> list[Window]:
    """Merge neighbouring sentences as far as they fit. The windows of a long sentence stay as they are."""
    joined = list(windows[:1])
    for window in windows[1:]:
        last = joined[-1]
        are_whole = all(len(part.owned) == len(part.words) for part in (last, window))
        if are_whole and last.document == window.document and len(last.pieces) + len(window.pieces) <= size:
            words = np.concatenate([last.words, window.words])
            words[len(last.words) :, FIRST_PIECE : LAST_PIECE + 1] += len(last.pieces)
            joined[-1] = Window(
                last.document, np.append(last.pieces, window.pieces), words, range(len(words))
            )
        else:
            joined.append(window)
    return joined


def _align(in_document: np.ndarray, atoms: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The word table of the atoms that have at least one piece. `atoms` and `offsets` are of one text."""
    first = offsets[:, 1].searchsorted(atoms[:, 0], side="right")
    last = offsets[:, 0].searchsorted(atoms[:, 1]) - 1
    has_piece = first <= last
    first, last = first[has_piece], last[has_piece]
    words = np.zeros((len(first), 6), dtype=np.int64)
    words[:, : END + 1], words[:, FIRST_PIECE], words[:, LAST_PIECE] = in_document[has_piece], first, last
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
