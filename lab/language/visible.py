"""A text without the characters that don't change its words, and the way back to the user's offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

import regex

from lab.document import Span

# Joiners are part of the spelling in Persian, in Indic scripts and in emoji.
_SPELT_WITH_JOINERS = r"\p{Arabic}\p{Syriac}\u0900-\u0dff\p{Extended_Pictographic}\ufe0f"
_JOINER_IN_SPELLING = rf"(?<=[{_SPELT_WITH_JOINERS}])[\u200c\u200d]"
_ZERO_WIDTH = rf"(?!{_JOINER_IN_SPELLING})\p{{Default_Ignorable_Code_Point}}"
# Only on a Cyrillic vowel: elsewhere an accent makes another letter, as in a decomposed é or ѓ.
_VOWEL = r"(?i:[аеёиоуыэюяіїє])\u0308?"
_ACUTE_STRESS = rf"(?<={_VOWEL})\u0301"
# Bulgarian and Macedonian spell ѝ, сѐ and нѐ with a grave.
_GRAVE_STRESS = rf"(?<={_VOWEL})\u0300(?=\p{{L}})|(?<=\p{{L}}{{2}}{_VOWEL})\u0300"
_NOISE = regex.compile(f"{_ZERO_WIDTH}|{_ACUTE_STRESS}|{_GRAVE_STRESS}")
_MAYBE_NOISE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\u0300\u0301]")  # far quicker to look for
_STRESS_MARKS = ("\u0300", "\u0301")


def visible(text: str) -> str:
    """The text without soft hyphens, zero-width characters and stress marks."""
    return _NOISE.sub("", text) if _MAYBE_NOISE.search(text) else text


class VisibleText:
    """What tokenisers and lemmatisers read. `text` is the very same object where nothing was removed."""

    def __init__(self, original: str) -> None:
        self.text = visible(original)
        self._original = original
        noise = () if self.text is original else _NOISE.finditer(original)
        # For each removed character, the offset in `text` at which it stood.
        self._gaps = [match.start() - earlier for earlier, match in enumerate(noise)]

    def restore(self, spans: Iterable[Span]) -> list[Span]:
        """The spans in the original. One keeps its last letter's stress, and nothing unseen at its edges."""
        if not self._gaps:
            return list(spans)
        return [self._restore(start, end) for start, end in spans]

    def _restore(self, start: int, end: int) -> Span:
        first = start + bisect_right(self._gaps, start)
        last = end + bisect_left(self._gaps, end)
        if bisect_right(self._gaps, end) > last - end and self._original.startswith(_STRESS_MARKS, last):
            last += 1
        return first, max(first, last)
