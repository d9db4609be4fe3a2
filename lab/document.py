"""The one data type, for gold and predictions alike."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter

Span = tuple[int, int]  # half-open character offsets
_IN_ORDER = attrgetter("start", "end", "type", "fragments")  # as mentions compare, but far quicker


@dataclass(frozen=True, slots=True, order=True)
class Mention:
    """A typed stretch of text. A discontinuous one lists `fragments`, which `start` and `end` enclose."""

    start: int
    end: int
    type: str
    fragments: tuple[Span, ...] = ()
    confidence: float | None = field(default=None, compare=False)

    @classmethod
    def from_spans(cls, spans: Iterable[Span], type: str, confidence: float | None = None) -> "Mention":
        """The mention made of these spans, given in any order."""
        ordered = tuple(sorted(set(spans)))
        end = max(end for _, end in ordered)
        return cls(ordered[0][0], end, type, ordered if len(ordered) > 1 else (), confidence)

    @property
    def spans(self) -> tuple[Span, ...]:
        return self.fragments or ((self.start, self.end),)


@dataclass(frozen=True, slots=True)
class Document:
    """A text and its mentions, which are kept sorted and unique. `None` means unannotated, unlike `()`.

    `sentences` are the borders that its file gave, if any. `parent` names the document that it is part of.
    """

    id: str
    text: str
    mentions: tuple[Mention, ...] | None = None
    sentences: tuple[Span, ...] = ()
    parent: str | None = None

    def __post_init__(self) -> None:
        if self.mentions is not None:
            object.__setattr__(self, "mentions", tuple(sorted(set(self.mentions), key=_IN_ORDER)))

    def quote(self, mention: Mention) -> str:
        """The mention's text, with a space between fragments."""
        return " ".join(self.text[start:end] for start, end in mention.spans)


def annotated(documents: Iterable[Document]) -> list[Document]:
    """The documents that may be trained on or scored."""
    return [document for document in documents if document.mentions is not None]


def with_types(documents: Iterable[Document], types: Collection[str]) -> list[Document]:
    """The documents with their mentions of these types only."""
    return [
        replace(document, mentions=tuple(mention for mention in document.mentions if mention.type in types))
        if document.mentions
        else document
        for document in documents
    ]


def with_renamed_types(documents: Iterable[Document], names: Mapping[str, str]) -> list[Document]:
    """The documents with each type in `names` under its new name. Types given one name are merged."""

    def renamed(mention: Mention) -> Mention:
        return replace(mention, type=names[mention.type]) if mention.type in names else mention

    return [
        replace(document, mentions=tuple(map(renamed, document.mentions))) if document.mentions else document
        for document in documents
    ]
