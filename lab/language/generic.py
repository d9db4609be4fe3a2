"""What can be said of a text in any language."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import regex

from lab.document import Span
from lab.language import lexicon
from lab.language.lines import unwrapped_lines
from lab.language.phrase import Edits, Phrase
from lab.language.scripts import UNSPACED_LETTERS
from lab.language.visible import VisibleText, visible

INVISIBLE = r"\p{Z}\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{INVISIBLE}{UNSPACED_LETTERS}]]"
_LETTER_OR_MARK = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{INVISIBLE}{UNSPACED_LETTERS}]]"
_RUN = rf"{_LETTER}{_LETTER_OR_MARK}*"
_SINGLE = rf"[{UNSPACED_LETTERS}]\p{{M}}*|[^{INVISIBLE}]"  # a Chinese or Japanese character, or a sign
_ATOM = regex.compile(rf"{_RUN}|{_SINGLE}", regex.V1)
_WORD = regex.compile(rf"{_RUN}(?:[-'’]{_RUN})*|{_SINGLE}", regex.V1)
_AFTER_SPACED_DECIMAL_POINT = regex.compile(r"(?<=\d \. )\d")  # text joined from tokens has "6 . 4"

# The splitters' time grows with the square of a line's length, so they get a long line in chunks.
# They look only a few words either way, and the margin gives them those.
_CHUNK = 5000
_MARGIN = 100


class Language:
    """The generic language. One with tools of its own overrides what they do better.

    No tool sees soft hyphens, zero-width characters or stress marks, and offsets are those of the given text.
    """

    def __init__(self, code: str) -> None:
        self.code = code

    def sentences(self, text: str) -> list[Span]:
        """Spans that cover all that shows. A line break ends one, unless the line is hard-wrapped."""
        return _split_visible(self._sentences, text)

    def words(self, text: str) -> list[Span]:
        """Linguistic tokens, punctuation included."""
        return _split_visible(self._words, text)

    def atoms(self, text: str) -> list[Span]:
        """The units at whose borders a mention may begin or end.

        They are runs of letters and digits, single signs, and single Chinese and Japanese characters.
        """
        return _split_visible(self._atoms, text)

    def lemma(self, word: str) -> str:
        """The dictionary form, in lower case."""
        return lexicon.lemma(normalised(word), self.code)

    def lemmas(self, text: str) -> tuple[str, ...]:
        return tuple(self.lemma(text[start:end]) for start, end in self.words(text))

    def is_stop_word(self, word: str) -> bool:
        """One in capitals, such as US or the T of "T cell", is a name."""
        word = normalised(word)
        return not word.isupper() and word.lower() in lexicon.stop_words(self.code)

    def is_component(self, word: str) -> bool:
        """Whether the word says enough alone to be listed in a question, as the T of "T cell" doesn't."""
        return len(word) > 1 and not self.is_stop_word(word)

    def content_words(self, text: str) -> list[str]:
        """The words as written, without stop words and punctuation."""
        words = (text[start:end] for start, end in self.words(text))
        return [word for word in words if any(map(str.isalnum, word)) and not self.is_stop_word(word)]

    def fit(self, donor: Phrase, place: Phrase) -> Edits | None:
        """The changes to the donor's text that let it stand in the place, or None if it can't."""
        return {}

    def _words(self, text: str) -> Iterable[Span]:
        return (match.span() for match in _WORD.finditer(text))

    def _atoms(self, text: str) -> Iterable[Span]:
        return (match.span() for match in _ATOM.finditer(text))

    def _sentence_starts(self, text: str) -> Iterable[int]:
        """Where each sentence of a short line starts."""
        import sentencex

        encodable = text.encode(errors="replace").decode()  # a lone surrogate becomes one question mark
        starts = (found["start_index"] for found in sentencex.get_sentence_boundaries(self.code, encodable))
        return (start for start in starts if not _AFTER_SPACED_DECIMAL_POINT.match(text, start))

    def _sentences(self, text: str) -> Iterator[Span]:
        for offset, end in unwrapped_lines(text):
            line = text[offset:end]
            for start, stop in pairwise([0, *self._sentence_borders(line), len(line)]):
                if trimmed := line[start:stop].lstrip():
                    first = offset + stop - len(trimmed)
                    yield first, first + len(trimmed.rstrip())

    def _sentence_borders(self, line: str) -> Iterator[int]:
        """The offsets at which one sentence gives way to the next, in order."""
        for chunk in range(0, len(line), _CHUNK):
            left = max(0, chunk - _MARGIN)
            for start in self._sentence_starts(line[left : chunk + _CHUNK + _MARGIN]):
                if start > 0 and chunk <= left + start < chunk + _CHUNK:
                    yield left + start


def normalised(word: str) -> str:
    """The word as a dictionary spells it."""
    return unicodedata.normalize("NFC", visible(word))


def _split_visible(split: Callable[[str], Iterable[Span]], text: str) -> list[Span]:
    seen = VisibleText(text)
    return seen.restore(split(seen.text))
