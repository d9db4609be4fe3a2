"""Dependency arcs of a text, from natasha or from a user's CoNLL-U file."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from lab.errors import LabError, import_extra
from lab.files import read_text
from lab.language import get_language

Arc = tuple[int, int]  # the offsets at which a word and its head start

_MOST_WORDS = 200  # parsed together, since the cost grows with their square
_KEY_LETTERS = 8
_LEAST_COVERED = 0.9


@lru_cache(maxsize=4096)  # a study's runs share their texts
def russian_arcs(text: str) -> list[Arc]:
    russian, parts = get_language("ru"), []
    for offset, end in russian.sentences(text):
        words = [(offset + start, offset + stop) for start, stop in russian.words(text[offset:end])]
        parts += [words[at : at + _MOST_WORDS] for at in range(0, len(words), _MOST_WORDS)]
    parses = russian_parser().map([[text[start:end] for start, end in words] for words in parts])
    return [
        (start, words[int(token.head_id) - 1][0])
        for words, parse in zip(parts, parses, strict=True)
        for (start, _), token in zip(words, parse.tokens, strict=True)
        if 0 < int(token.head_id) <= len(words)
    ]


@cache
def russian_parser() -> Any:
    natasha = import_extra("natasha", "natasha", "Parsing Russian")
    return natasha.NewsSyntaxParser(natasha.NewsEmbedding())


class SuppliedParses:
    """A sentence is found in a text by its characters, whatever the spaces, ids or order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._arcs = dict(_read_conllu(path))  # by a sentence's characters, in offsets among them
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for letters in self._arcs:
            self._lengths[letters[:_KEY_LETTERS]].add(len(letters))

    def arcs(self, text: str) -> list[Arc]:
        places = [at for at, sign in enumerate(text) if not sign.isspace()]
        letters, arcs, at, unparsed = "".join(text.split()), [], 0, []
        while at < len(letters):
            if sentence := self._longest_at(letters, at):
                arcs += [(places[at + word], places[at + head]) for word, head in self._arcs[sentence]]
            else:
                unparsed.append(places[at])
            at += len(sentence) or 1
        if len(unparsed) > (1 - _LEAST_COVERED) * len(letters):
            raise LabError(
                f"{self.path} has no parse of {text[unparsed[0] :][:60]!r}. "
                "Add the parses of every text that the model reads to that file."
            )
        return arcs

    def _longest_at(self, letters: str, at: int) -> str:
        keys = (letters[at : at + size] for size in range(1, _KEY_LETTERS + 1))
        candidates = (letters[at : at + length] for key in keys for length in self._lengths.get(key, ()))
        return max((sentence for sentence in candidates if sentence in self._arcs), key=len, default="")


def _read_conllu(path: Path) -> Iterator[tuple[str, list[Arc]]]:
    conllu = import_extra("conllu", "conllu", "Reading parses")
    try:
        sentences = conllu.parse("\n".join(read_text(path).splitlines()))
    except conllu.exceptions.ParseException as error:
        raise LabError(f"{path} is not CoNLL-U: {error}") from error
    for sentence in sentences:
        words = [token for token in sentence if isinstance(token["id"], int)]
        for number, token in enumerate(words, 1):
            if token["id"] != number:
                raise LabError(
                    f"{path}: the word {token['form']!r} has the number {token['id']} in place of {number}. "
                    "Number each sentence's words from 1, and leave an empty line after it."
                )
        letters = ""
        starts: dict[int, int] = {}  # by the word's number
        for token in sentence:
            # A contraction's line, such as 3-4, has the text of the words that follow it.
            first, sign, last = (
                token["id"] if isinstance(token["id"], tuple) else (token["id"], "-", token["id"])
            )
            if sign == "-" and first not in starts:
                starts |= dict.fromkeys(range(first or 0, (last or 0) + 1), len(letters))
                letters += "".join(token["form"].split())
        if bad := next((token for token in words if token.get("head") not in (0, *starts)), None):
            raise LabError(
                f"{path}: the word {bad['form']!r} in {letters[:40]!r} has no valid head in column 7."
            )
        # Thai tokenisers make a word of a space, and the lab has no such word to join.
        shown = {token["id"] for token in words if token["form"].strip()}
        arcs = ((token["id"], token["head"]) for token in words)
        yield letters, [(starts[word], starts[head]) for word, head in arcs if {word, head} <= shown]
