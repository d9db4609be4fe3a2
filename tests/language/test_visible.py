import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.language import get_language
from lab.language.visible import VisibleText, visible

CLEAN = "Мэр г. Москвы уехал в Йошкар-Олу. Ёлки стоят, а Иван - нет."


@st.composite
def noisy_texts(draw):
    noisy = ""
    for letter in CLEAN:
        stress = ["\u0301"] if letter.lower() in "аеёиоуыэя" else []
        noisy += letter + draw(st.sampled_from(["", "", "\xad", "\u200b", "\u200d", "\u2060\ufeff", *stress]))
    return noisy


@pytest.mark.parametrize("code", ["ru", "uk"])
@settings(max_examples=25, derandomize=True)
@given(noisy=noisy_texts())
def test_noise_changes_no_sentence_word_or_lemma(code, noisy):
    language = get_language(code)
    for split in language.sentences, language.words, language.atoms:
        found = [noisy[start:end] for start, end in split(noisy)]
        assert list(map(visible, found)) == [CLEAN[start:end] for start, end in split(CLEAN)]
        assert all(text == text.strip("\xad\u200b\u200d\u2060\ufeff") for text in found)
    if code == "ru":
        assert language.lemmas(noisy) == language.lemmas(CLEAN)


@pytest.mark.parametrize(
    "text",
    ["и\u0306од е\u0308ж", "cafe\u0301", "г\u0301ак и\u0300 се\u0300", "ที่นี่", "می\u200cروم", "👩\u200d🔬"],
)
def test_spelling_is_not_noise(text):
    assert VisibleText(text).text == text


def test_a_span_keeps_its_last_stress_mark_and_no_unseen_edge():
    seen = VisibleText("\u200bМос\xadква\u0301\u200b, ве\u0300тро")
    assert seen.text == "Москва, ветро"
    assert seen.restore([(0, 6), (6, 7), (8, 13)]) == [(1, 9), (10, 11), (12, 18)]
