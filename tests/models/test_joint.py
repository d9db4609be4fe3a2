"""The fast joint reader computes what the plain one does."""

import numpy as np
import pytest
import torch

from benchmarks.baseline import Baseline
from lab.neural.readings import all_readings, repeat_rare
from lab.neural.training import Step
from tests.tiny import QUESTIONS, make_documents, parse, tiny_model

SENTENCES = [*make_documents(9, seed=3), parse("Из [CITY Незнакомска] едет [PERSON Пётр Ли].")]
PAIRS = [(sentence, *asked) for sentence in SENTENCES for asked in QUESTIONS.items()]


def counterparts(reader, of):
    """The reader's weights, or their gradients, under the baseline's names."""
    head = reader.head
    shared = {
        "encoder": reader.encoder.transformer,
        "start": head.start,
        "end": head.end,
        "match.2": head.match[1],
    }
    named = {f"{part}.{name}": of(each) for part in shared for name, each in shared[part].named_parameters()}
    named["match.0.weight"] = torch.cat([of(head.from_start.weight), of(head.from_end.weight)], 1)
    return named | {"match.0.bias": of(head.from_start.bias)}


@pytest.fixture(scope="module")
def twins(tiny_bert):
    training = {
        "epochs": 40,
        "batch_size": 8,
        "learning_rate": 3e-3,
        "head_learning_rate": 1e-2,
        "dropout": 0,
        "train_embeddings": True,
    }
    reader = tiny_model("joint", tiny_bert, unanswerable="all", training=training)
    reader.fit(SENTENCES)
    baseline = Baseline(str(tiny_bert)).eval()
    baseline.load_state_dict(counterparts(reader, lambda weight: weight.detach()))
    return reader, baseline


def loss_of(reader, readings):
    windows, gold, _ = reader._label(SENTENCES)
    return reader.loss(
        reader._batch(windows, readings), readings, [gold[at] for at in readings.window], Step(0, done=1)
    )


def test_the_same_loss_and_gradients_as_the_baseline(twins):
    reader, baseline = twins
    ours, plain = (
        loss_of(reader, all_readings(len(SENTENCES), len(QUESTIONS))) / len(PAIRS),
        baseline.loss(PAIRS),
    )
    (ours + plain).backward()
    torch.testing.assert_close(ours, plain)
    gradients = {name: weight.grad for name, weight in baseline.named_parameters()}
    torch.testing.assert_close(
        counterparts(reader, lambda weight: weight.grad), gradients, atol=1e-5, rtol=1e-3
    )


def test_the_same_predictions_as_the_baseline(twins):
    reader, baseline = twins
    ours = [(each.id, mention) for each in reader.predict(SENTENCES) for mention in each.mentions]
    assert sorted(ours) == sorted(baseline.predict(PAIRS)) != []


def test_sampling_keeps_every_answer_and_counts_each_question_once_on_average(tiny_bert):
    reader = tiny_model("joint", tiny_bert, unanswerable=1, training={"rare_repeats": 1})
    windows, gold, _ = reader._label(SENTENCES)
    random, epochs = np.random.default_rng(0), 2000
    weights, times = np.zeros((2, len(windows), len(QUESTIONS)))
    for _ in range(epochs):
        readings = reader._draw_epoch(windows, gold, random)
        weights[readings.window, readings.frame] += readings.weight / epochs
        times[readings.window, readings.frame] += 1
    assert weights == pytest.approx(1, abs=0.2)
    assert all((times[at, mentions[:, 2]] == epochs).all() for at, mentions in enumerate(gold))
    assert times.sum() < 0.9 * times.size * epochs


def test_only_windows_with_rare_types_are_repeated():
    has_type = np.zeros((1000, 3), dtype=bool)
    has_type[:500, 0] = has_type[500:512, 1] = has_type[999, 2] = True
    assert np.bincount(repeat_rare(has_type, most=4))[[0, 500, 600, 999]].tolist() == [1, 2, 1, 4]


def test_the_linear_matcher_learns_too(tiny_bert):
    training = {"epochs": 40, "batch_size": 4, "learning_rate": 3e-3, "head_learning_rate": 3e-2}
    reader, document = tiny_model("joint", tiny_bert, matcher="linear", training=training), SENTENCES[3]
    reader.fit([document] * 4)
    assert reader.predict([document]) == [document]
