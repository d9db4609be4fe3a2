"""Placing a file's spans in its texts, once it is clear how their offsets count."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from lab.corpus.formats import counting
from lab.corpus.formats.common import SAY_IT, checked_mention
from lab.corpus.formats.jsonl import Entry
from lab.corpus.formats.labels import Label
from lab.corpus.formats.tokenised import token_mention
from lab.corpus.settings import Ends
from lab.document import Mention, Span
from lab.errors import LabError

_FEWEST_RAGGED = 5


class Text(NamedTuple):
    text: str
    tokens: list[str] | None = None
    spans: Sequence[Span] = ()  # of the tokens


class Placing(NamedTuple):
    """One way to read a file's offsets."""

    ends: Ends
    texts: Sequence[Text]
    mentions: list[tuple[Mention, ...] | None]

    def ragged(self) -> list[bool]:
        """For each mention, whether it begins or ends inside a word, or with a space."""
        return [
            _is_ragged(mention, text.text)
            for text, mentions in zip(self.texts, self.mentions, strict=True)
            for mention in mentions or ()
        ]

    def is_ragged(self, fewest: int = 1) -> bool:
        ragged = self.ragged()
        return sum(ragged) >= fewest and 2 * sum(ragged) > len(ragged)


@dataclass(frozen=True)
class Spans:
    """A file's records, with each one's text and labels."""

    entries: Sequence[Entry]
    texts: Sequence[Text]
    labels: Sequence[list[Label] | None]
    in_characters: Callable[[list[Span], str], list[Span]] | None = None  # for a tool with other units

    def infer(self, custom: Ends | None) -> Placing:
        """As only one kind of ends fits the texts and the quotes, or else by the `custom` of such files."""
        doubtful = [label for labels in self.labels for label in labels or () if not label.has_own_ends]
        if not doubtful:
            return self.place(custom or "exclusive")
        # Without quotes, one bad offset must not turn all the others round.
        if custom and any(label.quote is None for label in doubtful):
            placing = self.place(custom)
            other = self._try("inclusive") if placing.is_ragged(_FEWEST_RAGGED) else None
            if other is None or any(other.ragged()):
                return placing
        else:
            fitting = [placing for placing in (self._try("exclusive"), self._try("inclusive")) if placing]
            if len(fitting) < 2 or custom:
                return fitting[0] if fitting else self.place("exclusive")
        raise LabError(
            f"{self.entries[0].path}: a span's end may be just past it or its last place. Say which, as "
            f"ends: exclusive or ends: inclusive. {SAY_IT}"
        )

    def _try(self, ends: Ends) -> Placing | None:
        with suppress(LabError):
            return self.place(ends)
        return None

    def place(self, ends: Ends) -> Placing:
        mentions = []
        for entry, text, labels in zip(self.entries, self.texts, self.labels, strict=True):
            with entry.blame():
                try:
                    mentions.append(None if labels is None else self._mentions(labels, text, ends))
                except LabError as error:
                    # Ids repeat across splits, so labels that come alone can meet the wrong text.
                    is_alone = text.tokens is None and text.text not in entry.record.values()
                    advice = "Is this the right split?" if is_alone else "If they aren't, say ends."
                    raise LabError(f"{error} The ends were read as {ends}. {advice}") from error
        return Placing(ends, self.texts, mentions)

    def _mentions(self, labels: list[Label], text: Text, ends: Ends) -> tuple[Mention, ...]:
        if ends == "inclusive":
            labels = [label if label.has_own_ends else _past_its_end(label) for label in labels]
        if text.tokens is not None:
            return tuple(_over_tokens(label, text, text.tokens) for label in labels)
        if self.in_characters and not any(label.has_own_ends for label in labels):
            spans = self.in_characters([label.spans[0] for label in labels], text.text)
            labels = [label._replace(spans=[span]) for label, span in zip(labels, spans, strict=True)]
        return tuple(
            checked_mention(label.spans, label.type, text.text, label.quote, label.confidence)
            for label in labels
        )


def _is_ragged(mention: Mention, text: str) -> bool:
    has_space = text[mention.start].isspace() or text[mention.end - 1].isspace()
    return has_space or counting.cuts_word((mention.start, mention.end), text)


def _past_its_end(label: Label) -> Label:
    [(start, last)] = label.spans
    return Label([(start, last + 1)], label.type, label.quote, label.confidence)


def _over_tokens(label: Label, text: Text, tokens: list[str]) -> Mention:
    parts = [token_mention(start, end, label.type, text.text, text.spans) for start, end in label.spans]
    found = " ".join(token for start, end in label.spans for token in tokens[start:end])
    if label.quote is not None and _letters(label.quote) != _letters(found):
        raise LabError(f"the {label.type} mention quotes {label.quote!r}, but its tokens are {found!r}.")
    return Mention.from_spans([(part.start, part.end) for part in parts], parts[0].type, label.confidence)


def _letters(text: str) -> str:
    return "".join(text.replace("_", " ").split())
