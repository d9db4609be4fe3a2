import subprocess
import sys

import pytest

from lab.config import validate
from lab.errors import LabError
from lab.files import RESOURCES
from lab.questions import QuestionSettings, build_questions, register_slot
from lab.questions.templates import SLOTS, shipped_templates, slots_in


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"template": "componets"}, "Did you mean 'components'"),
        ({"template": "Найди всё"}, "needs a slot"),
        ({"template": ""}, "needs a slot"),
        ({"template": "{name}: {exmples}"}, "Did you mean 'examples'"),
        ({"template": "{name.__class__}"}, "unknown slot"),
        ({"template": "{name}: {examples"}, "unpaired brace"),
        ({"template": {"name": None}}, "Put it in quotes"),
        ({"n": 0}, "n: .* greater than or equal to 1"),
        ({"overrides": {"CITY": " "}}, "overrides.CITY"),
    ],
)
def test_bad_settings_are_refused_before_any_corpus_is_read(values, message):
    with pytest.raises(LabError, match=message):
        validate(QuestionSettings, values, "study.yaml")


@pytest.mark.parametrize("language", sorted(path.stem for path in (RESOURCES / "templates").iterdir()))
def test_a_name_has_the_same_slots_in_every_language(language):
    def slots(templates):
        return {name: set(slots_in(wording)) for name, wording in templates.items()}

    assert slots(shipped_templates(language)) == slots(shipped_templates())


def test_checking_settings_imports_nothing_heavy():
    code = "import sys, lab.cli.questions; print(sorted({'torch', 'pymorphy3'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.fixture
def own_slots(monkeypatch):
    for table in "_entries", "_modules":
        monkeypatch.setattr(SLOTS, table, dict(getattr(SLOTS, table)))


def test_a_registered_slot_serves_at_once_and_may_be_redefined(make_corpus, own_slots):
    corpus = make_corpus([("City", "Тула")])
    register_slot("shout")(lambda subject: subject.tag.upper() + "!")
    settings = validate(QuestionSettings, {"template": "{shout} {examples}"}, "run.yaml")
    assert build_questions(corpus, settings) == {"City": "CITY! Тула"}
    register_slot("shout")(lambda subject: f"{subject.name} {subject.mentions}")
    assert build_questions(corpus, settings) == {"City": "City {'Тула': 1} Тула"}


@pytest.mark.parametrize(
    ("fill", "message"),
    [
        (lambda subject: None, "must give text"),
        (lambda subject: subject.tg, "failed on 'X' with AttributeError"),
    ],
)
def test_a_faulty_slot_is_named(make_corpus, own_slots, fill, message):
    register_slot("own")(fill)
    with pytest.raises(LabError, match=rf"The slot \{{own\}} {message}"):
        build_questions(make_corpus([("X", "a")]), QuestionSettings(template="{own}"))


def test_stored_settings_open_without_their_plugin(make_corpus):
    settings = QuestionSettings.model_validate({"template": "{shout}"}, context={"stored": True})
    with pytest.raises(LabError, match=r"unknown slot \{shout\}.*--plugin"):
        build_questions(make_corpus([("X", "a")]), settings)
