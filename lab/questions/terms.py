"""Counting the mentions of each type, and the words that they are made of."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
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
    return _Components(training, lemmatise, keep_stop_words)


class _Components(Mapping[str, TermCounts]):
    """Lemmatises a type's mentions when it is first asked for, since a few-shot run asks for few."""

    def __init__(self, training: LabelledSet, lemmatise: bool, keep_stop_words: bool) -> None:
        self._examples, self._language = count_examples(training), get_language(training.language)
        self._normalise = self._language.lemma if lemmatise else str.lower
        self._keep_stop_words = keep_stop_words
        self._counted: dict[str, TermCounts] = {}

    def __getitem__(self, tag: str) -> TermCounts:
        if tag not in self._counted:
            counts: dict[str, Counter[str]] = defaultdict(Counter)
            for example, occurrences in self._examples[tag].items():
                for word in self._words(example):
                    counts[self._normalise(word)][word] += occurrences.total()
            self._counted[tag] = counts
        return self._counted[tag]

    def __iter__(self) -> Iterator[str]:
        return iter(self._examples)

    def __len__(self) -> int:
        return len(self._examples)

    def _words(self, example: str) -> Iterator[str]:
        for start, end in self._language.words(example):
            word = example[start:end]
            if any(map(str.isalnum, word)) and (self._keep_stop_words or self._language.is_component(word)):
                yield word


def absent_from(split: LabelledSet, tag: str, terms: TermCounts) -> list[str]:
    """The terms of which no lemma occurs in the split's mentions of the type. Stop words don't count."""
    language = get_language(split.language)
    present = count_components(split, lemmatise=True, keep_stop_words=True).get(tag, {})

    def occurs(form: str) -> bool:
        return any(language.lemma(word) in present for word in language.content_words(form) or form.split())

    return [term for term, forms in terms.items() if not any(map(occurs, forms))]
