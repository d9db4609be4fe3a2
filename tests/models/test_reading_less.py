"""The screen and int8, which change what prediction costs and should change little else."""

import pytest
import torch

from lab.models.catalogue import load_saved_model
from lab.neural import parts
from lab.neural.device import predicts_in_int8
from lab.scoring import score
from tests.tiny import QUESTIONS, make_documents, parse, tiny_model

TRAIN, TEXTS = make_documents(30, seed=0), make_documents(20, seed=1)


@pytest.fixture(scope="module")
def reader(tiny_bert):
    training = {
        "epochs": 20,
        "batch_size": 8,
        "learning_rate": 3e-3,
        "head_learning_rate": 1e-2,
        "dropout": 0,
    }
    questions = QUESTIONS | {"RARE": "Вера"}
    reader = tiny_model("joint", tiny_bert, questions, screen=0.45, training=training)
    reader.fit([*TRAIN, parse("[RARE Ту] молчит.")])
    return reader


def with_settings(reader, **changes):
    other = reader.asking(reader.questions)
    other.settings = reader.settings.model_copy(update=changes)
    return other


def types_asked(reader, text):
    [document] = reader.predict([text], threshold=1e-30)
    return {mention.type for mention in document.mentions}


def test_the_screen_spares_questions_and_keeps_the_answers(reader, tmp_path):
    reader.save(tmp_path)
    unscreened = with_settings(reader, screen=0)
    assert score(TEXTS, unscreened.predict(TEXTS)).micro_f1 > 90
    assert types_asked(unscreened, "Говорит Олег.") == set(reader.types)
    for screened in reader, load_saved_model(tmp_path):
        assert screened.predict(TEXTS) == unscreened.predict(TEXTS)
        # One mention is too few to screen a type by.
        assert types_asked(screened, "Говорит Олег.") == {"PERSON", "RARE"}


def test_a_type_is_screened_in_any_wording_and_a_new_type_never(reader):
    asking = reader.asking({"CITY": "это Сочи", "TOWN": QUESTIONS["CITY"]})
    assert types_asked(asking, "Говорит Олег.") == {"TOWN"}


def test_the_screen_is_that_of_the_epoch_that_is_kept(tiny_bert):
    reader, scored = tiny_model("joint", tiny_bert, screen=0.45, training={"epochs": 2}), []

    def validate(epoch, *_):
        scored.append(reader._prototypes.state_dict())
        return -epoch

    assert reader.fit(TRAIN, validate) == 1
    torch.testing.assert_close(reader._prototypes.state_dict(), scored[0], atol=0, rtol=0)
    assert not all(map(torch.equal, scored[0].values(), scored[1].values()))


@pytest.mark.skipif(not predicts_in_int8("int8", torch.device("cpu")), reason="needs an x86 CPU")
def test_int8_finds_the_same_mentions_and_leaves_the_weights_alone(reader):
    def confidences(model):
        return [mention.confidence for document in model.predict(TEXTS) for mention in document.mentions]

    exact, quantised = confidences(reader), confidences(with_settings(reader, precision="int8"))
    assert quantised != exact and quantised == pytest.approx(exact, abs=0.02)
    assert confidences(reader) == exact


def test_documents_read_in_parts_get_their_own_mentions(reader, monkeypatch):
    whole = reader.predict(TEXTS)
    monkeypatch.setattr(parts, "_PART_CHARACTERS", 60)
    assert reader.predict(TEXTS) == whole
    cut = parts.in_parts(TEXTS)
    assert len(cut) > 3 and list(parts.map_ahead(len, cut)) == list(map(len, cut))
