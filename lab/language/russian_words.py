"""Russian words as pymorphy3 parses them."""

from functools import cache

import pymorphy3
from pymorphy3.analyzer import Parse

from lab.language.generic import normalised


def plain(word: str) -> str:
    return normalised(word).lower()


def parses(word: str) -> list[Parse]:
    """The likeliest first."""
    try:
        return _analyzer().parse(plain(word))
    except ValueError:  # pymorphy3 looks up each letter's Unicode name, and some have none
        return []


@cache
def _analyzer() -> pymorphy3.MorphAnalyzer:
    return pymorphy3.MorphAnalyzer()
