"""Thai, through PyThaiNLP's bundled dictionaries."""

import os
from collections.abc import Iterable
from functools import lru_cache, partial

import regex

from lab.document import Span
from lab.errors import LabError
from lab.language.generic import Language
from lab.language.unspaced import cut_runs
from lab.language.visible import visible

# Without these, importing it makes a folder in the user's home, and it may download.
os.environ.setdefault("PYTHAINLP_OFFLINE", "1")
os.environ.setdefault("PYTHAINLP_READ_ONLY", "1")
try:
    from pythainlp.corpus import thai_stopwords
    from pythainlp.tokenize import syllable_tokenize, word_tokenize
except ImportError as error:
    raise LabError("Thai needs PyThaiNLP. Install it with: pip install pythainlp") from error

# Letters with their vowel and tone marks. Real runs are far shorter than the bound, which keeps time linear.
_THAI_RUN = regex.compile(r"([\u0e01-\u0e3a\u0e40-\u0e4e]{1,1000})")
_syllables = lru_cache(maxsize=100_000)(partial(syllable_tokenize, engine="dict"))
_dictionary_words = lru_cache(maxsize=100_000)(partial(word_tokenize, engine="newmm"))


class Thai(Language):
    def is_stop_word(self, word: str) -> bool:
        return visible(word) in thai_stopwords()

    def _words(self, text: str) -> Iterable[Span]:
        return cut_runs(text, _THAI_RUN, _dictionary_words, super()._words)

    def _atoms(self, text: str) -> Iterable[Span]:
        """Syllables, since names often begin or end inside a dictionary word."""
        return cut_runs(text, _THAI_RUN, _syllables, super()._atoms)

    def _sentence_starts(self, text: str) -> Iterable[int]:
        """None: a full stop marks an abbreviation, and a space may as well fall inside a name."""
        return ()
