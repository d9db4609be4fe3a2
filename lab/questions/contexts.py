"""Choosing the training sentences that a question quotes."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from lab.corpus.sentences import sentences_of
from lab.document import Document, Mention
from lab.language import get_language
from lab.questions.lengths import limits
from lab.questions.passages import Passage
from lab.questions.selection import seeded, select
from lab.questions.settings import Wording
from lab.questions.terms import CACHED_SETS, LabelledSet, Term, count_examples, example_of

_USUAL_SENTENCE = 100  # the shortest ones are headlines and captions, which show little


class _Place(NamedTuple):
    """A mention, and the borders of its sentence."""

    document: Document
    mention: Mention
    start: int
    end: int

    def passage(self) -> Passage:
        return Passage.cut(
            self.document.text, self.start, self.end, self.mention, self.document.mentions or ()
        )


def choose_passages(
    training: LabelledSet, tag: str, wording: Wording, among: Collection[str]
) -> dict[Term, Passage]:
    """Mentions are selected as examples are, among those in a short sentence, and each brings a sentence."""
    places = {example: _places(training)[tag][example] for example in among}
    places = _short_ones(places, limits(training.language).sentence) or places
    chosen: dict[Term, Passage] = {}
    quoted = set()
    for term in select(count_examples(training), tag, wording, wording.sentences, among=places):
        passages = sorted((place.passage() for place in places[term.text]), key=_preference)
        if wording.selection in ("random", "weighted"):
            seeded(wording.seed, tag, term.text).shuffle(passages)
        if passage := next((passage for passage in passages if passage.text not in quoted), None):
            quoted.add(passage.text)
            chosen[term] = passage.shortened(
                limits(training.language).sentence, get_language(training.language)
            )
    return chosen


def _preference(passage: Passage) -> tuple[bool, int, Passage]:
    """One that shows nesting comes first, or `structural` would have little to bracket."""
    return len(passage.nest) == 1, abs(len(passage.text) - _USUAL_SENTENCE), passage


@lru_cache(CACHED_SETS)
def _places(training: LabelledSet) -> Mapping[str, Mapping[str, list[_Place]]]:
    """By type and example. A mention that runs over a border gets every sentence that it touches."""
    places: dict[str, dict[str, list[_Place]]] = defaultdict(lambda: defaultdict(list))
    for document in training.documents:
        sentences = sentences_of(document, training.language) if document.mentions else []
        starts, ends = [start for start, _ in sentences], [end for _, end in sentences]
        for mention in document.mentions or ():
            touched = slice(bisect_right(ends, mention.start), bisect_left(starts, mention.end))
            start, end = min([mention.start, *starts[touched]]), max([mention.end, *ends[touched]])
            places[mention.type][example_of(document, mention)].append(_Place(document, mention, start, end))
    return places


def _short_ones(places: Mapping[str, list[_Place]], longest: int) -> dict[str, list[_Place]]:
    short = defaultdict(list)
    for example, occurrences in places.items():
        for place in occurrences:
            if place.end - place.start <= longest:
                short[example].append(place)
    return short
