"""Counting the mentions of each type, and the words that they are made of."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from lab.document import Document, Mention
from lab.language import get_language
from lab.language.visible import visible

TermCounts = Mapping[str, Counter[str]]  # term -> the forms it has in the text -> occurrences

CACHED_SETS = 32


@dataclass(frozen=True)
class LabelledSet:
    """Documents that hash by their digest, so that a study counts them only once."""

    digest: str
    language: str
    types: tuple[str, ...]
    documents: Sequence[Document] = field(compare=False, repr=False)


@dataclass(frozen=True)
class Term:
    """An example or a component that a question lists, or the mention whose sentence it quotes."""

    text: str
    count: int
    forms: tuple[tuple[str, int], ...]  # as written in the mentions, most frequent first
    tied: bool  # another term ranks as high, so the tie rule decided this one's place
    left_out: tuple[str, ...]  # the terms that rank as high, and that the question had no room for


def one_line(text: str) -> str:
    return " ".join(text.split())


def example_of(document: Document, mention: Mention) -> str:
    return one_line(visible(document.quote(mention)))


@lru_cache(CACHED_SETS)
def count_examples(training: LabelledSet) -> Mapping[str, TermCounts]:
    """Each type's mentions as they are written, on one line."""
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for document in training.documents:
        for mention in document.mentions or ():
            example = example_of(document, mention)
            counts[mention.type][example][example] += 1
    return dict(counts)


@lru_cache(CACHED_SETS)
def count_components(
    training: LabelledSet, lemmatise: bool, keep_stop_words: bool
) -> Mapping[str, TermCounts]:
    """The words in each type's mentions, in lower case and without punctuation."""
    language = get_language(training.language)
    normalise = language.lemma if lemmatise else str.lower
    counts: dict[str, dict[str, Counter[str]]] = {}
    for tag, examples in count_examples(training).items():
        counts[tag] = defaultdict(Counter)
        for example, occurrences in examples.items():
            for start, end in language.words(example):
                word = example[start:end]
                if any(map(str.isalnum, word)) and (keep_stop_words or language.is_component(word)):
                    counts[tag][normalise(word)][word] += occurrences.total()
    return counts


def absent_from(split: LabelledSet, tag: str, terms: TermCounts) -> list[str]:
    """The terms of which no lemma occurs in the split's mentions of the type. Stop words don't count."""
    language = get_language(split.language)
    present = count_components(split, lemmatise=True, keep_stop_words=True).get(tag, {})

    def occurs(form: str) -> bool:
        return any(language.lemma(word) in present for word in language.content_words(form) or form.split())

    return [term for term, forms in terms.items() if not any(map(occurs, forms))]
