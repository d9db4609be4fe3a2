"""Sentences, words, lemmas and stop words, by language."""

import re
from functools import cache

from lab.errors import LabError
from lab.language.cjk import ChineseOrJapanese
from lab.language.generic import Language

__all__ = ["UNKNOWN", "Language", "check_code", "get_language"]

UNKNOWN = "und"  # ISO 639's code for a language that nobody named
_MISTAKEN_CODES = {
    "ru": r"ru(s|ssian)?([-_].*)?|ру.*",
    "th": r"tha|thai",
    "zh": r"zh([-_].*)?|zho|chi|chinese|cn",
    "ja": r"ja([-_].*)?|jpn?|japanese",
}


def check_code(code: str) -> str:
    """Refuse a misspelt code, which would otherwise cost a language its own tools without a word."""
    for meant, mistakes in _MISTAKEN_CODES.items():
        if code != meant and re.fullmatch(mistakes, code.strip().lower()):
            raise LabError(f"'{code}' is not a language code that the lab knows. Did you mean '{meant}'?")
    if not re.fullmatch("[a-z]{2,3}", code):
        raise LabError(f"'{code}' is not a language code. Give two or three small letters, such as ru or en.")
    return code


@cache
def get_language(code: str) -> Language:
    """The tools of a language, or generic ones where it has none of its own."""
    if check_code(code) == "ru":
        from lab.language.russian import Russian

        return Russian(code)
    if code == "th":
        from lab.language.thai import Thai

        return Thai(code)
    return ChineseOrJapanese(code) if code in ("zh", "ja") else Language(code)
