"""A document's sentences."""

from bisect import bisect_left
from collections.abc import Sequence

from lab.document import Document, Mention, Span
from lab.language import UNKNOWN, get_language


def sentences_of(document: Document, language: str | None) -> Sequence[Span]:
    """The borders that the document's file gave, or else those that the language's splitter finds."""
    return document.sentences or get_language(language or UNKNOWN).sentences(document.text)


def in_sentences(document: Document, language: str | None) -> list[Document]:
    """A document for each sentence, with ids such as 7-1. Sentences that a mention joins stay together."""
    mentions = document.mentions or ()
    stretches: list[list[int]] = []
    covered = [*sentences_of(document, language), *((mention.start, mention.end) for mention in mentions)]
    for start, end in sorted(covered):
        if stretches and start < stretches[-1][1]:
            stretches[-1][1] = max(stretches[-1][1], end)
        else:
            stretches.append([start, end])
    mention_starts = [mention.start for mention in mentions]
    sentence_starts = [start for start, _ in document.sentences]
    parts = []
    for number, (start, end) in enumerate(stretches, 1):
        inside = mentions[bisect_left(mention_starts, start) : bisect_left(mention_starts, end)]
        given = document.sentences[bisect_left(sentence_starts, start) : bisect_left(sentence_starts, end)]
        labels = tuple(
            Mention.from_spans(_moved(mention.spans, -start), mention.type, mention.confidence)
            for mention in inside
        )
        parts.append(
            Document(
                id=f"{document.id}-{number}",
                text=document.text[start:end],
                mentions=None if document.mentions is None else labels,
                sentences=_moved(given, -start),
                parent=document.parent or document.id,
            )
        )
    return parts


def _moved(spans: Sequence[Span], distance: int) -> tuple[Span, ...]:
    return tuple((start + distance, end + distance) for start, end in spans)
