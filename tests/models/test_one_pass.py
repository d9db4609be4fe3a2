"""What `one_pass` is trained towards."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lab.errors import LabError
from lab.models.one_pass import smoothed_targets
from lab.neural.batching import Batch
from lab.neural.tokenizer import Frame
from lab.neural.windows import Window
from tests.tiny import parse, tiny_model

NO_FRAME = Frame(np.zeros(0, int), np.zeros(0, int), 0)


@given(sizes=st.lists(st.integers(1, 6), min_size=1, max_size=3), longest=st.integers(1, 4), data=st.data())
def test_a_mention_lends_to_the_spans_one_word_off_and_to_no_others(sizes, longest, data):
    windows = [Window(0, np.zeros(size, int), np.zeros((size, 6), int), range(size)) for size in sizes]
    batch = Batch(windows, [NO_FRAME] * len(sizes), longest)
    spans = np.stack(batch.spans(), 1)
    at = data.draw(st.integers(0, len(spans) - 1))
    window = batch.window_of_word[spans[at, 0]]
    gold = [np.zeros((0, 3), int)] * len(sizes)
    gold[window] = np.array([[*spans[at] - batch.word_offsets[window], 1]])

    targets = np.bincount(*smoothed_targets(batch, gold, 2, 0.2), 2 * len(spans)).reshape(-1, 2)

    right = 0.05 * (abs(spans - spans[at]).sum(1) == 1)
    right[at] = 1 - right.sum()
    assert targets[:, 1] == pytest.approx(right) and not targets[:, 0].any()


def test_a_rare_types_mentions_weigh_more(tiny_bert):
    document = parse("[PERSON Олег] , [PERSON Вера] , [PERSON Олег] и [PERSON Вера] из [CITY Сочи]")

    def loss(power):
        model, losses = tiny_model("one_pass", tiny_bert, rare_weighting=power), []
        build = model.build_head

        def undecided(width):
            head = build(width)
            head.register_forward_hook(lambda _, __, logits: logits * 0)
            return head

        model.build_head = undecided
        model.fit([document], lambda epoch, loss, progress: losses.append(loss) or 0)
        return losses[0] * model.settings.training.batch_size

    # The one city is a quarter as frequent as the people, so it counts twice.
    assert loss(0.5) - loss(0) == pytest.approx(torch.tensor(2.0).log().item(), abs=1e-3)


@pytest.mark.parametrize(("text", "size"), [("Вчера приехал [PERSON Олег]. ", 4), ("", 16)])
def test_joined_windows_get_a_batch_of_about_as_many_sentences(tiny_bert, text, size):
    models = (tiny_model("one_pass", tiny_bert, context=each) for each in ("sentence", "joined"))
    settled = [each.training_work([parse(text * 64 or "[CITY Сочи]")])[0] for each in models]
    assert [each.training.batch_size for each in settled] == [16, size]


def test_weights_that_would_teach_wrong_borders_are_refused(tiny_bert):
    document = parse("[PERSON Олег] из [CITY Сочи]" + " и [PERSON Вера]" * 19)
    tiny_model("one_pass", tiny_bert, rare_weighting=0.5, boundary_smoothing=0.3).fit([document])
    with pytest.raises(LabError, match="wrong border"):
        tiny_model("one_pass", tiny_bert, rare_weighting=1, boundary_smoothing=0.3).fit([document])
