from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.corpus import Corpus
from lab.document import Document, Mention
from lab.errors import LabError
from lab.questions import QuestionSettings, build_questions, draw_wordings
from lab.questions.glossary import load_glossary
from lab.questions.templates import shipped_templates


def document(text, *labels):
    mentions = [Mention(text.index(quote), text.index(quote) + len(quote), tag) for quote, tag in labels]
    return Document(text, text, tuple(mentions))


def corpus_of(*documents, language="ru", glossary="nerel"):
    return Corpus({"train": documents}, language, glossary=glossary)


def ask(corpus, template, tag="CITY", **settings):
    return build_questions(corpus, QuestionSettings(template=template, **settings), [tag])[tag]


MAYOR = corpus_of(
    document(
        "Шёл снег. Вчера мэр Тулы\xa0 Иванов ушёл. Все рады.",
        ("мэр Тулы", "PROFESSION"),
        ("мэр", "PROFESSION"),
        ("Тулы", "CITY"),
        ("Иванов", "PERSON"),
    )
)


@pytest.mark.parametrize(
    ("template", "question"),
    [
        ("index", "Тип 1"),
        ("filled", "Найдите в данном предложении именованные сущности типа «Город»."),
        ("synonyms", "населённый пункт, мегаполис, посёлок, село"),
        ("keyword_synonyms", "Город, населённый пункт, мегаполис, посёлок, село"),
        ("encyclopedia", load_glossary("nerel").entry("CITY").encyclopedia),
        ("guideline", load_glossary("nerel").entry("CITY").guideline),
        ("context", "Город: Вчера мэр Тулы Иванов ушёл."),
        ("lexical", "Город: Вчера мэр Город Иванов ушёл."),
        ("structural", "Город: Вчера [мэр [Тулы | Город] | Профессия] Иванов ушёл."),
    ],
)
def test_one_mention_is_enough_for_every_family(template, question):
    assert ask(MAYOR, template) == question


@pytest.mark.parametrize(("language", "question"), [("en", "Type 3"), ("th", "ประเภทที่ 3")])
def test_an_index_counts_every_training_type(language, question):
    assert ask(replace(MAYOR, language=language), "index", "PROFESSION") == question


def test_tags_can_stand_for_names():
    assert (
        ask(MAYOR, "structural", label="tag") == "CITY: Вчера [мэр [Тулы | CITY] | PROFESSION] Иванов ушёл."
    )


def test_brackets_leave_out_what_crosses_and_keep_a_shared_span():
    labels = [("a b c", "X"), ("a b", "Y"), ("b c", "Z"), ("a b c", "W"), ("c d", "V")]
    corpus = corpus_of(document("a b c d", *labels), language="en", glossary=None)
    assert ask(corpus, "{structural}", "X") == "[[[a b | Y] c | X] | W] d"


def test_a_short_sentence_beats_a_frequent_mention_in_long_ones():
    long = [document(f"В Туле {'очень ' * 40}{word}.", ("Туле", "CITY")) for word in ("тихо", "шумно")]
    assert ask(corpus_of(*long, document("Омск спит.", ("Омск", "CITY"))), "{context}") == "Омск спит."


def test_a_long_sentence_is_cut_to_whole_words_around_the_mention():
    corpus = corpus_of(document(f"{'до ' * 99}Тула{' после' * 99}", ("Тула", "CITY")))
    assert ask(corpus, "{lexical}") == f"{'до ' * 32}Город{' после' * 16}"


def test_a_mention_over_a_border_brings_both_sentences():
    corpus = corpus_of(document("Тихо. Идёт Что? Где? Сегодня. Конец.", ("Что? Где?", "CITY")))
    assert ask(corpus, "{lexical}") == "Идёт Город"


def test_a_sentence_is_quoted_once():
    both = document("Омск и Тула спят.", ("Омск", "CITY"), ("Тула", "CITY"))
    corpus = corpus_of(both, document("Уфа не спит.", ("Уфа", "CITY")))
    assert ask(corpus, "{context}", sentences=3) == "Омск и Тула спят. Уфа не спит."


def test_only_asked_types_need_their_fields():
    corpus = corpus_of(document("Тула, Ока", ("Тула", "CITY"), ("Ока", "RIVER")))
    assert ask(corpus, "guideline").startswith("Найдите")
    with pytest.raises(LabError, match="no guideline of 'RIVER'"):
        ask(corpus, "guideline", "RIVER")


def test_drawn_wordings_go_evenly_round_the_templates():
    drawn = draw_wordings(MAYOR, ["PERSON", "CITY"])
    assert list(drawn) == ["CITY", "PERSON"]
    assert drawn["PERSON"] == [ask(MAYOR, template, "PERSON") for template in shipped_templates()] * 3


def test_drawn_wordings_skip_what_the_glossary_cannot_fill():
    drawn = draw_wordings(replace(MAYOR, glossary=None), ["CITY"])["CITY"]
    assert len(drawn) == 45
    assert {drawn.count(text) for text in ("City", "Тип 1", "City: Вчера мэр City Иванов ушёл.")} <= {5, 6}


def test_drawn_wordings_know_nothing_of_other_types():
    first = document("Мэр Тулы ушёл.", ("Тулы", "CITY"))
    second = document("Мэр Тулы пришёл.", ("Тулы", "CITY"))
    nested = document(first.text, ("Тулы", "CITY"), ("Мэр Тулы", "PROFESSION"))
    assert draw_wordings(corpus_of(nested, second), ["CITY"]) == draw_wordings(
        corpus_of(second, first), ["CITY"]
    )


def test_drawn_lists_vary_and_stay_short():
    cities = [f"Город номер {number} на очень далёкой северной реке" for number in range(30)]
    drawn = draw_wordings(corpus_of(*(document(city, (city, "CITY")) for city in cities)), ["CITY"])["CITY"]
    assert len({text for text in drawn if "Город номер" in text and " - это" in text}) == 6
    assert max(map(len, drawn)) <= 360


def test_long_wordings_add_to_the_usual_ones_and_never_use_the_controls_filler():
    usual, long = (draw_wordings(MAYOR, ["CITY"], long)["CITY"] for long in (False, True))
    assert long[:45] == usual
    assert max(map(len, usual)) < 160 < sorted(map(len, long))[-15] < max(map(len, long)) <= 360
    assert not any("так далее" in text for text in long)


def test_a_type_with_no_mention_gets_only_wordings_that_need_none():
    corpus = replace(MAYOR)
    vars(corpus)["types"] = ("CITY", "LAW")
    assert build_questions(corpus, QuestionSettings(template="keyword"))["LAW"] == "Закон"
    assert len(draw_wordings(corpus, ["LAW"], long=True)["LAW"]) == 75
    with pytest.raises(LabError, match="examples of 'LAW', and training has no mention"):
        build_questions(corpus, QuestionSettings())


def test_changing_drawn_wordings_leaves_the_cache_alone():
    draw_wordings(MAYOR, ["CITY"])["CITY"].clear()
    assert len(draw_wordings(MAYOR, ["CITY"])["CITY"]) == 45


@st.composite
def documents(draw):
    words = draw(st.lists(st.sampled_from(["Oak", "elm", "ash.", "{tag}", "fir\n"]), min_size=1, max_size=8))
    starts = [sum(len(word) + 1 for word in words[:at]) for at in range(len(words))]
    word = st.integers(0, len(words) - 1)
    labels = draw(st.lists(st.tuples(word, word, st.sampled_from("XYZ")), min_size=1, max_size=5))
    mentions = [Mention(starts[min(a, b)], starts[max(a, b)] + 3, tag) for a, b, tag in labels]
    return Document("", " ".join(words), tuple(mentions))


SELECTIONS = st.sampled_from(["frequency", "distinctiveness", "diversity", "random", "weighted"])


@given(st.lists(documents(), min_size=1, max_size=4), SELECTIONS)
def test_neither_file_order_nor_other_asked_types_change_a_question(train, selection):
    settings = QuestionSettings(template="{index} {examples} {structural}", selection=selection, sentences=2)
    together = build_questions(corpus_of(*train, language="en", glossary=None), settings)
    # Another language's code misses the caches, and gets the same tools and wordings.
    backwards = corpus_of(*reversed(train), language="xx", glossary=None)
    for tag, question in together.items():
        assert build_questions(backwards, settings, [tag]) == {tag: question}


@given(st.lists(documents(), min_size=1, max_size=4), SELECTIONS)
def test_structural_is_context_with_balanced_brackets(train, selection):
    corpus = corpus_of(*train, language="en", glossary=None)
    for tag in corpus.types:
        marked = ask(corpus, "{structural}", tag, selection=selection)
        assert f" | {tag}]" in marked
        assert marked.count("[") == marked.count("]")
        for mark in ("[", " | X]", " | Y]", " | Z]"):
            marked = marked.replace(mark, "")
        assert marked == ask(corpus, "{context}", tag, selection=selection)
