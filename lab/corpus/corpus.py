"""Documents in splits, with what is known about them."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from lab.corpus.sameness import describe_leaks
from lab.corpus.splits import choose_split
from lab.document import Document, Mention


@dataclass(frozen=True)
class Corpus:
    """`glossary` is a shipped glossary's name or a file's path. `notes` say what reading passed over."""

    splits: Mapping[str, tuple[Document, ...]]
    language: str | None = None
    few_shot_types: tuple[str, ...] = ()
    glossary: str | None = None
    notes: tuple[str, ...] = ()
    pretokenised: bool = False  # its files hold tokens, which were joined to make the texts
    # By split and id, the document that a sentence is part of, where the files say so.
    parents: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    split_steps: tuple[str, ...] = ()  # a sentence for each step that decided what the splits hold

    def split(self, name: str) -> tuple[Document, ...]:
        return self.splits[choose_split(name, self.splits)]

    @cached_property
    def types(self) -> tuple[str, ...]:
        """The types in train, or in the whole corpus where it has no such split."""
        return tuple(sorted(types_in(self.splits["train"]) if "train" in self.splits else self.all_types))

    @cached_property
    def all_types(self) -> frozenset[str]:
        """The types in any split."""
        return frozenset(types_in(chain(*self.splits.values())))

    @cached_property
    def digests(self) -> dict[str, str]:
        """A hash of each split's texts and labels, whatever their format, ids and order."""
        return {
            name: hashlib.sha256(b"".join(sorted(map(digest, documents)))).hexdigest()
            for name, documents in self.splits.items()
        }

    @cached_property
    def split_record(self) -> dict[str, list[str]]:
        """For a run's record: `how` the splits were made, and any `leaks` between them, in sentences."""
        return {"how": list(self.split_steps), "leaks": describe_leaks(self.splits)}


def mentions_in(documents: Iterable[Document]) -> Iterator[Mention]:
    return (mention for document in documents for mention in document.mentions or ())


def types_in(documents: Iterable[Document]) -> set[str]:
    return {mention.type for mention in mentions_in(documents)}


def digest(document: Document) -> bytes:
    """A hash of the text, the labels and any sentence borders, but not the id."""
    labels = document.mentions and [(mention.type, mention.spans) for mention in document.mentions]
    content = [document.text, labels, document.sentences] if document.sentences else [document.text, labels]
    return hashlib.sha256(json.dumps(content).encode()).digest()
