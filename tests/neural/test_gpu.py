"""What only a GPU does: replayed steps, fused attention, and its own random state."""

import copy
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch

from lab.models import MODELS
from lab.models.catalogue import load_saved_model
from lab.models.neural import NeuralModel
from lab.neural.batching import Packed
from lab.neural.checkpoint import Checkpoint
from lab.neural.device import autocast
from lab.neural.dropout import set_dropout
from lab.neural.encoder import Encoder, replaying
from lab.neural.fast import replay
from lab.neural.tokenizer import get_tokenizer
from lab.scoring import score
from tests.tiny import build_family, make_documents, tiny_model

pytestmark = pytest.mark.cuda
TRAIN = make_documents(60, seed=0)


def packed(encoder, lengths, is_shared=False):
    texts = [np.random.default_rng(length).integers(5, 100, length) for length in lengths]
    return Packed.of(texts, [replace(get_tokenizer(str(encoder)).frame(), is_shared=is_shared)] * len(texts))


@pytest.mark.parametrize(("layers", "is_shared"), [(1, False), (2, False), (1, True)])
@pytest.mark.parametrize(("precision", "error"), [("float32", 1e-4), ("bfloat16", 5e-2), ("float16", 1e-2)])
def test_replayed_steps_are_those_of_the_cpu(tiny_xlmr, precision, error, layers, is_shared):
    on_cpu = Encoder(str(tiny_xlmr)).train()
    set_dropout(on_cpu, 0)
    on_gpu = copy.deepcopy(on_cpu).cuda()
    batches = [[3, 9], [100] * 40, [20, 4, 7], [70, 5], [99] * 39, [3, 9]]  # shapes come back in any order

    def step(encoder, batch, context):
        with context:
            states = encoder(batch, layers=layers)
        (states * torch.arange(states.numel()).sin().view_as(states).to(states.device)).sum().backward()
        gradient = torch.cat([each.grad.flatten() for each in encoder.parameters()])
        encoder.zero_grad()
        for weight in encoder.parameters():  # a recording must not hold on to the weights as they were
            weight.data.mul_(1.1)
        return states.detach().float().cpu(), gradient.cpu()

    with replaying(on_gpu):
        for batch in (packed(tiny_xlmr, lengths, is_shared) for lengths in batches):
            found = step(on_gpu, batch, autocast(precision, torch.device("cuda")))
            for ours, right in zip(found, step(on_cpu, batch, nullcontext()), strict=True):
                assert (ours - right).norm() < error * right.norm()


@pytest.mark.parametrize(
    ("family", "precision", "training"),
    [
        ("bert", "float16", {"micro_batches": 2, "train_embeddings": True}),
        ("modernbert", "auto", {}),
        ("deberta-v2", "float16", {}),
    ],
)
def test_other_encoders_and_precisions_learn(family, precision, training, tmp_path):
    training = training | {"epochs": 40, "learning_rate": 3e-3, "head_learning_rate": 5e-3, "dropout": 0}
    encoder = build_family(tmp_path, family)
    model = tiny_model("one_pass", encoder, device="cuda", precision=precision, training=training)
    model.fit(TRAIN)
    assert score(TRAIN, model.predict(TRAIN)).micro_f1 > 90


def test_each_replay_draws_its_own_dropout(tiny_bert):
    encoder, batch = Encoder(str(tiny_bert)).cuda().train(), packed(tiny_bert, [9, 12])
    with replaying(encoder):
        torch.manual_seed(1)
        recorded, replayed = encoder(batch), encoder(batch)
        torch.manual_seed(1)
        assert torch.equal(encoder(batch), recorded)
    assert not torch.allclose(recorded, replayed)


@pytest.mark.parametrize("kind", [kind for kind in MODELS if issubclass(MODELS[kind].model, NeuralModel)])
def test_a_model_learns_on_a_gpu_and_predicts_alike_on_a_cpu(kind, tiny_bert, tmp_path):
    if kind == "sodner":
        pytest.importorskip("natasha")
    training = {"epochs": 60, "learning_rate": 3e-3, "head_learning_rate": 5e-3, "dropout": 0}
    model = tiny_model(kind, tiny_bert, device="cuda", precision="auto", training=training)
    model.fit(TRAIN)
    model.save(tmp_path)
    predicted = model.predict(TRAIN)
    assert score(TRAIN, predicted).micro_f1 > 90
    assert score(predicted, load_saved_model(tmp_path, "cpu").predict(TRAIN)).micro_f1 > 99


def test_a_resumed_training_ends_where_an_unbroken_one_does(tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr("lab.neural.encoder._LEAST_STEPS_REPLAYED", 0)
    training = {"epochs": 10, "batch_size": 16}
    whole, resumed = (tiny_model("one_pass", tiny_bert, device="cuda", training=training) for _ in range(2))
    whole.fit(TRAIN, checkpoint=Checkpoint(tmp_path / "checkpoint"))
    checkpoint = Checkpoint(tmp_path / "checkpoint")
    assert checkpoint.notes["place"]["step"] == 32
    resumed.fit(TRAIN, checkpoint=checkpoint)
    # A GPU adds in no fixed order.
    torch.testing.assert_close(resumed.head.word[1].weight, whole.head.word[1].weight, atol=1e-5, rtol=0)


def test_a_screened_reader_with_learnt_questions_predicts_alike_on_a_cpu(tiny_bert, tmp_path):
    training = {"epochs": 30, "learning_rate": 3e-3, "head_learning_rate": 5e-3, "dropout": 0}
    settings = {"screen": 0.45, "learn_questions": True, "precision": "auto", "training": training}
    model = tiny_model("joint", tiny_bert, device="cuda", **settings)
    model.fit(TRAIN)
    model.save(tmp_path)
    predicted = model.predict(TRAIN)
    assert score(TRAIN, predicted).micro_f1 > 80
    assert score(predicted, load_saved_model(tmp_path, "cpu").predict(TRAIN)).micro_f1 > 98


# Last, because a capture that fails badly would spoil the GPU for the tests after it.
@pytest.mark.parametrize("recordings_that_fit", [2, 1, 0])
def test_micro_batches_add_up_whether_or_not_their_graphs_fit(tiny_xlmr, recordings_that_fit, monkeypatch):
    on_cpu = Encoder(str(tiny_xlmr)).train()
    set_dropout(on_cpu, 0)
    on_gpu, record, recorded = copy.deepcopy(on_cpu).cuda(), replay._Recording, []

    def record_or_fail(owner, inputs):
        if len(recorded) == recordings_that_fit:
            compute = owner.compute

            def too_large(*tensors):
                output = compute(*tensors)
                return output.new_empty(2**42) if torch.cuda.is_current_stream_capturing() else output

            owner.compute = too_large
        recorded.append(record(owner, inputs))
        return recorded[-1]

    def gradient(encoder):
        for lengths in [3, 9], [100] * 40, [3, 9]:
            encoder(packed(tiny_xlmr, lengths)).sin().sum().backward()
        return torch.cat([weight.grad.flatten() for weight in encoder.parameters()]).cpu()

    monkeypatch.setattr(replay, "_Recording", record_or_fail)
    with replaying(on_gpu):
        found, right = gradient(on_gpu), gradient(on_cpu)
    assert len(recorded) == recordings_that_fit
    assert (found - right).norm() < 1e-4 * right.norm()
