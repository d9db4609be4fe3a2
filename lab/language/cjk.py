"""Chinese and Japanese. Words come from a segmenter where one is installed, and are characters otherwise."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib.util import find_spec
from typing import Any

import regex

from lab.document import Span
from lab.language.generic import Language
from lab.language.scripts import UNSPACED_LETTERS
from lab.language.unspaced import cut_runs

# Real runs are far shorter than the bound, which keeps time linear.
_RUN = regex.compile(rf"([{UNSPACED_LETTERS}][{UNSPACED_LETTERS}\p{{M}}]{{0,1000}})")


class ChineseOrJapanese(Language):
    def _words(self, text: str) -> Iterable[Span]:
        segment = _segmenter(self.code)
        if segment is None:
            return super()._words(text)
        return cut_runs(text, _RUN, segment, super()._words)


@cache
def _segmenter(code: str) -> Callable[[str], list[str]] | None:
    if code == "zh" and find_spec("rjieba"):
        import rjieba

        return rjieba.cut
    if code == "ja" and find_spec("fugashi") and find_spec("unidic_lite"):
        import fugashi

        tagger: Any = fugashi.Tagger()
        return lambda run: [word.surface for word in tagger(run)]
    return None
