"""Texts that repeat each other, and mentions that cross."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import regex

from lab.document import Mention

SIMILARITY = 0.8  # the share of their runs of words that near-duplicates have in common
_RUN = 4
_SHORTEST_EXCERPT = 40  # letters and digits; a shorter phrase recurs by chance
# In scripts with no spaces, a letter stands for a word.
_WORD = regex.compile(r"[\p{Thai}\p{Han}]|\w+")
_FORMATTING = regex.compile(r"\p{Default_Ignorable_Code_Point}")


def near_duplicates(texts: Sequence[str]) -> Iterator[tuple[int, int, float]]:
    """For each text like an earlier one: the first such one's index, its own, and their similarity."""
    runs = {text: _runs(text) for text in texts}
    frequency = Counter(run for found in runs.values() for run in found)
    holders: dict[int, list[int]] = defaultdict(list)
    known: dict[str, tuple[int, float]] = {}
    for at, text in enumerate(texts):
        if text in known:
            yield known[text][0], at, known[text][1]
            continue
        known[text], own = (at, 1.0), runs[text]
        # Two sets this alike must share one of their rarest few members, so only those are indexed.
        rarest = sorted(own, key=lambda run: (frequency[run], run))[
            : math.ceil(len(own) * (1 - SIMILARITY)) + 1
        ]
        for earlier in sorted({holder for run in rarest for holder in holders.get(run, ())}):
            other = runs[texts[earlier]]
            shared = len(own & other)
            if (similarity := shared / (len(own) + len(other) - shared)) >= SIMILARITY:
                known[text] = earlier, similarity
                yield earlier, at, similarity
                break
        for run in rarest:
            if frequency[run] > 1:
                holders[run].append(at)


def excerpts(
    parts: Sequence[str], wholes: Sequence[str], shortest: int = _SHORTEST_EXCERPT
) -> Iterator[tuple[int, int]]:
    """The indices of each part and of a whole that holds its words, whatever the case and punctuation."""
    numbers: dict[str, list[int]] = defaultdict(list)
    lengths: dict[str, set[int]] = defaultdict(set)  # of the parts with each beginning
    for number, part in enumerate(parts):
        if len(letters := "".join(_words(part))) >= shortest:
            numbers[letters].append(number)
            lengths[letters[:shortest]].add(len(letters))
    for number, whole in enumerate(wholes):
        letters = "".join(_words(whole))
        held = {
            part
            for at in range(len(letters) - shortest + 1)
            for length in lengths.get(letters[at : at + shortest], ())
            for part in numbers.get(letters[at : at + length], ())
        }
        yield from ((part, number) for part in sorted(held))


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", _FORMATTING.sub("", text)).casefold())


def _runs(text: str) -> set[int]:
    words = _words(text)
    return {*map(hash, zip(*(words[skip:] for skip in range(_RUN)), strict=False))} or {hash((*words, text))}


def cross(a: Mention, b: Mention) -> bool:
    return a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end


def crossing_pairs(mentions: Iterable[Mention]) -> Iterator[tuple[Mention, Mention]]:
    """Continuous mentions that overlap with neither inside the other."""
    unfinished: list[Mention] = []
    for mention in sorted(mention for mention in mentions if not mention.fragments):
        unfinished = [other for other in unfinished if other.end > mention.start]
        yield from ((other, mention) for other in unfinished if cross(other, mention))
        unfinished.append(mention)
