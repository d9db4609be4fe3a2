"""The search for wordings: its logic on a scripted reader, and the command on a tiny trunk."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.corpus import Corpus
from lab.document import Mention, with_types
from lab.errors import LabError
from lab.language import get_language
from lab.questions import Subject, Wording
from lab.questions.drafts import Phrase, render
from lab.questions.material import gather_material, read_phrases
from lab.questions.sources import open_sources
from lab.questions.subject import ask
from lab.runs import train
from lab.runs.plan import plan_run
from lab.scoring import rank_candidates
from lab.study.file import read_study
from lab.study.tracking import database
from lab.study.wordings.climb import Climb
from lab.study.wordings.judge import Judge
from lab.study.wordings.outcome import SearchOutcome
from lab.study.wordings.packs import Pack, join_as_fit
from lab.study.wordings.record import TypeSearch
from lab.study.wordings.sentences import LabelledText
from lab.study.wordings.similar import SimilarWords
from lab.study.wordings.support import OWN, SEARCHED, TypeOutcome
from tests.study.helpers import write_study
from tests.tiny import CITIES, make_documents, parse

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RUSSIAN = get_language("ru")
POSITIVES = [parse(f"Губернатор вчера приехал из [CITY {city}].") for city in CITIES]
NEGATIVES = [parse(f"Говорит Олег {number}.") for number in range(8)]


class ScriptedReader:
    """Takes every capitalised word for a city, and is surer where `confidence(question, word)` says so."""

    def __init__(self, confidence, questions=None):
        self.confidence, self.questions = confidence, questions

    def asking(self, questions):
        return ScriptedReader(self.confidence, questions)

    def predict(self, documents, threshold):
        return [replace(document, mentions=tuple(self._find(document.text))) for document in documents]

    def _find(self, text):
        for key, question in self.questions.items():
            for word in re.finditer(r"[А-Я]\w+", text):
                yield Mention(*word.span(), key, confidence=self.confidence(question, word[0]))


def material_and_judge(confidence, phrases=()):
    corpus = Corpus({"train": (*POSITIVES, *NEGATIVES)}, "ru", glossary="nerel")
    subject = Subject("CITY", open_sources(corpus, None)[0], Wording())
    material = gather_material(subject, phrases, lambda words: ["столицы", "города", "Тулу"])
    return material, Judge(ScriptedReader(confidence), RUSSIAN, material, POSITIVES, NEGATIVES)


def climb(confidence, budget, search=None, rounds=None, phrases=()):
    search = search or TypeSearch(type="CITY")
    steps = Climb(search, *material_and_judge(confidence, phrases), "ru", lambda question: True).rounds(
        budget
    )
    for done, _ in enumerate(steps, 1):
        if done == rounds:
            break
    return search


def helped_by(phrase):
    return lambda question, word: 0.9 if phrase in question and word in CITIES else 0.1


def test_drafts_are_worded_as_the_templates_are():
    material, _ = material_and_judge(helped_by(""))
    sources = open_sources(Corpus({"train": tuple(POSITIVES)}, "ru", glossary="nerel"), None)[0]
    for name, draft in material.starts.items():
        template, _, n = name.removesuffix(")").partition("(n=")
        assert render(draft, "ru") == ask(Subject("CITY", sources, Wording(template=template, n=n or 1))).text
    assert len(material.starts) == 15
    assert {phrase.text for phrase in material.offered["similar"]} == {"столица"}


@pytest.mark.parametrize("phrase", ["столица", "населённое место", "Где это было?"])
def test_the_search_finds_the_phrase_that_helps_and_says_what_it_is_worth(phrase):
    search = climb(helped_by(phrase), 140, phrases=["населённое место", "Где это было?"])
    assert phrase in search.best.question and phrase not in search.start.question
    assert phrase in [added.text for added in search.added]
    assert [worth.text for worth in search.worth if worth.points > 1] == [phrase]
    assert len({candidate.question for candidate in search.candidates}) == len(search.candidates) == 140


def test_a_quoted_mention_earns_nothing():
    def only_what_is_quoted(question, word):
        return 0.9 if word[:3].lower() in question.lower() and word in CITIES else 0.1

    material, judge = material_and_judge(only_what_is_quoted, phrases=["вроде Казани"])
    name = (Phrase("name", "Город"),)
    quoting = [material.starts["examples(n=5)"], material.starts["components(n=5)"]]
    quoting.append((*name, Phrase("clause", "вроде Казани")))
    plain, *others = judge.scores([name, *quoting], judge.everything)
    assert others == [plain] * 3


def test_a_resumed_search_goes_as_an_unbroken_one():
    unbroken = climb(helped_by("столица"), 130)
    stopped = TypeSearch.model_validate_json(climb(helped_by("столица"), 130, rounds=2).model_dump_json())
    assert len(stopped.candidates) == 55
    assert climb(helped_by("столица"), 130, stopped).candidates == unbroken.candidates


@given(st.lists(st.sampled_from(make_documents(20, 0)), min_size=1, max_size=6))
def test_cutting_and_packing_keep_each_mention_on_its_text(documents):
    packs = [Pack(document.text, document.mentions) for document in documents]
    cuttings = [pack.around(mention.spans[0], RUSSIAN) for pack in packs for mention in pack.mentions]

    def quotes(packs):
        return [pack.text[mention.start : mention.end] for pack in packs for mention in pack.mentions]

    assert quotes(join_as_fit(packs)) == quotes(packs)
    assert set(quotes(join_as_fit(cuttings))) == set(quotes(packs))


def test_similar_words_are_the_nearest():
    places = {"город": [1, 0], "село": [0.9, 0.2], "врач": [0, 1], "мэр": [-0.2, 1]}
    similar = SimilarWords(
        ["Врач и мэр, 5: село"], RUSSIAN, lambda words: np.array([places[w] for w in words])
    )
    assert next(similar(["город"])) == "село"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.yaml", "CITY: [село, 'где  живут', село]"),
        ("p.csv", "Тип;Фраза\nCITY;село\nCITY;где живут\nCITY;\n"),
    ],
)
def test_phrases_come_as_lists_or_a_table(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert read_phrases(tmp_path / name) == {"CITY": ["село", "где живут"]}


@pytest.mark.parametrize(
    ("searched", "own", "verdict"),
    [
        (40, 10, "The gain holds"),
        (11, 10, "does not hold.*may be chance"),
        (10, 30, "does not hold.*no better"),
    ],
)
def test_the_verdict_is_plain(searched, own, verdict):
    gold = with_types([document for document in make_documents(100, 0) if "из" in document.text], {"CITY"})

    def finding(count):
        found = [*gold[:count], *(replace(document, mentions=()) for document in gold[count:])]
        return rank_candidates(gold, found).types["CITY"]

    held_out = {SEARCHED: finding(searched), "keyword": finding(1), OWN: finding(own)}
    outcome = TypeOutcome(1, TypeSearch(type="CITY"), [1] * len(gold), held_out)
    result = SearchOutcome({"CITY": [outcome]}, False, Path(), Path())
    assert re.search(verdict, result.verdict) and OWN in result.verdict
    assert result.gain.mean == pytest.approx(2.5 * (searched - own))


@pytest.fixture
def study_file(workspace, tiny_bert, monkeypatch):
    monkeypatch.chdir(workspace.root)
    rates = {"batch_size": 8, "learning_rate": 3e-3, "head_learning_rate": 1e-2}
    model = {
        "training": rates | {"epochs": 1},
        "threshold": 0.05,
        "trunk": {"training": rates | {"epochs": 8}},
    }
    data = {"glossary": "nerel", "few_shot_types": ["CITY"], "shots": 3}
    return write_study(workspace.root, encoder=tiny_bert, data=data, model=model, seeds=[1, 2])


def test_the_command_writes_a_study_in_which_each_seed_has_its_own_wording(
    study_file, workspace, cli, monkeypatch
):
    arguments = "questions", "search", study_file, "--candidates", 30, "--against", "definition"
    done = cli(*arguments, "--json")
    assert done.code == 0, done.err
    summary = json.loads(done.out)
    assert (summary["candidates"], summary["chosen_on"]) == (60, "support")

    study = read_study(summary["study"])
    for found in summary["types"]["CITY"]:
        plan = plan_run(study.variants["searched"].settings({}, found["seed"]))
        assert plan.questions == {"CITY": found["question"]}
    with pytest.raises(LabError, match="It covers the seeds 1, 2"):
        plan_run(study.variants["searched"].settings({}, 3))
    untrained = train(study.variants["searched-untrained"].settings({}, 2))
    assert untrained.record.dev.few_shot_macro_ap == pytest.approx(found["held_out_ap"]["searched"], abs=0.5)

    client = database.connect(workspace)
    logged = database.all_runs(client, client.get_experiment_by_name("trial wordings").experiment_id)
    assert [len(client.get_metric_history(run.info.run_id, "CITY.first_heat")) for run in logged] == [30, 30]

    # Again: no model is needed, and a study that the user has changed stays.
    shutil.rmtree(workspace.runs)
    monkeypatch.setattr("lab.study.wordings.search.train", None)
    edited = Path(summary["study"]).read_text(encoding="utf-8") + "score_test: true\n"
    Path(summary["study"]).write_text(edited, encoding="utf-8")
    again = cli(*arguments)
    assert summary["verdict"] in again.out and found["question"] in again.out
    assert "your own changes" in again.err and Path(summary["study"]).read_text(encoding="utf-8") == edited


def test_dev_chooses_only_when_asked_and_then_checks_on_its_other_half(study_file):
    plan = plan_run(read_study(study_file).variants["base"].settings({}, 1))
    plain, with_dev = LabelledText.of(plan, use_dev=False), LabelledText.of(plan, use_dev=True)
    assert len(plain.sample("CITY")[0]) == 3 and plain.held_out == plan.labelled("dev")
    moved = [document for document in plain.held_out if document not in with_dev.held_out]
    assert moved and with_dev.held_out
    assert len(with_dev.choosing) == len(plain.choosing) + len(moved)
    assert not {document.text for document in moved} & {document.text for document in with_dev.held_out}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "model.trunk=false"], "model.trunk: true"),
        (
            [
                "--set",
                "data.shots=0",
                "--set",
                "model.training.epochs=0",
                "--set",
                "model.questions.template=keyword",
            ],
            "--use-dev",
        ),
        (["--phrases", "phrases.yaml"], "no type 'CITIES'. Did you mean 'CITY'"),
        (["--against", "defnition"], "Did you mean 'definition'"),
    ],
)
def test_faults_stop_the_command_before_any_training(study_file, workspace, cli, arguments, message):
    (workspace.root / "phrases.yaml").write_text("CITIES: [town]")
    done = cli("questions", "search", study_file, *arguments)
    assert done.code == 1 and message in done.err
    assert not list(workspace.runs.glob("*/run.json"))
