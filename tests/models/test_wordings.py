"""Sets of wordings, learnt questions and the text's position."""

import pytest
import torch

from lab.errors import LabError
from lab.models.catalogue import load_saved_model
from tests.tiny import QUESTIONS, build_family, make_documents, tiny_model

TRAIN = make_documents(5, seed=0)
SETS = {name: [question, f"это {question} из Тулы"] for name, question in QUESTIONS.items()}


def logits(reader):
    """Of every span of a short text."""
    [document] = reader.predict(["мэр Тулы"], threshold=1e-30)
    return torch.tensor([mention.confidence for mention in document.mentions], dtype=torch.float64).logit()


@pytest.mark.parametrize("kind", ["joint", "one_pass"])
def test_a_set_of_wordings_predicts_with_their_mean_logit_and_is_saved(kind, tiny_bert, tmp_path):
    reader = tiny_model(kind, tiny_bert, training={"epochs": 3, "learning_rate": 1e-2})
    reader.use_wordings(SETS)
    reader.fit(TRAIN)
    reader.save(tmp_path)

    first, second = (
        logits(reader.asking({f"{name}!": wordings[number] for name, wordings in SETS.items()}))
        for number in (0, 1)
    )
    assert (first - second).abs().max() > 1e-3
    for model in reader, load_saved_model(tmp_path), reader.asking(QUESTIONS):
        torch.testing.assert_close(logits(model), (first + second) / 2, atol=2e-5, rtol=0)
    assert reader.facts["question_pieces"]["CITY"] == 2.5


@pytest.mark.parametrize("one_way", [False, True])
def test_learnt_questions_start_from_their_wording_and_serve_it_alone(tiny_bert, tmp_path, one_way):
    def trained(epochs, **settings):
        training = {"epochs": epochs, "frozen_layers": 2, "head_learning_rate": 1e-2}
        reader = tiny_model("joint", tiny_bert, training=training, one_way_attention=one_way, **settings)
        reader.fit(TRAIN)
        return reader

    assert torch.equal(logits(trained(0, learn_questions=True)), logits(trained(0)))
    reader = trained(3, learn_questions=True)
    reader.save(tmp_path)
    learnt = logits(reader).view(-1, 3)  # [spans, types]
    assert torch.equal(logits(load_saved_model(tmp_path)).view(-1, 3), learnt)
    mixed = logits(reader.asking({"OTHER": QUESTIONS["CITY"], "PERSON": QUESTIONS["PERSON"]})).view(-1, 2)
    assert (mixed[:, 0] - learnt[:, 0]).abs().max() > 1e-4
    torch.testing.assert_close(mixed[:, 1], learnt[:, 1], atol=2e-5, rtol=0)


def test_with_one_way_attention_a_text_is_read_alike_in_any_company(tiny_bert, tmp_path):
    reader = tiny_model("joint", tiny_bert, one_way_attention=True, text_position=12, training={"epochs": 1})
    reader.fit(TRAIN)
    reader.save(tmp_path)

    def confidences(document):
        return {(found.start, found.end, found.type): found.confidence for found in document.mentions}

    for together, document in zip(load_saved_model(tmp_path).predict(TRAIN, 1e-30), TRAIN, strict=True):
        [alone] = reader.predict([document], 1e-30)
        assert alone.mentions and confidences(alone) == pytest.approx(confidences(together), rel=1e-4)


def test_one_way_attention_names_the_encoders_that_allow_it(tmp_path):
    encoder = build_family(tmp_path, "albert")
    with pytest.raises(LabError, match=r"xlm-roberta, and this is albert\. Turn it off"):
        tiny_model("joint", encoder, one_way_attention=True).check(None)


def test_a_text_position_past_the_encoders_last_is_refused(tiny_bert):
    assert tiny_model("joint", tiny_bert, text_position=383).frames[0].text_position == 383
    with pytest.raises(LabError, match=r"Lower model\.text_position"):
        tiny_model("joint", tiny_bert, text_position=384)


def test_a_words_vector_is_the_mean_of_its_pieces(tiny_bert):
    reader = tiny_model("joint", tiny_bert, training={"epochs": 0})
    reader.fit([])
    mayor, city, both, nothing = reader.word_vectors(["мэр", "Тулы", "мэр Тулы", ""])
    assert both == pytest.approx((mayor + city) / 2)
    assert mayor.any() and not nothing.any()
