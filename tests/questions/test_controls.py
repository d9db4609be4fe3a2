import pytest

from lab.config import validate
from lab.errors import LabError
from lab.questions import QuestionSettings, build_questions, build_wordings


@pytest.fixture
def corpus(make_corpus):
    return make_corpus(
        [("CITY", "Тула"), ("CITY", "Омск"), ("DATE", "вчера"), ("LAW", "УК")], glossary="nerel"
    )


def test_empty_questions_may_be_alike(corpus):
    assert build_questions(corpus, QuestionSettings(control="empty")) == {"CITY": "", "DATE": "", "LAW": ""}


def test_swapping_goes_round_the_asked_types(corpus):
    settings = QuestionSettings(template="keyword", control="swapped", overrides={"LAW": "Акт"})
    assert build_questions(corpus, settings) == {"CITY": "Дата", "DATE": "Акт", "LAW": "Город"}
    assert build_questions(corpus, settings, ["LAW", "CITY"]) == {"CITY": "Акт", "LAW": "Город"}
    assert build_questions(corpus, settings, ["LAW", "LAW"]) == {"LAW": "Город"}


def test_swapping_needs_a_second_type(make_corpus):
    with pytest.raises(LabError, match="two types or more, and training has only LAW"):
        build_questions(make_corpus([("LAW", "УК")]), QuestionSettings(control="swapped"))


@pytest.mark.parametrize(("types", "message"), [(["city"], "Did you mean 'CITY'"), ([], "is empty")])
def test_asked_types_are_checked(corpus, types, message):
    with pytest.raises(LabError, match=message):
        build_questions(corpus, QuestionSettings(), types)


def test_a_types_own_settings_inherit_even_after_saving(corpus):
    per_type = {"CITY": {"n": 2}, "DATE": {"template": "keyword"}}
    settings = QuestionSettings(template="{name}: {examples}", n=1, label="tag", per_type=per_type)
    saved = QuestionSettings.model_validate_json(settings.model_dump_json())
    assert build_questions(corpus, saved) == {"CITY": "CITY: Омск, Тула", "DATE": "DATE", "LAW": "LAW: УК"}


def test_own_settings_of_an_unknown_type_are_refused(corpus):
    with pytest.raises(LabError, match=r"questions\.per_type: 'Law' is not a training type"):
        build_questions(corpus, QuestionSettings(per_type={"Law": {"n": 1}}))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"per_type": {"CITY": {"n": 0}}}, r"per_type\.CITY\.n: "),
        ({"per_type": {"CITY": {"templat": "index"}}}, "Did you mean 'template'"),
        ({"per_type": {"CITY": {"control": "empty"}}}, "unknown key 'control'"),
        ({"per_type": {"CITY": "Город"}}, "goes under overrides"),
        ({"template": []}, "is empty"),
        ({"template": ["keyword", "defnition"]}, "Did you mean 'definition'"),
        ({"template": ["keyword", {"n": 3}]}, "names no template"),
        ({"template": ["keyword", {"name": None}]}, "Put it in quotes"),
        ({"pad_to": -1}, "pad_to: needs a number of pieces"),
        ({"pad_to": {"template": "examples", "n": 0}}, r"pad_to\.n: "),
        ({"control": "swaped"}, "Did you mean 'swapped'"),
        ({"selection": "diverse"}, "Did you mean 'diversity'"),
    ],
)
def test_bad_settings_name_their_key(values, message):
    with pytest.raises(LabError, match=message):
        validate(QuestionSettings, values, "study.yaml")


def count_words(texts):
    return [len(text.split()) for text in texts]


def test_padding_reaches_a_length_and_cuts_nothing(corpus):
    settings = QuestionSettings(template="keyword", pad_to=5, overrides={"LAW": "а б в г д е"})
    assert build_questions(corpus, settings, count_pieces=count_words) == {
        "CITY": "Город и так далее и",
        "DATE": "Дата и так далее и",
        "LAW": "а б в г д е",
    }
    assert (settings.control_name, settings.unpadded().is_control) == ("padded", False)


def test_padding_matches_another_wording_type_by_type(corpus):
    longer = {"template": "examples", "n": 10}
    padded = build_questions(corpus, QuestionSettings(template="keyword", pad_to=longer), None, count_words)
    listed = build_questions(corpus, QuestionSettings(**longer))
    assert count_words(padded.values()) == count_words(listed.values()) == [8, 7, 7]


@pytest.mark.parametrize(
    ("slot", "city"), [("components", "нижний, омск"), ("examples", "Омск"), ("context", "Омск")]
)
def test_absent_terms_occur_in_no_dev_mention_of_the_type(make_corpus, slot, city):
    train = [("CITY", "Тула"), ("CITY", "Тула"), ("CITY", "Омск"), ("CITY", "Нижний Тагил"), ("LAW", "закон")]
    dev = [("CITY", "Туле"), ("CITY", "Тагила"), ("LAW", "законы Омска")]
    corpus = make_corpus(train, dev=dev, test=[("CITY", "Омске")])
    settings = QuestionSettings(template=f"{{{slot}}}", control="absent_terms")
    assert build_questions(corpus, settings) == {"CITY": city, "LAW": "и так далее"}
    assert settings.is_diagnostic


def test_absent_terms_need_a_list(corpus):
    with pytest.raises(LabError, match="'keyword' lists none"):
        build_questions(corpus, QuestionSettings(template="keyword", control="absent_terms"))


def test_a_set_gives_every_type_equally_many_wordings(corpus):
    template = ["keyword", {"template": "{examples}", "n": 1}]
    settings = QuestionSettings(
        template=template, per_type={"DATE": {"label": "tag"}}, overrides={"LAW": "Акт"}
    )
    saved = QuestionSettings.model_validate_json(settings.model_dump_json())
    assert saved == settings
    assert saved.template_name == "keyword + {examples}(n=1)"
    assert build_wordings(corpus, saved) == {
        "CITY": ["Город", "Омск"],
        "DATE": ["DATE", "вчера"],
        "LAW": ["Акт", "Акт"],
    }
    uneven = QuestionSettings(template=template, per_type={"LAW": {"template": [*template, "index"]}})
    with pytest.raises(LabError, match="DATE has 2 and LAW has 3"):
        build_wordings(corpus, uneven)
