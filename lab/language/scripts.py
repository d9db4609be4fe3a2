"""What a text's letters say about its language and its spacing."""

from collections.abc import Iterable
from itertools import islice

import regex

_KANA = r"\p{Hiragana}\p{Katakana}"
UNSPACED_LETTERS = rf"\p{{Han}}{_KANA}ーｰ〆"  # for a character class
_UNSPACED = regex.compile(rf"[{UNSPACED_LETTERS}\u3001-\u303f・\uff01-\uff65]")
_LETTERS_SAMPLED = 20_000


def is_unspaced(character: str) -> bool:
    """Whether Chinese and Japanese write it with no space beside it: their letters and punctuation."""
    return bool(_UNSPACED.match(character))


def language_by_script(texts: Iterable[str]) -> str | None:
    """Thai, Japanese or Chinese, where a third of the first letters are theirs."""
    letters = "".join(islice((sign for text in texts for sign in text if sign.isalpha()), _LETTERS_SAMPLED))

    def share(script: str) -> float:
        return len(regex.findall(f"[{script}]", letters)) / max(len(letters), 1)

    if share(r"\p{Thai}") > 1 / 3:
        return "th"
    if share(UNSPACED_LETTERS) > 1 / 3:
        return "ja" if share(_KANA) > 0.1 else "zh"
    return None
