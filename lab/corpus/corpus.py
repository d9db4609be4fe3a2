"""Documents in splits, with what is known about them."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain

from lab.corpus.sameness import describe_leaks
from lab.corpus.splits import choose_split
from lab.document import Document, Mention


@dataclass(frozen=True)
class Corpus:
    """`glossary` is a shipped glossary's name or a file's path. `notes` say what was passed over."""

    splits: Mapping[str, tuple[Document, ...]]
    language: str | None = None
    few_shot_types: tuple[str, ...] = ()
    glossary: str | None = None
    notes: tuple[str, ...] = ()
    pretokenised: bool = False  # its files hold tokens, which were joined to make the texts
    credit: str | None = None  # who wrote and labelled it
    zero_shot_types: tuple[str, ...] = ()  # asked for, although an episode has taken them out of train
    readings: tuple[str, ...] = field(default=(), compare=False)  # how each file was read
    split_steps: tuple[str, ...] = field(default=(), compare=False)  # what decided the splits' contents

    def split(self, name: str) -> tuple[Document, ...]:
        return self.splits[choose_split(name, self.splits)]

    def with_split(self, name: str, documents: Iterable[Document]) -> "Corpus":
        return replace(self, splits={**self.splits, name: tuple(documents)})

    def noting(self, *notes: str) -> "Corpus":
        return replace(self, notes=(*self.notes, *notes))

    def after(self, step: str) -> "Corpus":
        """The corpus with a change to its splits on record."""
        return replace(self.noting(step), split_steps=(*self.split_steps, step))

    @cached_property
    def types(self) -> tuple[str, ...]:
        """The types in train, or in the whole corpus where it has no such split."""
        found = types_in(self.splits["train"]) if "train" in self.splits else self.all_types
        return tuple(sorted({*found, *self.zero_shot_types}))

    @cached_property
    def all_types(self) -> frozenset[str]:
        """The types in any split."""
        return frozenset((*types_in(chain(*self.splits.values())), *self.zero_shot_types))

    @cached_property
    def digests(self) -> dict[str, str]:
        """A hash of each split's texts and labels, whatever their format, ids and order."""
        return {name: _combined(map(digest, documents)) for name, documents in self.splits.items()}

    @cached_property
    def sentence_digests(self) -> dict[str, str]:
        """A hash of the sentence borders that the files gave, for each split that has any."""
        return {
            name: _combined(digest(document) + repr(document.sentences).encode() for document in documents)
            for name, documents in self.splits.items()
            if any(document.sentences for document in documents)
        }

    @cached_property
    def split_record(self) -> dict[str, list[str]]:
        """For a run's record: `how` the splits were made, and any `leaks` between them, in sentences."""
        return {"how": list(self.split_steps), "leaks": describe_leaks(self.splits)}


def mentions_in(documents: Iterable[Document]) -> Iterator[Mention]:
    return (mention for document in documents for mention in document.mentions or ())


def types_in(documents: Iterable[Document]) -> set[str]:
    return {mention.type for mention in mentions_in(documents)}


@lru_cache(maxsize=2**16)  # a study's episodes share nearly all their sentences
def digest(document: Document) -> bytes:
    """A hash of the text and the labels, but not the id."""
    labels = document.mentions and [(mention.type, mention.spans) for mention in document.mentions]
    return hashlib.sha256(json.dumps([document.text, labels]).encode()).digest()


def _combined(digests: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()
