"""What every kind of model must do."""

import copy
import json
import os
import shutil
import subprocess
import sys
from functools import cache

import pytest
import torch
from transformers import ElectraConfig, ElectraModel

from lab.corpus.formats import native
from lab.document import Document
from lab.errors import LabError
from lab.models import MODELS
from lab.models.baselines.members import Member
from lab.models.catalogue import load_saved_model
from lab.models.neural import NeuralModel
from lab.models.reader import Reader
from lab.testing.contract import CHECKS, NESTED, TRAIN, UNREACHABLE, confidences, found, train_tiny
from lab.testing.tiny import QUESTIONS, SHAPE, parse
from tests.tiny import tiny_model

# One that brings its own network, or takes no step, has tests of its own.
KINDS = [
    kind
    for kind, entry in MODELS.items()
    if entry.module.startswith("lab.") and kind not in ("gliner", "prototypes")
]
READERS = [kind for kind in KINDS if issubclass(MODELS[kind].model, Reader)]
NEURAL = [kind for kind in KINDS if issubclass(MODELS[kind].model, NeuralModel)]
LEARNERS = [kind for kind in KINDS if kind != "ensemble"]
readers_only = pytest.mark.parametrize("kind", READERS)
neural_only = pytest.mark.parametrize("kind", NEURAL)


@pytest.fixture(scope="module")
def train(tiny_bert, tiny_xlmr, tmp_path_factory):
    @cache
    def train(kind, encoder="bert"):
        if kind == "ensemble":
            model = tiny_model(
                kind, None, members={name: {"model": {"kind": name}} for name in ("crf", "tagger")}
            )
            model.members = {
                name: Member({}, tmp_path_factory.mktemp(name)) for name in model.settings.members
            }
            for name, member in model.members.items():
                train(name).save(member.model_folder)
            model.choices = {"CITY": "crf", "PERSON": "tagger", "PROFESSION": "crf"}
            return model
        small = {"pyramid": {"layers": 2, "lstm_width": 16}}.get(kind)
        return train_tiny(kind, tiny_bert if encoder == "bert" else tiny_xlmr, small)

    return train


@pytest.fixture(params=[*((kind,) for kind in KINDS), *((kind, "xlmr") for kind in READERS)], ids="-".join)
def trained(request, train):
    return train(*request.param)


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
def test_the_contract(trained, check):
    check(trained)


def test_only_a_flat_tagger_misses_nested_mentions_and_a_part_of_a_word_is_counted(trained):
    assert bool(trained.out_of_reach(NESTED)) == (trained.settings.kind == "tagger")
    counted = {} if trained.settings.kind == "ensemble" else {"not on word borders": 1}
    assert trained.out_of_reach([UNREACHABLE]) == counted
    assert found(trained, UNREACHABLE.text) == [("Казани", "CITY")]


def test_a_faulty_model_fails_the_contract(train):
    model = copy.copy(train("gazetteer"))
    find = model.find_mentions
    model.find_mentions = lambda documents, *rest: find(
        [Document("", d.text[:999]) for d in documents], *rest
    )
    with pytest.raises(AssertionError, match="cuts a long text"):
        for check in CHECKS:
            check(model)


def test_plain_strings_are_read_as_numbered_documents(train):
    model = train("gazetteer")
    assert [document.id for document in model.predict(["Олег", "Сочи"])] == ["1", "2"]
    assert model.predict("Олег") == model.predict(iter([Document("1", "Олег")]))
    with pytest.raises(LabError, match="not NoneType"):
        model.predict([None])


@readers_only
def test_a_reader_lets_every_span_through_at_the_lowest_threshold(kind, train):
    assert len(found(train(kind), "Олег идёт из Сочи, " * 30, threshold=1e-30)) > 1000


def test_a_moved_model_loads_offline_without_its_encoder(tiny_bert, tmp_path):
    model = tiny_model("joint", shutil.copytree(tiny_bert, tmp_path / "encoder"), threshold=1e-3)
    model.fit(TRAIN[:3])
    model.save(tmp_path / "saved")
    shutil.rmtree(tmp_path / "encoder")
    (tmp_path / "saved").rename(tmp_path / "moved")
    native.write(TRAIN[:3], tmp_path / "texts.jsonl")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    command = [sys.executable, "-m", "lab", "predict", tmp_path / "moved", tmp_path / "texts.jsonl"]
    (tmp_path / "out.jsonl").write_bytes(
        subprocess.run(command, env=offline, capture_output=True, check=True).stdout
    )
    predicted = list(native.read(tmp_path / "out.jsonl"))
    assert predicted == model.predict(TRAIN[:3])
    assert confidences(predicted)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    "device",
    ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)],
)
@neural_only
def test_every_weight_learns_from_the_first_step(kind, tiny_xlmr, precision, device):
    training = {"epochs": 1, "batch_size": 99, "train_embeddings": True, "weight_decay": 0}
    models = [
        tiny_model(kind, tiny_xlmr, device=device, precision=precision, training=training | rates)
        for rates in ({}, {"learning_rate": 1e-2, "head_learning_rate": 1e-2})
    ]
    for model in models:
        model.fit(
            [parse("«[CITY Тулы]», [PERSON Олег] [PROFESSION мэр из [CITY Сочи] из из из из из из из]")]
        )
    for part in "encoder", "head":
        slow, fast = (dict(getattr(model, part).named_parameters()) for model in models)
        assert [name for name in slow if torch.equal(slow[name], fast[name]) and "key.bias" not in name] == []
    answers = found(models[0], "Олег", threshold=1e-30)
    assert answers == [("Олег", name) for name in sorted(QUESTIONS)] or kind not in READERS


@readers_only
def test_an_encoder_with_narrow_embeddings_trains_in_bfloat16(kind, tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "electra", ignore=shutil.ignore_patterns("*.bin"))
    ElectraModel(ElectraConfig(vocab_size=400, embedding_size=16, **SHAPE)).save_pretrained(folder)
    model = tiny_model(kind, folder, precision="bfloat16")
    model.fit(TRAIN[:3])
    assert len(found(model, "Олег", threshold=1e-30)) == len(QUESTIONS)


@neural_only
def test_texts_with_no_mentions_give_a_finite_loss(kind, tiny_bert):
    losses = []
    tiny_model(kind, tiny_bert).fit(
        [parse("Сегодня идёт дождь.")], lambda epoch, loss, _: losses.append(loss) or 0
    )
    assert losses
    assert all(0 < loss < 100 for loss in losses)


@neural_only
def test_negatives_leave_out_texts_with_no_mentions(kind, tiny_bert):
    documents = [parse("[CITY Тулы]"), *[parse("Сегодня идёт дождь.")] * 30]
    every, few = (
        tiny_model(kind, tiny_bert, training=each).training_work(documents)[1]
        for each in ({}, {"negatives": 1})
    )
    assert 0 < few < every / 3


@pytest.mark.parametrize("kind", LEARNERS)
def test_unannotated_texts_are_not_trained_on(kind, tiny_bert):
    plain, mixed = tiny_model(kind, tiny_bert), tiny_model(kind, tiny_bert)
    plain_losses, mixed_losses = [], []
    plain.fit(TRAIN[:5], lambda epoch, loss, _: plain_losses.append(loss) or 0)
    mixed.fit(
        [*TRAIN[:5], Document("raw", "Говорит Олег.")], lambda epoch, loss, _: mixed_losses.append(loss) or 0
    )
    assert confidences(plain.predict(TRAIN[:2], 1e-4)) == confidences(mixed.predict(TRAIN[:2], 1e-4))
    assert plain_losses == mixed_losses != []


@readers_only
def test_the_seed_alone_decides_the_windows_the_gold_and_their_order(kind, tiny_bert, monkeypatch):
    def trace(question_pieces, seed):
        questions = {name: " ".join([word] * question_pieces) for name, word in QUESTIONS.items()}
        model, steps = tiny_model(kind, tiny_bert, questions, window_pieces=16), []
        loss = model.loss

        def spy(batch, readings, gold, *rest):
            if not steps:
                steps.append([weight.tolist() for weight in model.head.parameters()])
            steps.append(
                (batch.words[:, :2].tolist(), readings.frame.tolist(), [each.tolist() for each in gold])
            )
            return loss(batch, readings, gold, *rest)

        monkeypatch.setattr(model, "loss", spy)
        model.fit(TRAIN, seed=seed)
        return steps

    assert trace(5, seed=1) == trace(80, seed=1) != trace(5, seed=2)


@pytest.mark.parametrize(
    ("pieces", "settings"), [(81, {"max_question_pieces": 80}), (600, {"max_question_pieces": 999})]
)
@readers_only
def test_a_question_over_the_limit_is_refused_by_type(kind, tiny_bert, pieces, settings):
    with pytest.raises(LabError, match="question for CITY"):
        tiny_model(kind, tiny_bert, QUESTIONS | {"CITY": "мэр " * pieces}, **settings)


@readers_only
def test_an_answer_does_not_depend_on_the_other_questions(kind, train, tmp_path):
    trained = train(kind)
    trained.save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text(encoding="utf-8"))
    manifest["questions"] = {"OTHER": "дождь " * 9, "CITY": QUESTIONS["CITY"]}
    (tmp_path / "model.json").write_text(json.dumps(manifest))
    answers = [
        [
            mention.confidence
            for each in model.predict(TRAIN)
            for mention in each.mentions
            if mention.type == "CITY"
        ]
        for model in (trained, load_saved_model(tmp_path))
    ]
    assert answers[0] == pytest.approx(answers[1], abs=1e-4)


def test_a_model_saved_over_another_loads_with_its_own_tokenizer(tiny_bert, tiny_xlmr, tmp_path):
    for encoder in tiny_bert, tiny_xlmr:
        model = tiny_model("one_pass", encoder, threshold=1e-4)
        model.fit(TRAIN[:3])
        model.save(tmp_path)
        assert confidences(load_saved_model(tmp_path).predict(TRAIN[:3])) == confidences(
            model.predict(TRAIN[:3])
        )
