"""Several sentences, or cuttings from them, as one text. A question is then read once for them all."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lab.document import Document, Mention, Span
from lab.language import Language

_CONTEXT = 20  # characters on each side of a span
_PACK_CHARACTERS = 360  # about 100 pieces, which a reader's window holds


class Pack(NamedTuple):
    text: str
    mentions: tuple[Mention, ...] = ()
    quoting: frozenset[str] = frozenset()  # the phrases that quote those mentions

    def document(self) -> Document:
        return Document("", self.text, sentences=((0, len(self.text)),))

    def around(self, span: Span, language: Language) -> "Pack":
        """The whole words near the span, and all of any mention that they touch."""
        words = language.words(self.text)
        start = min([span[0], *(first for first, _ in words if first >= span[0] - _CONTEXT)])
        end = max([span[1], *(last for _, last in words if last <= span[1] + _CONTEXT)])
        touched = [mention for mention in self.mentions if mention.start < end and start < mention.end]
        start = min([start, *(mention.start for mention in touched)])
        end = max([end, *(mention.end for mention in touched)])
        return Pack(self.text[start:end], _moved(touched, -start), self.quoting)


def join(packs: Sequence[Pack]) -> Pack:
    text = ""
    mentions: tuple[Mention, ...] = ()
    for pack in packs:
        if text:
            text += " " if text.endswith((".", "!", "?")) else ". "
        mentions += _moved(pack.mentions, len(text))
        text += pack.text
    return Pack(text, mentions, frozenset().union(*(pack.quoting for pack in packs)))


def join_as_fit(packs: Iterable[Pack]) -> list[Pack]:
    groups: list[list[Pack]] = []
    for pack in packs:
        if not groups or sum(len(member.text) for member in (*groups[-1], pack)) > _PACK_CHARACTERS:
            groups.append([])
        groups[-1].append(pack)
    return list(map(join, groups))


def _moved(mentions: Iterable[Mention], distance: int) -> tuple[Mention, ...]:
    return tuple(
        Mention.from_spans([(start + distance, end + distance) for start, end in mention.spans], mention.type)
        for mention in mentions
    )
