"""Offsets from annotation tools that run in a browser, which don't always count characters."""

from collections.abc import Sequence

import regex

from lab.document import Span

CHARACTERS = "characters"
UTF16 = "UTF-16 units, two for an emoji"
ONE_FOR_CRLF = "characters, one for CRLF"
GRAPHEMES = "graphemes"
_UNITS = {ONE_FOR_CRLF: regex.compile(r"(?s)\r\n|."), GRAPHEMES: regex.compile(r"\X")}
_INSIDE_RUN = regex.compile(r"(?<=[\p{L}\p{N}\p{M}])[\p{L}\p{N}\p{M}]")
_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")


def cuts_letters(span: Span, text: str) -> list[int]:
    """Those of the span's borders that stand between two letters."""
    return [at for at in span if 0 < at < len(text) and _INSIDE_RUN.match(text, at)]


def cuts_word(span: Span, text: str) -> bool:
    """A sign of shifted offsets. In a script with no spaces, a border between letters is none."""
    return any(not _UNSPACED.search(text, at - 1, at + 1) for at in cuts_letters(span, text))


def in_characters(spans: Sequence[Span], text: str, units: str) -> list[Span] | None:
    """The spans, which count these units. None if one leaves the text or halves a character."""
    starts: Sequence[int | None]
    if units == CHARACTERS or (units == UTF16 and max(text, default="") <= "\uffff"):
        starts = range(len(text) + 1)
    elif units == UTF16:
        halves = ((at, None) if sign > "\uffff" else (at,) for at, sign in enumerate(text))
        starts = [*(half for pair in halves for half in pair), len(text)]
    else:
        starts = [*(unit.start() for unit in _UNITS[units].finditer(text)), len(text)]
    placed = []
    for start, end in spans:
        if not 0 <= start < end < len(starts):
            return None
        if (first := starts[start]) is None or (last := starts[end]) is None:
            return None
        placed.append((first, last))
    return placed
