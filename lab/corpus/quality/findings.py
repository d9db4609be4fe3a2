"""What a check has found, and how it points at a place."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lab.corpus.corpus import Corpus
from lab.document import Document, Mention

_LONGEST_QUOTE = 80


@dataclass(frozen=True)
class Finding:
    kind: str
    title: str
    cases: tuple[str, ...]

    def summary(self) -> str:
        return (
            f"{self.title}: {len(self.cases):,}. {'The first is ' if self.cases[1:] else ''}{self.cases[0]}."
        )


def finding(kind: str, title: str, cases: Iterable[str]) -> list[Finding]:
    """A list that is empty when there are no cases."""
    found = tuple(cases)
    return [Finding(kind, title, found)] if found else []


def labelled_documents(corpus: Corpus) -> Iterator[tuple[str, Document, tuple[Mention, ...]]]:
    """Each annotated document's name, such as train/7, with the document and its mentions."""
    for split, documents in corpus.splits.items():
        for document in documents:
            if document.mentions is not None:
                yield f"{split}/{document.id}", document, document.mentions


def quoted(text: str) -> str:
    """On one line, with invisible and control characters spelt out."""
    half = _LONGEST_QUOTE // 2
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:half]}…{text[-half:]}")


def show(document: Document, mention: Mention) -> str:
    return f"{mention.type} {quoted(document.quote(mention))} at {mention.start}-{mention.end}"
