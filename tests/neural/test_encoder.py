from contextlib import nullcontext
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from torch import nn
from transformers import AutoConfig, AutoModel

from lab.errors import LabError
from lab.neural import pretrained
from lab.neural.batching import Packed
from lab.neural.dropout import dropout, set_dropout
from lab.neural.encoder import Encoder, learning_only
from lab.neural.fast.packing import FAMILIES, Shape
from lab.neural.optimiser import build_optimiser
from lab.neural.settings import TrainingSettings
from lab.neural.tokenizer import Frame, Tokenizer
from tests.tiny import SHAPE, build_family

PLAIN_FAMILIES = "albert", "deberta-v2", "eurobert", "modernbert", "mpnet"
FRAME = Frame(np.array([2, 7, 3]), np.array([3]), text_segment=0)
TEXTS = [np.random.default_rng(length).integers(5, 50, length) for length in (3, 17, 1, 8)]
PACKED = Packed.of(TEXTS, [FRAME] * len(TEXTS))


@pytest.fixture(scope="module")
def encoder_of(tmp_path_factory):
    return cache(lambda family: str(build_family(tmp_path_factory.mktemp(family), family)))


@pytest.mark.parametrize("family", [*FAMILIES, *PLAIN_FAMILIES])
def test_states_and_attention_equal_the_librarys_own_for_each_sequence(family, encoder_of):
    reference = AutoModel.from_pretrained(encoder_of(family), attn_implementation="eager").eval()
    encoder, segment = Encoder(encoder_of(family)).eval(), int(family in FAMILIES)
    packed = Packed.of(TEXTS, [replace(FRAME, text_segment=segment)] * len(TEXTS))
    assert encoder.is_packed == (family in FAMILIES)

    found = zip(encoder(packed).split(packed.lengths.tolist()), encoder.attention(packed), strict=True)

    for text, (states, attention) in zip(TEXTS, found, strict=True):
        ids = torch.tensor([[2, 7, 3, *text, 3]])
        segments = {"token_type_ids": (torch.arange(ids.shape[1]) >= 3).long()[None]} if segment else {}
        expected = reference(input_ids=ids, output_attentions=True, **segments)
        torch.testing.assert_close(states, expected.last_hidden_state[0], atol=1e-5, rtol=1e-4)
        torch.testing.assert_close(attention, torch.cat(expected.attentions), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(3))
def test_a_shared_question_reads_and_learns_as_in_the_library_under_a_one_way_mask(family, seed, encoder_of):
    random = np.random.default_rng(seed)
    reference = AutoModel.from_pretrained(encoder_of(family), attn_implementation="eager").eval()
    encoder = Encoder(encoder_of(family)).eval()
    questions = [Frame(random.integers(5, 50, size), FRAME.after, 0, is_shared=True) for size in (2, 9, 40)]
    texts = [random.integers(5, 50, size) for size in random.integers(1, 15, 6)]
    frames = [questions[asked] for asked in random.permutation([0, 1, 1, 2, 2, 2])]
    packed = Packed.of(texts, frames)
    assert len(packed.pieces) == 2 + 9 + 40 + sum(len(text) + 1 for text in texts)

    states = encoder(packed)
    as_replayed = encoder._packed_states(*encoder._lay_out(packed, Shape.one_of_few(packed)), layers=1)
    torch.testing.assert_close(as_replayed[: len(states)], states)
    found = zip(packed.pieces_of_texts(), encoder.attention(packed), strict=True)
    for text, frame, (places, attention) in zip(texts, frames, found, strict=True):
        ids = torch.tensor([[*frame.before, *text, 3]])
        mask = torch.zeros(1, 1, ids.shape[1], ids.shape[1])
        mask[..., : len(frame.before), len(frame.before) :] = -torch.inf
        expected = reference(input_ids=ids, attention_mask=mask, output_attentions=True)
        torch.testing.assert_close(states[places], expected.last_hidden_state[0], atol=1e-5, rtol=1e-4)
        torch.testing.assert_close(attention, torch.cat(expected.attentions), atol=1e-5, rtol=1e-4)
        expected.last_hidden_state.sin().sum().backward()
    states[np.concatenate(packed.pieces_of_texts())].sin().sum().backward()
    gradients = [model.get_input_embeddings().weight.grad for model in (encoder.transformer, reference)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_a_shared_question_is_split_into_rows_only_for_many_texts():
    questions = [Frame(np.full(190, 9), FRAME.after, 0, is_shared=True) for _ in range(50)]
    texts = [np.array([7])] * 50
    assert Shape.close_to(Packed.of(texts, questions)).rows == 50 + 50
    assert Shape.close_to(Packed.of(texts, questions[:1] * 50))[1:] == (24 + 50, 8, 192)


@pytest.mark.parametrize("family", ["bert", "camembert", "roberta", "xlm-roberta", "electra", "modernbert"])
def test_a_saved_encoder_reads_learns_and_saves_as_the_one_it_came_from(family, encoder_of, tmp_path):
    original = Encoder(encoder_of(family))
    original.save(tmp_path / "once")
    Encoder(str(tmp_path / "once"), saved=True).save(tmp_path / "twice")

    def step(encoder):
        torch.manual_seed(0)
        set_dropout(encoder, 0.1)
        states = encoder.train()(PACKED, layers=2)
        states.sin().sum().backward()
        return states, {name: weight.grad for name, weight in encoder.named_parameters()}

    expected = step(original)
    for saved in True, False:
        found = step(Encoder(str(tmp_path / "twice"), saved))
        torch.testing.assert_close(found, expected, atol=0, rtol=0)


@pytest.mark.parametrize("family", [*FAMILIES, "modernbert"])
def test_a_lower_layers_states_are_the_librarys(family, encoder_of, tmp_path):
    reference = AutoModel.from_pretrained(encoder_of(family)).eval()
    expected = reference(torch.tensor([[2, 7, 3, *TEXTS[0], 3]]), output_hidden_states=True).hidden_states
    Encoder(encoder_of(family)).save(tmp_path)
    for encoder in Encoder(encoder_of(family)), Encoder(str(tmp_path), saved=True):
        for layer in 1, 2:
            found = encoder.states_after(PACKED, layer)[: PACKED.lengths[0]]
            torch.testing.assert_close(found, expected[layer][0], atol=1e-5, rtol=1e-4)


def test_training_goes_on_eagerly_when_a_graph_does_not_fit(encoder_of, monkeypatch):
    encoder = Encoder(encoder_of("bert")).train()
    set_dropout(encoder, 0)
    expected, encoder._replays = encoder(PACKED), {}
    monkeypatch.setattr(encoder, "_replay", lambda *_: torch.ones(2) + torch.ones(3))
    with pytest.raises(RuntimeError, match="must match"):
        encoder(PACKED)
    monkeypatch.setattr(encoder, "_replay", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    assert torch.equal(encoder(PACKED), expected) and encoder._replays is None


def test_the_weights_that_were_checked_go_to_one_training(tmp_path, monkeypatch):
    name, read, reads = str(build_family(tmp_path, "bert")), pretrained._read_network, []
    monkeypatch.setattr(pretrained, "_read_network", lambda *a, **k: reads.append(a) or read(*a, **k))
    pretrained.check_weights(name)
    first = Encoder(name)
    assert len(reads) == 1
    second = Encoder(name)
    assert second.transformer is not first.transformer and torch.equal(second(PACKED), first(PACKED))


def test_an_encoder_with_the_old_names_of_norms_opens_once_saved(tiny_bert, tmp_path):
    (tmp_path / "config.json").write_bytes((tiny_bert / "config.json").read_bytes())
    weights = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): weight
        for name, weight in torch.load(tiny_bert / "pytorch_model.bin").items()
    }
    torch.save(weights, tmp_path / "pytorch_model.bin")
    original = Encoder(str(tmp_path))
    original.save(tmp_path / "saved")
    assert torch.equal(Encoder(str(tmp_path / "saved"), saved=True)(PACKED), original(PACKED))


@pytest.mark.parametrize("family", ["bert", "modernbert"])
def test_what_is_added_to_a_piece_is_added_to_its_embedding(family, encoder_of):
    encoder, other = Encoder(encoder_of(family)).eval(), replace(PACKED, pieces=PACKED.pieces + 9)
    table = encoder.transformer.get_input_embeddings().weight
    moved = encoder(PACKED, added=table[other.pieces] - table[PACKED.pieces])
    torch.testing.assert_close(moved, encoder(other), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", ["distilbert", "deberta-v2", "eurobert", "modernbert", "mpnet"])
def test_frozen_layers_end_the_backward_pass_and_the_rest_learn_at_the_top_rate(family, encoder_of):
    encoder = Encoder(encoder_of(family))
    encoder.freeze(word_embeddings=True, layers=1)
    learning = {name: weight for name, weight in encoder.named_parameters() if weight.requires_grad}
    final_norm = {"eurobert": ["transformer.norm.weight"], "modernbert": ["transformer.final_norm.weight"]}
    top = [name for name, _ in encoder.named_parameters() if ".1." in name]
    assert list(learning) == top + final_norm.get(family, [])

    encoder.requires_grad_(True)
    groups = build_optimiser(encoder, nn.Linear(1, 1), TrainingSettings(learning_rate=0.4, layer_decay=0.5))
    rates = {weight: group["peak"] for group in groups.param_groups for weight in group["params"]}
    assert {rates[weight] for weight in learning.values()} == {0.4}
    assert rates[encoder.transformer.get_input_embeddings().weight] == 0.1


def test_learning_only_the_rows_in_use_ends_with_the_same_table(encoder_of):
    def trained(context):
        encoder = Encoder(encoder_of("xlm-roberta")).eval()
        with context(encoder):
            size = sum(weight.numel() for weight in encoder.parameters() if weight.requires_grad)
            optimiser = torch.optim.AdamW(encoder.parameters(), 0.01, eps=1e-4, weight_decay=1)
            for _ in range(3):
                encoder(PACKED).sin().sum().backward()
                optimiser.step()
                optimiser.zero_grad()
        return size, encoder.state_dict()

    dense_size, expected = trained(nullcontext)
    size, found = trained(lambda encoder: learning_only(encoder, PACKED.pieces))
    assert size < dense_size - 250 * SHAPE["hidden_size"]
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("question", "positions"),
    [([9], [0, 4, 5, 6, 7, 8]), ([9] * 4, [0, 1, 2, 3, 4, 5, 6, 7, 8]), ([9] * 6, [*range(8), 6, 7, 8])],
)
def test_a_text_keeps_its_positions_whatever_the_question(tiny_bert, question, positions):
    frame = Tokenizer(str(tiny_bert)).frame(np.array(question), text_position=6)
    assert Packed.of([np.array([7, 8])] * 2, [frame] * 2).positions.tolist() == positions * 2


def test_an_encoder_with_missing_weights_is_refused(tiny_bert, tmp_path):
    (tmp_path / "config.json").write_bytes((tiny_bert / "config.json").read_bytes())
    weights = torch.load(tiny_bert / "pytorch_model.bin")
    torch.save(
        {key: each for key, each in weights.items() if "layer.1" not in key}, tmp_path / "pytorch_model.bin"
    )
    with pytest.raises(LabError, match="its weights lack"):
        Encoder(str(tmp_path))


@pytest.mark.parametrize("family", ["t5", "vit"])
def test_what_is_no_text_encoder_is_refused(family, tmp_path):
    AutoConfig.for_model(family).save_pretrained(tmp_path)
    with pytest.raises(LabError, match=f"it is a {family} model"):
        Tokenizer(str(tmp_path))


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    values = dropout(torch.ones(1001, 401), 0.1)
    assert values.mean() == pytest.approx(1, abs=0.005)
    for byte in range(8):
        assert (values.flatten()[byte::8] == 0).float().mean() == pytest.approx(0.1, abs=0.006)
