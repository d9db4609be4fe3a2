import itertools

import pytest

from lab.corpus import read_corpus
from lab.errors import LabError
from lab.questions import QuestionSettings, Term, build_questions, explain_questions
from lab.questions.templates import shipped_templates
from lab.questions.terms import count_components

CITIES = [("CITY", text) for text in ["Туле", "Тулы", "Тула", "Омск", "Омск", "Казань"]]
CITY_IS = "Город - это название города, посёлка или села, а также образованное от него прилагательное."


def ask(corpus, template, **settings):
    return build_questions(corpus, QuestionSettings(template=template, **settings))


@pytest.mark.parametrize(
    ("template", "question"),
    [
        ("keyword", "Город"),
        ("definition", CITY_IS),
        ("examples", "Город - это сущности, такие как Омск, Казань."),
        ("components", "Город - это сущности, такие как тула, омск."),
        ("definition_examples", f"{CITY_IS} Например: Омск, Казань."),
        ("definition_components", f"{CITY_IS} Например: тула, омск."),
        ("Найди {tag} ({name}): {components}?", "Найди CITY (Город): тула, омск?"),
    ],
)
def test_wordings(make_corpus, template, question):
    assert ask(make_corpus(CITIES, glossary="nerel"), template) == {"CITY": question}


def test_defaults_need_no_glossary_and_english_serves_other_languages(make_corpus):
    corpus = make_corpus([("WORK_OF_ART", "Hamlet"), ("DNA", "gen")], language="da")
    assert list(build_questions(corpus, QuestionSettings()).items()) == [
        ("DNA", "DNA is an entity such as gen."),
        ("WORK_OF_ART", "Work of art is an entity such as hamlet."),
    ]


def test_definitions_need_a_glossary(make_corpus):
    with pytest.raises(LabError, match="no glossary"):
        ask(make_corpus(CITIES), "definition_examples")


def test_only_the_training_split_counts(make_corpus):
    corpus = make_corpus(CITIES, dev=[("CITY", "Сочи")] * 9, test=[("CITY", "Сочи")] * 9)
    assert ask(corpus, "{components}", n=10) == {"CITY": "тула, омск, казань"}


def test_a_corpus_without_splits_is_used_whole(write_corpus):
    corpus = read_corpus(write_corpus(cities=CITIES) / "cities.jsonl", "ru")
    assert ask(corpus, "{components}") == {"CITY": "тула, омск"}


def test_a_corpus_with_only_held_out_splits_is_refused(write_corpus):
    corpus = read_corpus(write_corpus(dev=CITIES, test=CITIES), "ru")
    with pytest.raises(LabError, match="train"):
        ask(corpus, "examples")


def test_ties_do_not_depend_on_the_order_of_documents(make_corpus):
    for cities in itertools.permutations(["Тула", "Омск", "Казань"]):
        corpus = make_corpus([("CITY", city) for city in cities])
        assert ask(corpus, "{examples}; {components}") == {"CITY": "Казань, Омск; казань, омск"}


def test_terms_carry_their_forms_and_ties(make_corpus):
    corpus = make_corpus([*CITIES, ("CITY", "Казани"), ("CITY", "Сочи")])
    assert explain_questions(corpus, QuestionSettings())["CITY"].terms == (
        Term("тула", 3, (("Тула", 1), ("Туле", 1), ("Тулы", 1)), tied=False, left_out=()),
        Term("казань", 2, (("Казани", 1), ("Казань", 1)), tied=True, left_out=("омск",)),
    )


def test_components_skip_stop_words_and_punctuation(make_corpus):
    corpus = make_corpus([("DATE", "В мае, в июне"), ("DATE", "в мае")])
    assert ask(corpus, "{components}", n=9) == {"DATE": "май, июнь"}


def test_a_type_of_only_stop_words_lists_its_examples(make_corpus):
    assert ask(make_corpus([("PRONOUN", "он"), ("SIGN", "%")]), "{components}") == {
        "PRONOUN": "он",
        "SIGN": "%",
    }


def test_mentions_stay_text_on_one_line(make_corpus):
    corpus = make_corpus([("CODE", "{tag}\n \\1\xa0{0.real}")])
    assert ask(corpus, "{examples} / {tag}") == {"CODE": "{tag} \\1 {0.real} / CODE"}


def test_an_override_replaces_one_question(make_corpus):
    corpus = make_corpus([*CITIES, ("WORK_OF_ART", "Малибу")])
    assert ask(corpus, "{components}", overrides={"WORK_OF_ART": "Фильмы и {книги}"}) == {
        "CITY": "тула, омск",
        "WORK_OF_ART": "Фильмы и {книги}",
    }


def test_an_override_of_an_unknown_type_suggests_the_nearest(make_corpus):
    with pytest.raises(LabError, match=r"'City' is not a training type\. Did you mean 'CITY'"):
        ask(make_corpus(CITIES), "keyword", overrides={"City": "Город"})


def test_types_with_the_same_question_are_named(make_corpus):
    corpus = make_corpus([("CITY", "Тула"), ("TEAM", "Тула"), ("RIVER", "Ока")])
    with pytest.raises(LabError, match=r"^CITY and TEAM get the same question"):
        ask(corpus, "{examples}")


def test_equal_training_sets_are_counted_once(make_corpus):
    count_components.cache_clear()
    for n in (1, 2, 3):
        ask(make_corpus(CITIES), "components", n=n)
    assert count_components.cache_info().misses == 1
    assert ask(make_corpus(CITIES, language="en"), "{components}", n=1) == {"CITY": "омск"}


def test_runne(shared):
    corpus = read_corpus(shared / "data" / "runne", "ru")
    part = corpus.with_split("train", corpus.split("train")[:40])
    for template in shipped_templates():
        assert ask(part, template).keys() == set(part.types)
    components = ask(corpus, "{components}")
    assert len(components) == 29
    assert components["CITY"] == "москва, московский"  # as in the MRC paper's Table 3
    assert components["COUNTRY"] == "россия, сша"
    assert components["DISEASE"] == "рак, ушибить"


def test_a_corpus_of_unknown_language_is_refused(write_corpus):
    with pytest.raises(LabError, match="language"):
        ask(read_corpus(write_corpus(train=CITIES)), "components")


def test_noise_inside_words_changes_no_question(make_corpus):
    noisy = make_corpus([("CITY", "Ту\u0301лы"), ("CITY", "Ту\xadлы"), ("CITY", "Ом\u200bск")])
    settings = QuestionSettings(template="{examples}; {components}")
    assert build_questions(noisy, settings) == {"CITY": "Тулы, Омск; тула, омск"}


def test_a_single_letter_is_no_component(make_corpus):
    corpus = make_corpus([("X", "T cells"), ("X", "T - 2 lines"), ("X", "B cells")], language="en")
    assert build_questions(corpus, QuestionSettings(template="{components}", n=5)) == {"X": "cell, line"}


def test_chinese_components_are_words(make_corpus):
    pytest.importorskip("rjieba")
    corpus = make_corpus([("ORG", "青岚出版社"), ("ORG", "人民的出版社")], language="zh")
    assert build_questions(corpus, QuestionSettings(template="{components}", n=1)) == {"ORG": "出版社"}
