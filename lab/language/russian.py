"""Russian, through razdel and pymorphy3."""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import islice

import razdel

from lab.document import Span
from lab.files import RESOURCES, read_text
from lab.language import russian_inflection
from lab.language.generic import Language
from lab.language.phrase import Edits, Phrase
from lab.language.russian_words import parses, plain


class Russian(Language):
    def lemma(self, word: str) -> str:
        return _lemma(word)

    def is_stop_word(self, word: str) -> bool:
        return plain(word).replace("ё", "е") in _stop_words()

    def is_component(self, word: str) -> bool:
        """Single characters count, as in the lists of Rozhkov and Loukachevitch."""
        return not self.is_stop_word(word)

    def fit(self, donor: Phrase, place: Phrase) -> Edits | None:
        return russian_inflection.fit(donor, place)

    def _words(self, text: str) -> Iterable[Span]:
        if not text.strip():  # razdel gives an empty token
            return ()
        return ((token.start, token.stop) for token in razdel.tokenize(text))

    def _sentence_starts(self, text: str) -> Iterable[int]:
        return (sentence.start for sentence in islice(razdel.sentenize(text), 1, None))


@lru_cache(maxsize=200_000)
def _lemma(word: str) -> str:
    found = parses(word)
    return found[0].normal_form if found else plain(word)


@cache
def _stop_words() -> frozenset[str]:
    lines = read_text(RESOURCES / "stop_words" / "ru.txt").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
