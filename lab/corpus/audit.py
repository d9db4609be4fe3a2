"""Faults in a corpus that bend its scores, but don't stop training."""

from bisect import bisect_right
from collections.abc import Iterator

import regex

from lab.corpus.corpus import Corpus, types_in
from lab.corpus.quality.checks import spelling_clashes
from lab.corpus.quality.findings import Finding, finding, labelled_documents, quoted, show
from lab.corpus.quality.overlap import crossing_pairs, excerpts, near_duplicates
from lab.corpus.sameness import find_leaks, is_telling
from lab.corpus.sentences import sentences_of
from lab.language import UNKNOWN, get_language
from lab.language.generic import INVISIBLE

_INVISIBLE = regex.compile(f"[{INVISIBLE}]")


def training_notes(corpus: Corpus) -> list[str]:
    """What to tell a user before training: what loading passed over or changed, and the quick checks."""
    return [*corpus.notes, *(found.summary() for found in quick_findings(corpus))]


def quick_findings(corpus: Corpus) -> list[Finding]:
    """The checks that take a fraction of a second."""
    return [
        *finding("leak", "Texts that an earlier split also has", _leaks(corpus)),
        *_label_findings(corpus),
    ]


def all_findings(corpus: Corpus) -> list[Finding]:
    """Every check of the texts and the spans."""
    return [*_duplicate_findings(corpus), *_label_findings(corpus), *_alignment_findings(corpus)]


def _label_findings(corpus: Corpus) -> list[Finding]:
    types = {name: types_in(documents) for name, documents in corpus.splits.items()}
    missing = (
        f"{name}, which lacks {', '.join(sorted(corpus.all_types - found))}"
        for name, found in types.items()
        if found and found != corpus.all_types
    )
    crossing = (
        f"{name}: {show(document, left)} and {show(document, right)}"
        for name, document, mentions in labelled_documents(corpus)
        for left, right in crossing_pairs(mentions)
    )
    ragged = (
        f"{name}: {show(document, mention)}"
        for name, document, mentions in labelled_documents(corpus)
        for mention in mentions
        if any(_INVISIBLE.match(document.text, at) for start, end in mention.spans for at in (start, end - 1))
    )
    return [
        *finding("case", "Types that differ only in case", spelling_clashes(types)),
        *finding("missing_type", "Splits that lack a type", missing),
        *finding("invisible_edge", "Mentions that begin or end in a space or an invisible sign", ragged),
        *finding("crossing", "Pairs of mentions that cross", crossing),
    ]


def _telling_texts(corpus: Corpus) -> list[tuple[str, str]]:
    return [(name, document.text) for name, document, _ in labelled_documents(corpus) if is_telling(document)]


def _same_split(name: str, other: str) -> bool:
    return name.partition("/")[0] == other.partition("/")[0]


def _leaks(corpus: Corpus) -> Iterator[str]:
    for split, document, earlier_split, original in find_leaks(corpus.splits):
        yield f"{split}/{document.id} = {earlier_split}/{original.id}: {quoted(document.text)}"


def _duplicate_findings(corpus: Corpus) -> list[Finding]:
    named = _telling_texts(corpus)
    leaks: list[str] = []
    repeats: list[str] = []
    texts, copies = [text for _, text in named], set()
    for original, copy, similarity in near_duplicates(texts):
        copies |= {original, copy}
        (first, _), (name, text) = named[original], named[copy]
        case = f"{name} is {similarity:.0%} like {first}: {quoted(text)}"
        (repeats if _same_split(name, first) else leaks).append(case)
    parts = (
        f"{named[part][0]} is part of {named[whole][0]}: {quoted(texts[part])}"
        for part, whole in excerpts(texts, texts)
        if not _same_split(named[part][0], named[whole][0]) and not {part, whole} <= copies
    )
    return [
        *finding("leak", "Texts that an earlier split also has, or nearly", leaks),
        *finding("excerpt", "Texts that are part of a text in another split", parts),
        *finding("duplicate", "Texts repeated within a split, or nearly", repeats),
    ]


def _alignment_findings(corpus: Corpus) -> list[Finding]:
    language = get_language(corpus.language or UNKNOWN)
    misaligned, cut = [], []
    for name, document, mentions in labelled_documents(corpus):
        if not mentions:
            continue
        inside_atoms = {at for start, end in language.atoms(document.text) for at in range(start + 1, end)}
        starts = [start for start, _ in sentences_of(document, corpus.language)]
        for mention in mentions:
            if any(at in inside_atoms for span in mention.spans for at in span):
                around = quoted(document.text[max(0, mention.start - 10) : mention.end + 10])
                misaligned.append(f"{name}: {show(document, mention)}, in {around}")
            if bisect_right(starts, mention.start) != bisect_right(starts, mention.end - 1):
                cut.append(f"{name}: {show(document, mention)}")
    return [
        *finding("misaligned", "Mentions that begin or end inside a word", misaligned),
        *finding("sentence_border", "Mentions that a sentence border cuts", cut),
    ]
