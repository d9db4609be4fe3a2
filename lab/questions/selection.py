"""Choosing which of a type's terms a question lists."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from heapq import nlargest
from random import Random
from typing import TypeVar

from lab.questions.settings import Wording
from lab.questions.terms import Term, TermCounts

Score = TypeVar("Score", int, float)
Picks = dict[str, list[str]]  # each chosen term, in order, and all the terms that ranked as high as it


def select(
    counts: Mapping[str, TermCounts], tag: str, wording: Wording, n: int, among: Collection[str]
) -> tuple[Term, ...]:
    """The best `n` of the type's terms `among` these, or all of them if there are fewer."""
    # Sorted, so that neither ties nor random draws follow the order of the documents.
    totals = {term: counts[tag][term].total() for term in sorted(among)}
    if wording.selection == "diversity":
        picks = _most_diverse(totals, n)
    else:
        picks = _highest(_scores(totals, counts, tag, wording), n)
    return tuple(
        Term(
            term,
            totals[term],
            forms=_rank(counts[tag][term]),
            tied=len(equals) > 1,
            left_out=tuple(other for other in equals if other not in picks),
        )
        for term, equals in picks.items()
    )


def seeded(*parts: object) -> Random:
    """A generator of its own for each use, so that one type's draws never move another's."""
    return Random(ascii(parts))


def _scores(
    totals: Mapping[str, int], counts: Mapping[str, TermCounts], tag: str, wording: Wording
) -> Mapping[str, float]:
    if wording.selection == "frequency":
        return totals
    if wording.selection == "distinctiveness":
        # The count times the type's share of the term. The share alone would put every one-off first.
        return {
            term: count**2 / sum(other[term].total() for other in counts.values() if term in other)
            for term, count in totals.items()
        }
    # The top keys of log(uniform) / weight are a weighted sample without replacement.
    generator, weighted = seeded(wording.seed, tag), wording.selection == "weighted"
    return {
        term: math.log(1 - generator.random()) / (count if weighted else 1) for term, count in totals.items()
    }


def _highest(scores: Mapping[str, float], n: int) -> Picks:
    lowest = nlargest(n, scores.values())[-1]
    contenders = {term: score for term, score in scores.items() if score >= lowest}
    equals = defaultdict(list)
    for term, score in contenders.items():
        equals[score].append(term)
    return {term: equals[score] for term, score in _rank(contenders)[:n]}


def _most_diverse(totals: Mapping[str, int], n: int) -> Picks:
    """Each next term is the one least like any before it, and the most frequent of such."""
    trigrams = {term: _trigrams(term) for term in totals}
    likeness = dict.fromkeys(totals, 0.0)
    picks: Picks = {}
    while likeness and len(picks) < n:
        best = min((like, -totals[term]) for term, like in likeness.items())
        equals = [term for term, like in likeness.items() if (like, -totals[term]) == best]
        picks[equals[0]] = equals
        chosen = trigrams[equals[0]]
        likeness = {
            term: max(like, len(chosen & trigrams[term]) / len(chosen | trigrams[term]))
            for term, like in likeness.items()
            if term not in picks
        }
    return picks


def _trigrams(term: str) -> set[str]:
    """Letters rather than words, since they see through inflection and need no spaces."""
    padded = f" {term.casefold()} "
    return {padded[at : at + 3] for at in range(max(1, len(term)))}


def _rank(scores: Mapping[str, Score]) -> tuple[tuple[str, Score], ...]:
    """Highest first. Ties go in Unicode order, which no order of files and no locale can change."""
    return tuple(sorted(scores.items(), key=lambda item: (-item[1], item[0])))
