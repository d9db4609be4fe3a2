import textwrap
import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.errors import LabError
from lab.language import get_language
from lab.language.visible import visible

RUSSIAN, ENGLISH = get_language("ru"), get_language("en")
both = pytest.mark.parametrize("language", [RUSSIAN, ENGLISH], ids=["ru", "en"])
texts = st.text() | st.text("абВГ aZ1.!?…»«,-_\n\r\t\xa0\xad\u0301\u200b\u2028\x1c")


def cut(split, text):
    return [text[start:end] for start, end in split(text)]


@pytest.mark.parametrize("code", ["russian", "RU", "rus", "ru-RU", "ру", "English", "EN", ""])
def test_an_implausible_code_is_refused(code):
    with pytest.raises(LabError, match="not a language code"):
        get_language(code)


def test_a_language_is_made_once():
    assert get_language("da") is get_language("da")
    assert get_language("da").code == "da"


@both
@pytest.mark.parametrize("unit", ["sentences", "words", "atoms"])
@given(text=texts)
def test_spans_are_in_order_and_trimmed(language, unit, text):
    spans = getattr(language, unit)(text)
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert all(left[1] <= right[0] for left, right in pairwise(spans))
    assert all(text[start:end] == text[start:end].strip() for start, end in spans)


@both
@given(text=texts)
def test_sentences_cover_all_but_spaces(language, text):
    covered = "".join(visible(sentence) for sentence in cut(language.sentences, text))
    assert "".join(covered.split()) == "".join(visible(text).split())


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_headlines_and_captions_are_sentences(newline):
    lines = ["В Омске после долгого ремонта открыли старый мост", "мини|Мост", "А. С. Орлов был в г. Омске."]
    assert cut(RUSSIAN.sentences, newline.join(lines) + " Он рад.") == [*lines, "Он рад."]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_hard_wrapped_line_goes_on(newline):
    body = (
        "Вчера вечером в областном центре выступил губернатор Иван Петров, который пообещал жителям "
        "закончить строительство нового моста через реку. Срок он не назвал."
    )
    text = newline.join(["Мост достроят", *textwrap.wrap(body, 60)])
    assert f"Иван{newline}Петров" in text
    found = [" ".join(sentence.split()) for sentence in cut(RUSSIAN.sentences, text)]
    assert found == ["Мост достроят", body.removesuffix(" Срок он не назвал."), "Срок он не назвал."]


def test_generic_sentences_keep_initials_and_abbreviations():
    sentences = [
        "J. Smith met us, e.g. in Oslo.",
        'He said "Go!"',
        "Mrs. Dask rowed to St. Eskley.",
        "We went",
    ]
    assert cut(ENGLISH.sentences, " ".join(sentences)) == sentences


def test_a_long_line_keeps_every_border():
    sentences = [f"Дом {number} стоит на ул. Ленина." for number in range(1000)]
    assert cut(RUSSIAN.sentences, " ".join(sentences)) == sentences


@both
def test_a_huge_text_with_no_full_stop_takes_little_time(language):
    text = "слово слово слово слово слово (слово) " * 50_000
    began = time.process_time()
    assert language.sentences(text) == [(0, len(text) - 1)]
    assert time.process_time() - began < 10


@pytest.mark.parametrize(
    ("text", "atoms"),
    [
        ("Ту154 в Нью-Йорке, a_b", ["Ту154", "в", "Нью", "-", "Йорке", ",", "a", "_", "b"]),
        ("Ива\u0301н и\u0306од", ["Ива\u0301н", "и\u0306од"]),
        ("\xadМос\xadква\xad", ["Мос\xadква"]),
        ("а\u200bб\x00в\ufeff ❤\ufe0f", ["а\u200bб", "в", "❤"]),
        ("5%...", ["5", "%", ".", ".", "."]),
    ],
)
def test_atoms(text, atoms):
    assert cut(RUSSIAN.atoms, text) == atoms


@both
def test_words_keep_hyphens(language):
    assert cut(language.words, "в Нью-Йорке, вчера") == ["в", "Нью-Йорке", ",", "вчера"]


def test_lemmas():
    words = ["Москве", "ГОДАХ", "го\u0301рода", "Мос\xadквы", "XVI"]
    assert [RUSSIAN.lemma(word) for word in words] == ["москва", "год", "город", "москва", "xvi"]
    assert ENGLISH.lemma("Cells") == "cells"


def test_stop_words():
    assert all(map(RUSSIAN.is_stop_word, ["В", "её", "ее", "из-за", "которого"]))
    assert not any(map(RUSSIAN.is_stop_word, ["город", "два", "#", "Prepositions"]))


def test_other_languages_have_lemmas_and_stop_words():
    danish, unlisted = get_language("da"), get_language("xx")
    assert [ENGLISH.lemma("cells"), *danish.lemmas("Danmarks byer")] == ["cell", "danmark", "by"]
    assert [ENGLISH.is_stop_word(word) for word in ("The", "of", "T", "line")] == [True, True, False, False]
    assert danish.is_stop_word("og")
    assert (unlisted.lemma("Cells"), unlisted.is_stop_word("the")) == ("cells", False)


def test_tokenised_numbers_and_initials_end_no_sentence():
    assert cut(ENGLISH.sentences, "SKW 6 . 4 and J . Jhan grew . So") == [
        "SKW 6 . 4 and J . Jhan grew .",
        "So",
    ]


def test_decomposed_letters_have_the_same_lemmas_and_stop_words():
    danish = get_language("da")
    assert danish.is_stop_word("pa\u030a")
    assert danish.lemma("a\u030arene") == "år"
