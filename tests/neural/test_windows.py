from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.document import Document, Mention
from lab.neural.batching import shuffled_batches, sorted_batches
from lab.neural.gold import place_mentions
from lab.neural.tokenizer import get_tokenizer
from lab.neural.windows import END, FIRST_PIECE, LAST_PIECE, START, cut_windows, whole_sentences
from tests.tiny import parse

PARTS = [
    "мэр",
    "Тулы",
    " ",
    " ",
    " ",
    ",",
    "»,",
    ". ",
    "\n",
    "\u200b",
    "\xad",
    "я" * 40,
    "Ту154",
    "😀",
    "</s>",
]
texts = st.lists(st.sampled_from(PARTS), max_size=80).map("".join)


@pytest.fixture(scope="module", params=["tiny_bert", "tiny_xlmr"])
def tokenizer(request):
    return get_tokenizer(str(request.getfixturevalue(request.param)))


def as_documents(*texts):
    return [Document(str(number), text) for number, text in enumerate(texts)]


def owned_words(windows):
    return [tuple(window.words[at, : END + 1].tolist()) for window in windows for at in window.owned]


@given(text=texts, size=st.integers(16, 40))
def test_windows_fit_and_own_every_word_once(tokenizer, text, size):
    windows = cut_windows(as_documents(text), "ru", tokenizer, size)
    for window in windows:
        first, last = window.words[:, FIRST_PIECE], window.words[:, LAST_PIECE]
        assert len(window.pieces) <= size
        assert ((first >= 0) & (first <= last) & (last < len(window.pieces))).all()
    assert owned_words(windows) == owned_words(cut_windows(as_documents(text), "ru", tokenizer, 10_000))
    assert "".join(text[start:end] for start, end in owned_words(windows)).count("мэр") == text.count("мэр")


@given(texts=st.lists(texts, max_size=3).map(tuple), size=st.integers(16, 40))
def test_joining_sentences_moves_no_word_and_mixes_no_documents(tokenizer, texts, size):
    def words(windows):
        return [
            (window.document, start, end, window.pieces[first : last + 1].tolist())
            for window in windows
            for start, end, first, last in window.words[window.owned, : LAST_PIECE + 1].tolist()
        ]

    joined = cut_windows(as_documents(*texts), "ru", tokenizer, size, True)
    assert words(joined) == words(cut_windows(as_documents(*texts), "ru", tokenizer, size))
    assert all(len(window.pieces) <= size for window in joined)


def test_joined_windows_hold_as_many_whole_sentences_as_fit(tokenizer):
    text = "Сегодня идёт дождь. " * 9
    assert [len(each.words) for each in cut_windows(as_documents(text), "ru", tokenizer, 18, True)] == [
        16,
        16,
        4,
    ]


@given(text=texts.filter(len), data=st.data())
def test_each_mention_is_placed_exactly_or_counted(tokenizer, text, data):
    windows = cut_windows(as_documents(text), "ru", tokenizer, 24)
    borders = st.sampled_from([0, 1, len(text), *(at for word in owned_words(windows) for at in word)])
    spans = data.draw(
        st.lists(st.tuples(borders, borders).filter(lambda span: span[0] < span[1]), max_size=9)
    )
    document = Document("d", text, tuple(Mention(start, end, "A") for start, end in spans))

    gold, causes = place_mentions(windows, [document], ["A"], max_words=5)

    placed = [
        Mention(window.words[first, START], window.words[last, END], "A")
        for window, rows in zip(windows, gold, strict=True)
        for first, last, _ in rows
        if first in window.owned
    ]
    assert set(placed) <= set(document.mentions)
    assert len(placed) + len(causes) == len(document.mentions)


def test_each_cause_of_being_out_of_reach_is_named(tokenizer):
    document = parse("[A Ту]154 [B сел] в [A Сочи]. [A мэр мэр мэр мэр] [A молчит.\n\nОлег]")
    broken = Mention.from_spans([(6, 9), (12, 16)], "A")
    document = Document("d", document.text, (*document.mentions, broken))
    gold, causes = place_mentions(cut_windows([document], "ru", tokenizer, 128), [document], ["A"], 3)
    assert Counter(each.cause for each in causes) == {
        "discontinuous": 1,
        "longer than model.max_span_words": 1,
        "not on word borders": 1,
        "of a type with no question": 1,
        "past the end of a sentence or window": 1,
    }
    assert np.concatenate(gold).tolist() == [[3, 3, 0]]


@given(st.lists(st.integers(1, 99), max_size=70).map(np.array), st.integers(1, 200))
def test_batches_hold_every_item_once(lengths, size):
    for batches in shuffled_batches(lengths, size, np.random.default_rng(0)), sorted_batches(lengths, size):
        assert sorted(item for batch in batches for item in batch) == list(range(len(lengths)))


def test_a_documents_own_sentences_are_its_windows(tokenizer):
    text = "Говорит Олег. Вера молчит"
    for sentences, words in ((), [3, 2]), (((0, 7), (8, 25)), [1, 4]):
        documents = [Document("d", text, sentences=sentences)]
        for windows in cut_windows(documents, "ru", tokenizer, 128), whole_sentences(documents, "ru"):
            assert [len(window.words) for window in windows] == words


def test_spaced_words_have_the_same_pieces_however_the_text_spaces_them(tokenizer):
    texts = "из «Тулы», Олег", "из  « Тулы » , Олег"
    plain, tokens = cut_windows(as_documents(*texts), "ru", tokenizer, 128, spaced=True)
    [as_written] = cut_windows(as_documents(texts[1]), "ru", tokenizer, 128)
    assert plain.pieces.tolist() == tokens.pieces.tolist() == as_written.pieces.tolist()
    assert [texts[0][start:end] for start, end in owned_words([plain])] == texts[1].split()
