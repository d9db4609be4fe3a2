"""What a span's resemblance to the training mentions adds to `joint`'s confidence."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import logit

from lab.config import override, validate
from lab.corpus.formats import native
from lab.models.catalogue import load_saved_model
from lab.models.kinds import stored_settings
from lab.neural.prototypes import mean_of_spans
from lab.neural.settings import TrainingSettings
from lab.runs import RunSettings
from lab.runs.plan import plan_run
from lab.scoring import rank_candidates, score
from tests.tiny import QUESTIONS, build_family, make_documents, parse, tiny_model

TRAIN, TEXTS = make_documents(30, seed=0), make_documents(20, seed=1)


@pytest.fixture(scope="module")
def reader(tiny_bert):
    """It has hardly learnt to read, so what it finds comes from the prototypes."""
    reader = tiny_model("joint", tiny_bert, QUESTIONS | {"RARE": "Вера"}, prototype_weight=4)
    reader.fit([*TRAIN, parse("[RARE Ту] молчит.")])
    return reader


def weighted(reader, weight):
    other = reader.asking(reader.questions)
    other.settings = reader.settings.model_copy(update={"prototype_weight": weight})
    return other


def logits(reader, text="Олег идёт из Сочи."):
    [document] = reader.predict([text], threshold=1e-30)
    return {(each.type, document.quote(each)): logit(each.confidence) for each in document.mentions}


def test_prototypes_rank_mentions_first(reader):
    def average_precision(model):
        candidates = model.candidates(TEXTS)
        return score(TEXTS, model.confident(candidates), ranking=rank_candidates(TEXTS, candidates)).macro_ap

    assert average_precision(reader) > average_precision(weighted(reader, 0)) + 20


def test_a_span_gains_the_mean_of_its_words_whatever_the_question(reader):
    def gains(questions):
        plain, helped = (logits(weighted(reader, weight).asking(questions)) for weight in (0, 4))
        return {span: helped[span] - plain[span] for span in plain}

    own = gains(reader.questions)
    assert own["CITY", "Сочи"] > 0 > own["CITY", "из"]
    assert own["CITY", "из Сочи"] == pytest.approx((own["CITY", "Сочи"] + own["CITY", "из"]) / 2, abs=1e-3)
    assert own["RARE", "Сочи"] == pytest.approx(0, abs=1e-3)  # one mention makes no prototype
    reworded = gains({"CITY": "это Олег", "TOWN": QUESTIONS["CITY"]})
    assert reworded["CITY", "Сочи"] == pytest.approx(own["CITY", "Сочи"], abs=1e-3)
    assert reworded["TOWN", "Сочи"] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("threshold", [1e-3, 0.01, 0.03])
def test_a_threshold_only_cuts_the_ranking(reader, threshold):
    kept = [
        [mention for mention in document.mentions if mention.confidence >= threshold]
        for document in reader.predict(TEXTS, 1e-30)
    ]
    assert any(kept)
    assert [list(document.mentions) for document in reader.predict(TEXTS, threshold)] == kept


def test_threads_may_share_a_reader(reader):
    alone = reader.predict(TEXTS, 0.01)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda _: reader.predict(TEXTS, 0.01), range(12))) == [alone] * 12


def test_ask_says_which_names_have_a_prototype(reader, tmp_path, cli):
    reader.save(tmp_path / "model")
    result = cli(
        "ask", tmp_path / "model", "-q", "CITY=Сочи", "-q", "other=Сочи", "-q", "RARE=Ту", "Олег из Сочи"
    )
    assert "adds to the confidence of CITY. To see" in result.err


def test_a_share_of_the_layers_never_freezes_an_encoder_whose_layers_are_one(tmp_path):
    reader = tiny_model("joint", build_family(tmp_path, "albert"), training={"frozen_layers": "half"})
    reader.build_network(seed=0)
    assert any(weight.requires_grad for weight in reader.encoder.parameters())


@pytest.mark.filterwarnings("error")
def test_a_stored_model_without_the_setting_has_no_prototypes(reader):
    stored = stored_settings(reader.settings.model_dump(mode="json", exclude={"prototype_weight"}))
    assert json.loads(stored.model_dump_json())["prototype_weight"] == 0


def test_prototypes_are_saved(reader, tmp_path):
    reader.save(tmp_path)
    assert logits(load_saved_model(tmp_path)) == logits(reader)


def test_a_model_that_names_a_retired_way_of_training_opens(reader, tmp_path):
    reader.save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text(encoding="utf-8"))
    manifest["settings"]["training"]["unlabelled_weight"] = 0.3
    (tmp_path / "model.json").write_text(json.dumps(manifest), encoding="utf-8")
    assert logits(load_saved_model(tmp_path)) == logits(reader)


def test_the_mean_of_any_span():
    random = np.random.default_rng(0)
    values, (first, last) = random.normal(size=50), np.sort(random.integers(50, size=(2, 200)), axis=0)
    expected = [values[start : end + 1].mean() for start, end in zip(first, last, strict=True)]
    assert mean_of_spans(values, first, last) == pytest.approx(expected)


def planned(corpus, encoder, changes):
    values = {
        "data": {"path": str(corpus), "language": "ru", "few_shot_types": ["CITY"]},
        "model": {"encoder": str(encoder), "trunk": True, "questions": {"template": "keyword"}},
    }
    return plan_run(validate(RunSettings, override(values, changes), ""))


@pytest.mark.parametrize(
    ("changes", "weight"),
    [
        ({}, 4),
        ({"model.prototype_weight": 0}, 0),
        ({"model.trunk": False}, 0),
        ({"model.training.epochs": 0}, 0),
        ({"data.shots": 0, "model.prototype_weight": 2}, 0),
        ({"data.shots": 2}, 0),
        ({"model.training.unlabelled_weight": 1.0}, 4),
    ],
)
def test_by_default_only_an_adaptation_has_prototypes(tiny_corpus, tiny_bert, changes, weight):
    plan = planned(tiny_corpus, tiny_bert, changes)
    assert plan.settings.model.prototype_weight == weight
    assert ("prototype_weight" in plan.identity["model"]) == bool(weight)
    assert not plan.trunk or plan.trunk.settings.model.prototype_weight == 0


def test_by_default_many_mentions_need_no_prototypes(tiny_corpus, tiny_bert, tmp_path):
    corpus = shutil.copytree(tiny_corpus, tmp_path / "corpus")
    native.write(
        [parse(f"[CITY Сочи], {number}.", str(number)) for number in range(51)] + TRAIN,
        corpus / "train.jsonl",
    )
    assert planned(corpus, tiny_bert, {}).settings.model.prototype_weight == 0


@pytest.mark.parametrize(
    ("changes", "dropout", "frozen"),
    [
        ({}, 0, "third"),
        ({"model.training": {"dropout": 0.1, "frozen_layers": 0}}, 0.1, 0),
        ({"model.training.train_embeddings": True}, 0, 0),
        ({"model.trunk": False}, 0.1, 0),
        ({"model.kind": "one_pass"}, 0.1, 0),
    ],
)
def test_by_default_joint_adapts_its_upper_layers_without_dropout(
    tiny_corpus, tiny_bert, changes, dropout, frozen
):
    plan = planned(tiny_corpus, tiny_bert, changes)
    training = plan.settings.model.training
    assert (training.dropout, training.frozen_layers) == (dropout, frozen)
    assert not plan.trunk or plan.trunk.settings.model.training == TrainingSettings()
