import pytest

import lab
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


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "rest", "raw"),
    [
        ("林沐川", "加入船厂。", "下雨了。记者见到林沐川了。"),
        ("田中ミカ", "が話した。", "雨だ。私は田中ミカです。"),
    ],
)
def test_a_model_trained_on_characters_reads_raw_text(tmp_path, name, rest, raw):
    lines = [f"{sign} {'I' if place else 'B'}-PER" for place, sign in enumerate(name)]
    for split, end in ("train", rest), ("dev", rest * 2):
        text = "\n".join([*lines, *(f"{sign} O" for sign in end)])
        (tmp_path / f"{split}.conll").write_text(text, encoding="utf-8")
    run = lab.train({"data": {"path": tmp_path}, "model": {"kind": "gazetteer"}}, tmp_path / "runs")
    [found] = lab.load_model(run.path).predict([raw])
    assert [found.quote(mention) for mention in found.mentions] == [name]
