"""What a run gives its model to learn and be scored on. No torch here."""

from dataclasses import dataclass
from functools import cached_property

from lab.corpus import Corpus
from lab.corpus.corpus import types_in
from lab.corpus.sameness import text_key
from lab.corpus.settings import DataSettings
from lab.document import Document, annotated, with_types


@dataclass(frozen=True)
class Task:
    data: DataSettings
    corpus: Corpus
    language: str
    types: tuple[str, ...]  # those that the model looks for
    scored_types: frozenset[str]  # those too that only dev or test has, which count as misses
    seed: int = 1
    score_test: bool = False

    @property
    def scored_splits(self) -> tuple[str, ...]:
        return ("dev", "test") if self.score_test else ("dev",)

    @cached_property
    def dev_types(self) -> set[str]:
        return types_in(self.corpus.split("dev"))

    def labelled(self, split: str) -> list[Document]:
        """With the mentions of the scored types.

        Train comes in an order of its own, since a run's id takes no account of how the files list it.
        """
        documents = annotated(self.corpus.splits.get(split, ()))
        if self.scored_types != self.corpus.all_types:
            documents = with_types(documents, self.scored_types)
        if split == "train":
            documents.sort(key=lambda document: (document.text, document.mentions))
        return documents

    def unannotated(self) -> list[Document]:
        """Those of train and dev, in an order of their own, less any text that is labelled or in test."""
        splits = self.corpus.splits
        pool = [*splits["train"], *splits["dev"]]
        taken = {text_key(document.text) for document in (*annotated(pool), *splits.get("test", ()))}
        free = (document for document in pool if text_key(document.text) not in taken)
        return sorted(free, key=lambda document: document.text)
