"""Making a question longer without making it say more."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import cycle, islice
from random import Random

from lab.config import read_yaml
from lab.files import RESOURCES
from lab.questions.templates import FALLBACK_LANGUAGE

CountPieces = Callable[[Sequence[str]], Sequence[int]]  # the length of each text, for one encoder


def control_filler(language: str) -> str:
    return _fillers(language)[0]


def pad_to_pieces(question: str, pieces: int, language: str, count_pieces: CountPieces) -> str:
    """With as many words of the control's filler as fit in `pieces`. A longer question stays whole."""
    words = list(islice(cycle(control_filler(language).split()), pieces))  # each has a piece at least

    def padded(count: int) -> str:
        return " ".join([question, *words[:count]]).strip()

    fitting = bisect_right(range(1, pieces + 1), pieces, key=lambda count: count_pieces([padded(count)])[0])
    return padded(fitting)


def pad_for_training(question: str, characters: int, language: str, generator: Random) -> str:
    """With other phrases than the control's, which a reader would otherwise simply learn to pass over."""
    phrases = generator.sample(_fillers(language)[1:], generator.randint(1, 4))
    while len(longer := f"{question} {generator.choice(phrases)}") <= characters:
        question = longer
    return question


@cache
def _fillers(language: str) -> Sequence[str]:
    by_language: Mapping[str, list[str]] = read_yaml(RESOURCES / "fillers.yaml")
    return by_language.get(language, by_language[FALLBACK_LANGUAGE])
