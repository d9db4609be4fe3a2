import pytest

from lab.language import cjk, get_language
from lab.language.scripts import is_unspaced, language_by_script


def cut(split, text):
    return [text[start:end] for start, end in split(text)]


@pytest.mark.parametrize("code", ["zh", "ja", "und"])
def test_a_mention_may_end_at_any_character(code):
    assert cut(get_language(code).atoms, "在IBM的3号楼へ。") == [
        "在",
        "IBM",
        "的",
        "3",
        "号",
        "楼",
        "へ",
        "。",
    ]


@pytest.mark.parametrize(
    ("code", "segmenter", "words"),
    [
        ("zh", "rjieba", ["去年", "加入", "IBM", "船厂", "。"]),
        ("ja", "fugashi", ["東京", "の", "AI", "大学", "。"]),
    ],
)
def test_words_come_from_the_segmenter(code, segmenter, words):
    pytest.importorskip(segmenter)
    assert cut(get_language(code).words, "".join(words)) == words


def test_words_are_characters_without_a_segmenter(monkeypatch):
    monkeypatch.setattr(cjk, "_segmenter", lambda code: None)
    assert cut(get_language("zh").words, "加入船厂") == list("加入船厂")


def test_sentences_need_no_spaces():
    sentences = ["林沐川去年加入船厂。", "他说：“好。走吧！”", "苏晚禾开了茶馆！"] * 400
    assert cut(get_language("zh").sentences, "".join(sentences)) == sentences


def test_scripts():
    texts = ["去年加入IBM船厂", "東京の大学へ行った", "ฉันไป Bangkok พรุ่งนี้", "Tokyo is written 東京", ""]
    assert [language_by_script([text]) for text in texts] == ["zh", "ja", "th", None, None]
    assert [is_unspaced(sign) for sign in "船の。，a,한"] == [True] * 4 + [False] * 3
