"""The readers on encoders that take the plain path."""

import numpy as np
import pytest

from lab.models.attention import read_attention
from lab.models.catalogue import load_saved_model
from tests.tiny import build_family, make_documents, tiny_model

TRAIN = make_documents(5, seed=0)


@pytest.mark.parametrize("family", ["deberta-v2", "eurobert", "modernbert"])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [("joint", {"screen": 0.3, "text_position": 8}), ("one_pass", {"precision": "int8"})],
)
def test_a_reader_learns_is_saved_and_shows_its_attention(kind, settings, family, tmp_path):
    training = {"epochs": 8, "learning_rate": 3e-3, "dropout": 0, "layer_decay": 0.5, "frozen_layers": 1}
    training["head_learning_rate"] = 2e-2 if kind == "joint" else 2e-3
    reader = tiny_model(kind, build_family(tmp_path / family, family), training=training, **settings)
    losses = []
    reader.fit(TRAIN, lambda epoch, loss, _: losses.append(loss) or epoch)
    assert losses[-1] < 0.8 * losses[0]

    reader.save(tmp_path / "model")
    loaded = load_saved_model(tmp_path / "model")
    assert loaded.predict(TRAIN, threshold=0.01) == reader.predict(TRAIN, threshold=0.01)

    [window] = loaded.windows_of(TRAIN[3:4])
    [attention] = read_attention(loaded, [(TRAIN[3].text, window, "CITY")])
    assert attention.weights.shape[2:] == (len(attention.rows), len(attention.columns))
    assert np.allclose(attention.weights.sum(-1), 1, atol=1e-5)
    assert [token.label for token in attention.columns[:3]] == ["[CLS]", "Казани", "[SEP]"]
    assert attention.by_words().rows[-2 if kind == "joint" else -1].label == "."
