"""Each baseline's defining mechanism."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lab.document import Document
from lab.errors import LabError
from lab.models.baselines import paths, tags
from lab.models.baselines.locate_label import SpanScorer, focal_loss, iou, soft_nms
from lab.models.baselines.lstm import BiLstm
from lab.models.catalogue import load_saved_model
from lab.neural.batching import Batch
from lab.neural.checkpoint import Checkpoint
from lab.neural.found import Found
from tests.tiny import parse, tiny_model

NESTED = parse("Вчера [PROFESSION [PROFESSION [PROFESSION мэр] из] [CITY Тулы]] молчит.")
QUICK = {"epochs": 60, "learning_rate": 3e-3, "head_learning_rate": 1e-2, "dropout": 0}


def fitted(kind, encoder, documents, training=QUICK, **settings):
    model = tiny_model(kind, encoder, **settings, **({"training": training} if encoder else {}))
    model.fit(documents)
    return model


def quoted(model, text):
    [document] = model.predict([Document("d", text)])
    return [(document.quote(each), each.type) for each in document.mentions]


def batch_of(model, *texts):
    windows = model.windows_of([Document("d", text) for text in texts])
    return Batch(windows, model.frames * len(windows), 20)


def test_the_gazetteer_finds_other_forms_and_nested_ones_but_not_what_is_seldom_a_mention():
    train = [parse("[PROFESSION мэр [CITY Тулы]] и [PERSON Вера]. Вера, вера и вера.")]
    model = fitted("gazetteer", None, train)
    assert quoted(model, "Вера пишет мэру Тулы.") == [("мэру Тулы", "PROFESSION"), ("Тулы", "CITY")]
    assert model.predict([Document("d", "Вера")], 0.2)[0].mentions[0].confidence == 0.25


spans = st.lists(st.tuples(st.integers(0, 11), st.integers(0, 4), st.integers(0, 2)), unique=True, max_size=8)


@given(spans)
def test_tags_by_depth_give_back_the_mentions(drawn):
    gold = np.array([(first, first + more, kind) for first, more, kind in drawn], dtype=int).reshape(-1, 3)
    table = tags.to_tags(np.column_stack([gold, tags.depths_of(gold)]), 16, 8)
    found = tags.from_tags(table, np.ones(table.shape), np.arange(16) == 0)
    assert sorted(np.stack(found[:3], 1).tolist()) == sorted(gold.tolist())


def test_ill_formed_tags_and_those_across_sentences_give_no_mention():
    begin, inside, end, single, other_end = 1, 2, 3, 4, 7
    row = np.array([[inside, end, begin, other_end, begin, end, end, single, begin, inside, end]]).T
    found = tags.from_tags(row, np.linspace(1, 0, 11)[:, None], np.isin(np.arange(11), (0, 5)))
    assert np.stack(found[:2], 1).tolist() == [[7, 7], [8, 10]]
    assert found.confidence == pytest.approx([0.3, 0])


def test_the_tagger_learns_the_outermost_mentions_only(tiny_bert):
    model = fitted("tagger", tiny_bert, [NESTED])
    assert quoted(model, NESTED.text) == [("мэр из Тулы", "PROFESSION")]
    assert model.out_of_reach([NESTED]) == {"inside or across another mention": 3}


@pytest.mark.parametrize("encoders", ["shared", "separate"])
def test_layered_has_a_head_for_each_depth(tiny_bert, encoders, tmp_path):
    model = fitted("layered", tiny_bert, [NESTED], encoders=encoders)
    model.save(tmp_path)
    assert model.settings.depths == 3
    assert model.predict([NESTED]) == load_saved_model(tmp_path).predict([NESTED]) == [NESTED]
    first_layers = [
        w for name, w in model.encoder.named_parameters() if name.endswith("0.output.dense.weight")
    ]
    assert len({each.sum().item() for each in first_layers}) == (3 if encoders == "separate" else 1)
    assert tiny_model("layered", tiny_bert, depths=2).out_of_reach([NESTED]) == {
        "deeper than model.depths": 1
    }


def test_layered_averages_the_last_layers(tiny_bert):
    model = fitted("layered", tiny_bert, [NESTED], {"epochs": 1, "dropout": 0})
    batch, outputs = batch_of(model, NESTED.text), []
    for layer in model.encoder.transformer.encoder.layer:
        layer.register_forward_hook(lambda *call: outputs.append(call[-1][0, : len(batch.packed.pieces)]))
    logits = model._logits(batch)
    assert torch.allclose(logits, model.head[0]((outputs[0] + outputs[1]) / 2, batch), atol=1e-5)
    assert not torch.allclose(logits, model.head[0](outputs[1], batch), atol=1e-5)


def test_the_crf_merges_its_depths_and_keeps_finished_ones_through_a_kill(tmp_path):
    def kill(activity, done):
        if activity == "depth 3/3":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tiny_model("crf", None).fit([NESTED] * 5, progress=kill, checkpoint=Checkpoint(tmp_path / "c"))
    model, seen = tiny_model("crf", None), set()
    model.fit([NESTED] * 5, progress=lambda what, _: seen.add(what), checkpoint=Checkpoint(tmp_path / "c"))
    assert seen == {"depth 3/3"}
    assert model.predict([NESTED]) == [NESTED]


def legal_paths(scores):
    """By brute force over the five tags: each legal path's mentions, and its score."""
    for path in product("BIESO", repeat=len(scores)):
        if all(
            (before in "BI") == (tag in "IE") for before, tag in zip(("O", *path), (*path, "O"), strict=True)
        ):
            firsts, lasts = ([at for at, tag in enumerate(path) if tag in ends] for ends in ("BS", "ES"))
            total = sum(scores[at]["BIES".index(tag)] for at, tag in enumerate(path) if tag != "O")
            yield list(zip(firsts, lasts, strict=True)), total


@pytest.mark.parametrize("seed", range(6))
def test_the_best_and_second_best_paths_and_their_normalisers_equal_brute_force(seed):
    scores = torch.randn(7, 2, 4, generator=torch.Generator().manual_seed(seed)) * 3
    stretches = paths.Stretches(np.array([0, 1, 4, 2]), np.array([4, 2, 6, 5]), np.array([0, 1, 1, 0]))
    for are_parents in False, True:
        sums, mentions = [], []
        for first, last, kind in zip(*stretches, strict=True):
            allowed = legal_paths(scores[first : last + 1, kind].tolist())
            allowed = [each for each in allowed if not are_parents or each[0] != [(0, last - first)]]
            sums.append(np.logaddexp.reduce([total for _, total in allowed]))
            best = max(allowed, key=lambda each: each[1])[0]
            mentions += [[first + low, first + high, kind] for low, high in best]
        assert paths.log_normalisers(scores, stretches, are_parents).tolist() == pytest.approx(sums, abs=1e-4)
        assert np.stack(paths.best_paths(scores, stretches, are_parents), 1).tolist() == mentions


def test_the_second_best_loss_equals_brute_force_at_every_depth(tiny_bert, monkeypatch):
    document = parse("[CITY [CITY [CITY мэр] из] Тулы] [PERSON Олег]")
    model = tiny_model("second_best", tiny_bert)
    scores = torch.randn(4, 3, 4, generator=torch.Generator().manual_seed(0))
    monkeypatch.setattr(model, "_scores", lambda batch: scores)

    def surprise(kind, words, gold, parent=None):
        allowed = [each for each in legal_paths(scores[:words, kind].tolist()) if each[0] != parent]
        [right] = (total for mentions, total in allowed if mentions == gold)
        return np.logaddexp.reduce([total for _, total in allowed]) - right

    outer = surprise(0, 4, [(0, 2)]) + surprise(1, 4, [(3, 3)]) + surprise(2, 4, [])
    inner = surprise(0, 3, [(0, 1)], parent=[(0, 2)]) + surprise(0, 2, [(0, 0)], parent=[(0, 1)])
    loss = model.loss(batch_of(model, document.text), None, model._label([document])[1], None)
    assert loss.item() == pytest.approx(outer + inner, abs=1e-4)


def test_second_best_finds_three_depths_of_one_type_and_counts_a_crossing_mention(tiny_bert):
    model = fitted("second_best", tiny_bert, [NESTED])
    assert model.predict([NESTED]) == [NESTED]
    crossing = parse("[CITY мэр из] Тулы").mentions + parse("мэр [CITY из Тулы]").mentions
    assert sum(model.out_of_reach([Document("d", "мэр из Тулы", crossing)]).values()) == 1


def test_the_lstm_equals_torchs_bidirectional_one():
    ours, theirs, items = BiLstm(3, 2), torch.nn.LSTM(3, 2, bidirectional=True), torch.randn(9, 3)
    for direction, suffix in zip(ours.directions, ("", "_reverse"), strict=True):
        direction.load_state_dict({name: getattr(theirs, name + suffix) for name in direction.state_dict()})
    expected = torch.cat([theirs(each)[0] for each in items.split([2, 6, 1])])
    assert torch.allclose(ours(items, np.array([2, 0, 6, 1])), expected, atol=1e-6)


def test_the_pyramids_top_layer_tags_mentions_longer_than_its_layers(tiny_bert):
    document = parse(
        "Вчера [PROFESSION [PERSON мэр из] [CITY Тулы] приехал врач] молчит [CITY из Сочи дождь]"
    )
    model = fitted("pyramid", tiny_bert, [document], layers=2, lstm_width=16)
    assert model.predict([document]) == [document]
    assert sum(model.out_of_reach([parse("[CITY [CITY мэр из Тулы] врач]")]).values()) == 1


@pytest.mark.parametrize("inverse", [True, False])
def test_the_pyramid_shares_one_lstm_and_only_the_inverse_pass_carries_longer_grams_down(tiny_bert, inverse):
    model = fitted("pyramid", tiny_bert, [NESTED], {"epochs": 1}, layers=3, lstm_width=8, inverse=inverse)
    batch, sizes = batch_of(model, "Вчера мэр из Тулы молчит"), []
    model.head.lstm.register_forward_hook(lambda module, inputs, output: sizes.append(len(output)))
    labels, top = model.head(model.encoder(batch.packed), batch)
    assert (sizes, len(labels), len(top)) == ([5, 4, 3, 2], 12, 2)
    for grams, is_built_from_below in (labels[:5], inverse), (labels[5:9], True):
        [gradient] = torch.autograd.grad(grams.sum(), model.head.join.weight, retain_graph=True)
        assert gradient.any() == is_built_from_below


def test_iou_and_the_focal_loss():
    assert iou(torch.tensor([2, 4]), torch.tensor([[2, 4], [3, 5], [5, 6], [2, 5]])).tolist() == [
        1,
        0.5,
        0,
        0.75,
    ]
    losses = focal_loss(torch.logit(torch.tensor([0.9, 0.9])), torch.tensor([True, False]), gamma=2)
    assert losses.tolist() == pytest.approx([-0.01 * np.log(0.9), -0.81 * np.log(0.1)], rel=1e-4)


def test_soft_nms_lowers_overlapping_spans_in_the_order_of_their_lowered_scores():
    rows = np.array([[0, 3, 0], [10, 13, 0], [0, 2, 0], [0, 1, 0], [3, 3, 1]])
    found = Found(*rows.T, np.array([0.9, 0.4, 0.8, 0.7, 0.6]))
    kept = soft_nms(found, np.array([0, 1, 0, 0, 0]), least_iou=0.6, decay=0.5)
    by_span = dict(zip(map(tuple, np.stack(kept[:2], 1).tolist()), kept.confidence, strict=True))
    assert by_span == pytest.approx({(0, 3): 0.9, (0, 2): 0.2, (0, 1): 0.7, (3, 3): 0.6, (10, 13): 0.4})


def test_a_span_is_pooled_over_exactly_its_words():
    scorer, words = SpanScorer(1, 4, 1, longest=7, bias=0), torch.randn(9, 12)
    scorer.words, scorer.score = torch.nn.Bilinear(1, 1, 1), torch.nn.Identity()
    scorer.words.forward = lambda *_: words
    spans = torch.tensor([(first, last) for first in range(9) for last in range(first, min(9, first + 7))])
    pooled = scorer(words, SimpleNamespace(), spans, spans) - scorer.length(spans[:, 1] - spans[:, 0])
    expected = [words[a, :4] + words[b, 4:8] + words[a : b + 1, 8:].amax(0) for a, b in spans]
    assert torch.allclose(pooled, torch.stack(expected), atol=1e-5)


def test_locate_label_moves_a_seed_to_a_mention_that_no_seed_fits(tiny_bert):
    document = parse("Вчера [PROFESSION мэр из Тулы врач] молчит, [PERSON Олег].")
    model = fitted("locate_label", tiny_bert, [document], QUICK | {"epochs": 120}, seed_lengths=[1, 3])
    assert model.predict([document]) == [document]
    model.head.regressor.score[-1].weight.data.zero_()
    model.head.regressor.score[-1].bias.data.zero_()
    assert ("мэр из Тулы врач", "PROFESSION") not in quoted(model, document.text)
    model.head.filter.score[-1].bias.data.fill_(-99)
    assert quoted(model, document.text) == []


def test_more_layers_than_the_encoder_has_are_not_averaged(tiny_bert):
    with pytest.raises(LabError, match="averaged_layers is 5, but the encoder has 2"):
        tiny_model("layered", tiny_bert, averaged_layers=5)
