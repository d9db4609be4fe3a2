"""New training sentences, in which a mention gives way to another of its type."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from lab.corpus.sentences import in_sentences
from lab.document import Document, Mention, annotated
from lab.errors import LabError
from lab.language import Language, get_language
from lab.language.phrase import Edits, Phrase

_TRIES_PER_COPY = 50  # bounds the time for a sentence that few donors fit


@dataclass(frozen=True)
class _Site:
    """A mention that can be lifted out of its sentence, with the labels in it and around it."""

    type: str
    phrase: Phrase
    inner: tuple[Mention, ...]  # itself too, and any other type on its span
    outer: tuple[Mention, ...]
    apart: tuple[Mention, ...]


def replace_mentions(
    documents: Iterable[Document], types: Collection[str], copies: int, language: str, seed: int
) -> list[Document]:
    """Up to `copies` new sentences for each that has a mention of `types`. No original is among them."""
    if copies < 0:
        raise LabError(f"The number of replaced copies must be 0 or more, not {copies}.")
    if not copies:
        return []
    tools = get_language(language)
    holders = (d for d in annotated(documents) if any(m.type in types for m in d.mentions or ()))
    sentences = sorted(
        (sentence for document in holders for sentence in in_sentences(document, language)),
        key=lambda sentence: (sentence.text, sentence.mentions),
    )
    sites = [list(_sites(sentence, types, tools)) for sentence in sentences]
    donors = _Donors((site for each in sites for site in each), tools)
    seen = {sentence.text for sentence in sentences}
    made: list[Document] = []
    for sentence, places in zip(sentences, sites, strict=True):
        pairs = donors.draw(places, copies * _TRIES_PER_COPY, random.Random(f"{seed} {sentence.text}"))
        tried = (
            _replaced(place, donor, donors.is_capital_by_position(donor), tools) for place, donor in pairs
        )
        for text, mentions in islice((each for each in tried if each and each[0] not in seen), copies):
            seen.add(text)
            made.append(Document(f"replaced/{len(made) + 1}", text, mentions))
    return made


def _sites(sentence: Document, types: Collection[str], language: Language) -> Iterator[_Site]:
    mentions = sentence.mentions or ()
    if not (wanted := [mention for mention in mentions if mention.type in types]):
        return
    atoms = language.atoms(sentence.text)
    starts, ends = {start for start, _ in atoms}, {end for _, end in atoms}
    for mention in wanted:
        start, end = mention.start, mention.end
        apart = tuple(m for m in mentions if m.end <= start or end <= m.start)
        inner = tuple(m for m in mentions if start <= m.start and m.end <= end)
        outer = tuple(m for m in mentions if m.start <= start and end <= m.end and m not in inner)
        is_crossed = len(apart) + len(inner) + len(outer) < len(mentions)
        # A part of a longer mention of its type is seldom whole, like "prison" in "20 years in prison".
        is_part = any(m.type == mention.type for m in outer)
        is_broken = any(m.fragments for m in inner + outer)
        if not (is_crossed or is_part or is_broken) and start in starts and end in ends:
            yield _Site(mention.type, Phrase(sentence.text, start, end), inner, outer, apart)


class _Donors:
    def __init__(self, sites: Iterable[_Site], language: Language) -> None:
        self._language = language
        self._by_type: dict[str, list[_Site]] = defaultdict(list)
        openers = defaultdict(list)
        for site in sites:
            self._by_type[site.type].append(site)
            if not site.phrase.opens_sentence:
                openers[site.type].append(self._first_word(site))
        self._common_types = {
            type for type, words in openers.items() if 2 * sum(map(str.islower, words)) > len(words)
        }
        self._names = {word for words in openers.values() for word in words if word.istitle()}

    def draw(self, places: Sequence[_Site], most: int, chance: random.Random) -> list[tuple[_Site, _Site]]:
        pairs = [
            (place, donor)
            for place in places
            for donor in chance.sample(self._by_type[place.type], min(most, len(self._by_type[place.type])))
        ]
        return chance.sample(pairs, min(most, len(pairs)))

    def is_capital_by_position(self, donor: _Site) -> bool:
        """Judged by how its type is written inside sentences."""
        word = self._first_word(donor)
        return (
            donor.phrase.opens_sentence
            and donor.type in self._common_types
            and word.istitle()
            and word not in self._names
        )

    def _first_word(self, site: _Site) -> str:
        return site.phrase.text[slice(*self._language.atoms(site.phrase.text)[0])]


def _replaced(
    place: _Site, donor: _Site, lower: bool, language: Language
) -> tuple[str, tuple[Mention, ...]] | None:
    """The new sentence and its labels, or None where the donor doesn't fit."""
    if (edits := language.fit(donor.phrase, place.phrase)) is None:
        return None
    old, origin = place.phrase, donor.phrase.start
    new = donor.phrase.text
    for (start, end), word in sorted(edits.items(), reverse=True):
        new = new[:start] + word + new[end:]
    new = _recased(new, old, lower)
    borders = {at - origin for mention in donor.inner for at in (mention.start, mention.end)}
    if new.lower() == old.text.lower() or any(start < at < end for start, end in edits for at in borders):
        return None
    brought = (
        Mention(
            old.start + _moved(m.start - origin, edits), old.start + _moved(m.end - origin, edits), m.type
        )
        for m in donor.inner
    )
    whole = {(old.start, old.end): new}
    kept = (
        Mention.from_spans([(_moved(start, whole), _moved(end, whole)) for start, end in m.spans], m.type)
        for m in place.outer + place.apart
    )
    return old.before + new + old.after, (*brought, *kept)


def _moved(offset: int, edits: Edits) -> int:
    return offset + sum(len(new) - (end - start) for (start, end), new in edits.items() if end <= offset)


def _recased(text: str, place: Phrase, lower: bool) -> str:
    first = text[0].lower() if lower else text[0]
    word = text.split()[0]
    # A name such as mRNA or p53 keeps its small letter anywhere.
    is_plain = word[1:] == word[1:].lower() and not any(map(str.isdigit, word))
    if place.opens_sentence and not place.text[0].islower() and is_plain:
        first = first.upper()
    return first + text[1:] if len(first) == 1 else text  # ß has two capitals, which would move offsets
