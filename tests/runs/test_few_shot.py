"""Trunks, episodes, controls, tuned thresholds and `lab ask`, on tiny models."""

import json
from unittest.mock import patch

import numpy as np
import pytest
import torch
import yaml

from lab.config import override, validate
from lab.corpus.formats import native
from lab.errors import LabError
from lab.models.reader import Reader
from lab.neural.readings import contrast_chances
from lab.runs import RunSettings, load_model, read_run_settings, train_run
from lab.runs.ask import ask, parse_questions
from lab.runs.estimate import estimate_seconds
from lab.runs.execution import untrained_model
from lab.runs.folder import RunFolder
from lab.runs.plan import plan_run
from lab.study.file import read_study
from tests.tiny import make_documents, parse, tiny_model

pytestmark = pytest.mark.filterwarnings("ignore:Texts that an earlier split")
RATES = {"batch_size": 8, "learning_rate": 3e-3, "head_learning_rate": 1e-2}


@pytest.fixture(scope="module", autouse=True)
def adapting_any_trunk():
    """On a random encoder, a joint trunk needs minutes to score above 0 under its ever-changing wordings."""
    with patch("lab.runs.api.check_needs"), patch("lab.runs.execution.check_needs"):
        yield


@pytest.fixture(scope="module", params=["joint", "one_pass"])
def values(request, tiny_corpus, tiny_bert):
    return {
        "data": {"path": str(tiny_corpus), "language": "ru", "few_shot_types": ["CITY"]},
        "model": {
            "kind": request.param,
            "encoder": str(tiny_bert),
            "precision": "float32",
            "trunk": {"training": RATES | {"epochs": 2}},
            "training": RATES | {"epochs": 20},
        },
    }


def settings(values, **changes):
    return validate(RunSettings, override(values, {k.replace("__", "."): v for k, v in changes.items()}), "")


@pytest.fixture(scope="module")
def adapted(values, tmp_path_factory):
    return train_run(settings(values), tmp_path_factory.mktemp("workspace") / "runs")


def test_an_adapted_run_learns_and_is_scored_on_the_few_shot_types_alone(adapted):
    record = adapted.record
    assert set(record.questions) == set(record.dev.types) == {"CITY"}
    assert record.dev.few_shot_macro_f1 == 100
    assert record.dev.general_macro_f1 is None
    assert [each.epoch for each in record.history] == [20]


def test_the_trunk_never_sees_a_few_shot_label_and_is_a_run_of_its_own(adapted, values):
    trunk = RunFolder(adapted.path.parent / adapted.record.trunk)
    assert set(trunk.record.train_mentions) == set(trunk.record.questions) == {"PERSON", "PROFESSION"}
    assert trunk.base_file.exists()
    assert plan_run(read_run_settings(trunk.settings_file)).id == trunk.path.name
    assert plan_run(read_run_settings(adapted.settings_file)).id == adapted.path.name


def test_trials_share_a_trunk_and_start_from_its_weights(adapted, values, monkeypatch):
    changes = {"model__questions__template": "keyword", "seed": 5, "data__shots": 2, "model__threshold": 0.3}
    still = {"epochs": 1, "learning_rate": 1e-12, "head_learning_rate": 1e-12}
    fit, fitted = Reader.fit, []
    monkeypatch.setattr(Reader, "fit", lambda model, *rest: fitted.append(model.types) or fit(model, *rest))
    other = train_run(settings(values, model__training=still, **changes), adapted.path.parent)
    assert fitted == [["CITY"]]
    assert other.record.trunk == adapted.record.trunk
    models = load_model(other.path), load_model(other.path.parent / other.record.trunk)
    for part in "encoder", "head":
        torch.testing.assert_close(*(getattr(model, part).state_dict() for model in models))


def test_another_trunk_is_another_run(values):
    assert len({plan_run(settings(values, model__trunk__seed=seed)).id for seed in (1, 2)}) == 2


def test_an_episodes_questions_come_from_its_seeds_support(values):
    plan = plan_run(settings(values, data__shots=1, model__questions={"template": "{examples}", "n": 9}))
    plans = [plan.with_seed(seed) for seed in range(8)]
    for each in plans:
        support = [text.quote(mention) for text in each.labelled("train") for mention in text.mentions]
        assert [each.questions["CITY"]] == support
    assert len({each.questions["CITY"] for each in plans}) > 1


def test_replaced_mentions_are_trained_on_but_never_asked_about(values):
    plain, more = (plan_run(settings(values, model__training__replaced_copies=n)) for n in (0, 1))
    assert plain.id == plan_run(settings(values)).id != more.id
    assert more.questions == plain.questions
    assert len(untrained_model(more).labelled_documents(more.task)) > len(plain.labelled("train"))


def test_an_empty_question_trains_and_predicts(adapted, values):
    run = train_run(settings(values, model__questions__control="empty"), adapted.path.parent)
    assert run.record.questions == {"CITY": ""}
    assert run.record.dev.micro_f1 > 50  # with one type, there is nothing to tell apart


def test_tuned_thresholds_are_saved_with_the_model(adapted, values):
    changes = {"model__tune_thresholds": "few_shot", "model__threshold": 1e-30}
    run = train_run(settings(values, **changes), adapted.path.parent)
    model, gold = load_model(run.path), list(native.read(run.gold_file("dev")))
    assert model.thresholds == run.record.thresholds
    assert model.thresholds["CITY"] > 0.01
    assert model.predict(gold) == gold != model.predict(gold, threshold=1e-30)


def test_an_adapted_run_has_an_estimate(values):
    assert estimate_seconds(plan_run(settings(values))) > 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data__few_shot_types": []}, "model.trunk needs few-shot types"),
        ({"data__few_shot_types": ["CITY", "PERSON", "PROFESSION"]}, "model.trunk needs frequent types"),
        ({"objective": "general_macro_f1"}, "general_macro_f1 needs frequent types"),
    ],
)
def test_a_missing_group_of_types_is_refused(values, changes, message):
    with pytest.raises(LabError, match=message):
        plan_run(settings(values, **changes))


def test_training_draws_wordings_and_prediction_asks_the_question(tiny_bert, monkeypatch):
    training = {"epochs": 9, "batch_size": 2}
    model = tiny_model("joint", tiny_bert, {"CITY": "мэр"}, training=training, redraw_questions=True)
    wordings = {"CITY": ["Олег Олег", "Вера Вера Вера", "дождь " * 400]}
    lengths = []
    model.use_wordings(wordings)
    batch = model._batch
    monkeypatch.setattr(model, "_batch", lambda *a: lengths.append(len(model.frames[0]) - 3) or batch(*a))
    model.fit(make_documents(4, 0))
    assert set(lengths) == {2, 3}
    model.predict(make_documents(1, 0))
    assert lengths[-1] == 1


@pytest.mark.parametrize("frames", [1, 3])
def test_adaptation_reads_every_answer_and_so_many_others(tiny_bert, frames):
    documents = [parse("Из [CITY Тулы]."), parse("Говорит [PERSON Олег]."), *[parse("Дождь из Тулы.")] * 50]
    documents += [parse("Сегодня дождь.")] * 50
    windows, gold, _ = tiny_model("joint", tiny_bert)._label(documents)
    chances = contrast_chances(windows, gold, 3, frames, ratio=2)
    assert chances[0, 0] == chances[1, min(1, frames - 1)] == 1
    assert chances.sum() == pytest.approx(2 + 4)
    assert chances[2, 0] > 2 * chances[-1, 0] > 0  # a window that resembles an answer
    assert np.all(chances <= 1)


def test_frozen_layers_stay_as_they_were(tiny_bert):
    models = [
        tiny_model("joint", tiny_bert, training={"epochs": 1, "frozen_layers": 1, "learning_rate": rate})
        for rate in (1e-3, 1e-2)
    ]
    for model in models:
        model.fit(make_documents(5, 0))
    slow, fast = (model.encoder.state_dict() for model in models)
    changed = [name for name in slow if not torch.equal(slow[name], fast[name])]
    assert changed
    assert all(".layer.1." in name for name in changed)


def test_an_answer_is_the_same_whatever_else_is_asked(adapted):
    model, texts = load_model(adapted.path), make_documents(10, 7)
    model.settings = model.settings.model_copy(update={"precision": "bfloat16"})

    def answers(**questions):
        answered = ask(model, questions, texts, threshold=1e-3)
        return [(m, m.confidence) for each in answered for m in each.mentions if m.type == "NEW"]

    other = "дождь " * 9
    assert answers(NEW="Сочи") == answers(A=other, NEW="Сочи") == answers(NEW="Сочи", A=other) != []
    assert answers(NEW="Сочи") != answers(NEW=other)
    assert model.types == ["CITY"]


def test_ask_answers_a_text_and_scores_a_split(adapted, cli, tiny_corpus):
    question = f"CITY={adapted.record.questions['CITY']}"
    answer = cli("ask", adapted.path, "-q", question, "Вчера губернатор приехал из Омска.", "--json")
    assert [(m["start"], m["end"], m["type"]) for m in json.loads(answer.out)["mentions"]] == [
        (28, 33, "CITY")
    ]
    assert "Омска" in cli("ask", adapted.path, "-q", question, "Вчера губернатор приехал из Омска.").out
    scores = json.loads(cli("ask", adapted.path, "-q", question, "--corpus", tiny_corpus, "--json").out)
    assert scores["types"] == adapted.record.dev.model_dump()["types"]
    assert "Did you mean 'CITY'" in cli("ask", adapted.path, "-q", "CITI=город", "--corpus", tiny_corpus).err
    assert "either a text" in cli("ask", adapted.path, "-q", question).err


def test_questions_are_named_by_a_type_or_by_themselves():
    asked = parse_questions(["CITY = город", "Где x = 1?", "Кто?", "A=b=c"])
    assert asked == {"CITY": "город", "Где x = 1?": "Где x = 1?", "Кто?": "Кто?", "A": "b=c"}
    for arguments in ["A=b", "A=c"], ["A="], [" "]:
        with pytest.raises(LabError):
            parse_questions(arguments)


def study_of(tmp_path, values, **keys):
    (tmp_path / "study.yaml").write_text(
        yaml.safe_dump({"name": "s", "base": values} | keys, sort_keys=False)
    )
    return read_study(tmp_path / "study.yaml")


@pytest.mark.parametrize(
    ("controls", "template"), [(True, "examples"), ({"model.questions.template": "keyword"}, "keyword")]
)
def test_controls_keep_all_but_the_wording_of_each_variant(tmp_path, values, controls, template):
    search = {"model.questions.template": ["examples", "keyword"], "data.shots": [1, 2]}
    variants = {"slow": {"set": {"model.training.epochs": 7}}}
    study = study_of(tmp_path, values, search=search, controls=controls, variants=variants)
    assert {"base", "slow", "empty", "swapped", "slow-empty", "slow-swapped"} <= set(study.variants)
    control = study.variants["slow-swapped"]
    assert (control.control_of, control.space) == ("slow", {"data.shots": [1, 2]})
    model = control.settings({"data.shots": 2}).model
    assert (model.questions.control, model.questions.template, model.training.epochs) == (
        "swapped",
        template,
        7,
    )


def test_runs_that_ask_different_types_need_an_objective_that_they_share(tmp_path, values):
    variants = {"full": {"set": {"model.trunk": False}}}
    with pytest.raises(LabError, match="ask different types"):
        study_of(tmp_path, values, variants=variants)
    assert len(study_of(tmp_path, values, variants=variants, objective="few_shot_macro_f1").variants) == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"training__rare_repeats": 2}, "^model.training.rare_repeats has no effect"),
        ({"trunk": False, "training": {"negatives": 2, "rare_repeats": 1}}, "rare_repeats has no effect"),
        ({"trunk__training": {"negatives": 2, "rare_repeats": 1}}, "^In the trunk.*rare_repeats has no"),
        ({"trunk__training__replaced_copies": 2}, "^In the trunk.*replaced_copies has no effect"),
        ({"types": "frequent", "tune_thresholds": "few_shot"}, "tune_thresholds: few_shot has no effect"),
        ({"training": {"frozen_layers": 1, "train_embeddings": True}}, "train_embeddings has no effect"),
        ({"kind": "joint", "trunk": False, "training__negatives": 2, "unanswerable": 1}, "unanswerable has"),
        ({"questions__overrides": {"PERSON": "Кто?"}}, "overrides.PERSON has no effect"),
        ({"questions__per_type": {"PERSON": {"n": 3}}}, "per_type.PERSON has no effect"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(values, changes, message):
    with pytest.raises(LabError, match=message):
        plan_run(settings(values, **{f"model__{path}": value for path, value in changes.items()}))


def test_sampling_settings_reach_the_trunk_and_tuning_can_be_off(values):
    changes = {"model__kind": "joint", "model__unanswerable": 1, "model__trunk__training__rare_repeats": 1}
    trunk = plan_run(settings(values, **changes)).trunk.settings.model
    assert (trunk.unanswerable, trunk.training.rare_repeats) == (1, 1)
    assert plan_run(settings(values, model__tune_thresholds=False)).id == plan_run(settings(values)).id


@pytest.mark.parametrize("part", ["model__training", "model__trunk__training"])
def test_freezing_more_layers_than_there_are_is_refused_before_any_training(values, part, tmp_path):
    with pytest.raises(LabError, match="frozen_layers is 3, but the encoder has 2 layers"):
        train_run(settings(values, **{f"{part}__frozen_layers": 3}), tmp_path)
    assert not list(tmp_path.glob("*/run.json"))


def test_the_head_learns_alone_when_every_layer_is_frozen(tiny_bert):
    model = tiny_model("joint", tiny_bert, training={"epochs": 1, "frozen_layers": 2})
    model.fit(make_documents(5, 0))
    assert not any(weight.requires_grad for weight in model.encoder.parameters())
    assert model.head.start.bias != -4


def test_a_trunks_small_part_may_lack_a_few_shot_type(values, tmp_path):
    for split in "train", "dev":
        texts = [*(f"{split} {at}: [PERSON Олег]." for at in range(30)), f"{split} из [CITY Тулы]."]
        native.write([parse(text, str(at)) for at, text in enumerate(texts)], tmp_path / f"{split}.jsonl")
    changes = {"data__path": str(tmp_path), "model__trunk": {"train_documents": 1, "dev_documents": 1}}
    plan = plan_run(settings(values, **changes))
    assert (list(plan.questions), plan.trunk.corpus.all_types) == (["CITY"], {"PERSON"})
    with pytest.raises(LabError, match="'CITI' is not in the corpus"):
        plan_run(settings(values, data__few_shot_types=["CITI"], **changes))


def test_ask_scores_a_few_shot_type_as_one_and_warns_of_labels_that_the_model_knows(
    adapted, values, cli, tiny_corpus, tmp_path
):
    run = train_run(settings(values, model__tune_thresholds="few_shot"), adapted.path.parent)
    asking = "ask", run.path, "-q", f"CITY={run.record.questions['CITY']}", "--json", "--corpus"
    answer = cli(*asking, tiny_corpus)
    scores = json.loads(answer.out)
    assert (scores["few_shot_macro_f1"], scores["general_macro_f1"]) == (100, None)
    assert f"tuned on dev: CITY {run.record.thresholds['CITY']}." in answer.err
    assert "no splits" not in answer.err
    native.write(make_documents(5, 0), tmp_path / "whole.jsonl")
    notes = cli(*asking, tmp_path / "whole.jsonl", "--threshold", 0.5).err
    assert "no splits" in notes
    assert "tuned" not in notes
