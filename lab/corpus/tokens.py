"""Between texts and lists of tokens. A mention over tokens is a Mention whose offsets count tokens."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lab.document import Mention, Span
from lab.language import UNKNOWN, get_language
from lab.language.scripts import is_unspaced

SPACE = "_"  # stands for a space among Thai tokens, which join with nothing between them


def join_tokens(tokens: Sequence[str], script: str | None) -> tuple[str, list[Span]]:
    """The text, and each token's place in it. `script` is the whole file's, by `language_by_script`."""
    parts, spans, at, previous = [], [], 0, None
    for written in tokens:
        token = " " if not written or (script == "th" and written == SPACE) else written
        if previous is not None and (script is None or _are_spaced(previous, token, script)):
            parts.append(" ")
            at += 1
        parts.append(token)
        spans.append((at, at + len(token)))
        at, previous = at + len(token), token
    return "".join(parts), spans


def _are_spaced(left: str, right: str, script: str) -> bool:
    """Chinese and Japanese put a space only between foreign words, which a file of characters spells out."""
    touching = left[-1] + right[0]
    return (
        script != "th"
        and len(left + right) > 2
        and touching.isalnum()
        and not any(map(is_unspaced, touching))
    )


def spaced_words(text: str) -> list[Span]:
    return [match.span() for match in re.finditer(r"\S+", text)]


def split_fragments(mentions: Iterable[Mention]) -> tuple[Mention, ...]:
    """Each fragment as a mention of its own, which is how RuNNE counts."""
    return tuple(sorted({Mention(*span, mention.type) for mention in mentions for span in mention.spans}))


@dataclass(frozen=True)
class Tokeniser:
    language: str | None = None
    pretokenised: bool = False  # the texts were joined from tokens, so their spaces give the tokens back

    def cut(self, text: str, mentions: Iterable[Mention]) -> list[Span]:
        """The text's words, cut further wherever a mention begins or ends."""
        if self.pretokenised and self.language not in ("th", "zh", "ja"):
            words = spaced_words(text)
        else:
            words = get_language(self.language or UNKNOWN).words(text)
        borders = sorted({at for mention in mentions for span in mention.spans for at in span})
        return [
            span
            for start, end in words
            for span in pairwise(
                [start, *borders[bisect_right(borders, start) : bisect_left(borders, end)], end]
            )
        ]


def over_tokens(mentions: Iterable[Mention], tokens: Sequence[Span]) -> list[Mention]:
    """The mentions' fragments in tokens. One that covers no token is left out."""
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]
    placed = {
        Mention(bisect_left(starts, mention.start), bisect_right(ends, mention.end), mention.type)
        for mention in split_fragments(mentions)
    }
    return sorted(mention for mention in placed if mention.start < mention.end)
