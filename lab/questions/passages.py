"""Training sentences that show a mention in use, and the ways of marking it there."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter

from lab.document import Mention
from lab.language import Language


@dataclass(frozen=True, order=True)
class Passage:
    """A sentence, one mention in it, and the mentions inside and around that one, outermost first."""

    text: str
    mention: Mention
    nest: tuple[Mention, ...]

    @classmethod
    def cut(cls, text: str, start: int, end: int, mention: Mention, others: tuple[Mention, ...]) -> "Passage":
        """The passage `text[start:end]`. A discontinuous mention counts as all that it encloses."""
        kept = [mention]
        for other in others:
            in_nest = start <= other.start and other.end <= end and _nested(other, mention)
            # Brackets can't show mentions that cross.
            if in_nest and other != mention and not any(_cross(other, earlier) for earlier in kept):
                kept.append(other)
        moved = [Mention(shown.start - start, shown.end - start, shown.type) for shown in kept]
        outermost_first = sorted(set(moved), key=lambda shown: (shown.start, -shown.end, shown.type))
        return cls(text[start:end], moved[0], tuple(outermost_first))

    def shortened(self, length: int, language: Language) -> "Passage":
        """The whole words around the mention that fit in `length` characters. The mention is never cut."""
        if len(self.text) <= length:
            return self
        first, last = self.mention.start, self.mention.end
        spare = max(0, length - (last - first))
        left = max(0, min(first - spare // 2, len(self.text) - length))
        words = language.words(self.text)
        start = min([first, *(start for start, _ in words if start >= left)])
        end = max([last, *(end for _, end in words if end <= start + length)])
        return self.cut(self.text, start, end, self.mention, self.nest)

    def plain(self, name: Callable[[str], str]) -> str:
        return self.text

    def replaced(self, name: Callable[[str], str]) -> str:
        """With the type's name in the mention's place."""
        return self.text[: self.mention.start] + name(self.mention.type) + self.text[self.mention.end :]

    def bracketed(self, name: Callable[[str], str]) -> str:
        """As in `[mayor of [Tula | City] | Profession]`."""
        # Where marks meet, the inner mention closes first, and all close before the next opens.
        marks = [(mention.end, f" | {name(mention.type)}]") for mention in reversed(self.nest)]
        marks += [(mention.start, "[") for mention in self.nest]
        parts, done = [], 0
        for at, mark in sorted(marks, key=itemgetter(0)):
            parts += [self.text[done:at], mark]
            done = at
        return "".join(parts) + self.text[done:]


def _nested(one: Mention, other: Mention) -> bool:
    return (one.start - other.start) * (one.end - other.end) <= 0


def _cross(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end and not _nested(one, other)
