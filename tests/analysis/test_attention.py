import json
import re

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from lab.analysis.attention import attention_of, excerpt, focus, unevenness
from lab.errors import LabError
from lab.models.attention import Attention
from lab.models.catalogue import load_saved_model
from lab.report.attention_views import attention_views
from lab.report.sections.attention import attention_figure
from tests.tiny import QUESTIONS, make_documents, parse, tiny_model

LONG, SHORT = "Вчера губернатор приехал из Казани, теперь молчит.", "Говорит «Пётр», мэр."
ASKED = QUESTIONS | {"PERSON": "Олег, Пётр"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory, tiny_bert, tiny_xlmr):
    """Folders of briefly trained models, by kind and encoder."""
    folders = {}
    for kind, name, encoder in (
        ("joint", "bert", tiny_bert),
        ("joint", "xlmr", tiny_xlmr),
        ("one_pass", "xlmr", tiny_xlmr),
    ):
        model = tiny_model(kind, encoder, ASKED, training={"epochs": 3, "learning_rate": 0.02})
        model.fit(make_documents(20, 0))
        model.save(folders.setdefault((kind, name), tmp_path_factory.mktemp(kind)))
    return folders


def eager(folder, question, text):
    """Transformers' own tokens and attention, [layers, heads, pieces, pieces]."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(question, text, return_tensors="pt")
    with torch.no_grad():
        output = AutoModel.from_pretrained(folder, attn_implementation="eager")(
            **inputs, output_attentions=True
        )
    return inputs, torch.cat(output.attentions).numpy()


@pytest.mark.parametrize("encoder", ["bert", "xlmr"])
def test_the_shorter_item_of_a_batch_from_a_reloaded_model_matches_transformers(saved, encoder):
    folder = saved["joint", encoder]
    _, short = attention_of(load_saved_model(folder, "cpu"), f"{LONG} {SHORT}", "PERSON")
    inputs, expected = eager(folder / "encoder", ASKED["PERSON"], SHORT)
    assert [token.label for token in short.rows] == inputs.tokens()
    assert [token.part for token in short.rows] == [
        {None: "special", 0: "question", 1: "text"}[each] for each in inputs.sequence_ids()
    ]
    assert short.weights == pytest.approx(expected, abs=1e-5)

    words = short.by_words()
    assert words.weights.sum(-1) == pytest.approx(1, abs=1e-5)
    cut = excerpt(words, layer=1, head=2)
    closing = ["»,"] if encoder == "xlmr" else ["»", ","]  # one piece in this vocabulary
    assert (cut.question, cut.text) == (["Олег", ",", "Пётр"], ["Говорит", "«", "Пётр", *closing, "мэр", "."])
    rows, columns = (
        [at for at, t in enumerate(short.rows) if (t.part, t.word) == (part, "Пётр")]
        for part in ("text", "question")
    )
    assert len(rows) > 1 and cut.weights[2, 2] == pytest.approx(
        expected[1, 2][np.ix_(rows, columns)].sum(1).mean(), abs=1e-5
    )

    axes = attention_figure(cut).figure.axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == cut.question
    assert [label.get_text() for label in axes.get_yticklabels()] == cut.text
    assert np.array_equal(axes.images[0].get_array(), 100 * cut.weights)


def test_one_pass_gives_its_own_attention_whatever_the_batch(saved):
    model = load_saved_model(saved["one_pass", "xlmr"], "cpu")
    [alone], (_, batched) = (attention_of(model, text, "CITY") for text in (SHORT, f"{LONG} {SHORT}"))
    assert batched.weights == pytest.approx(alone.weights, abs=1e-5)
    assert batched.weights.sum(-1) == pytest.approx(1, abs=1e-5)  # so the longer questions' padding got none
    cut = excerpt(batched.by_words())
    assert cut.question == ["<s>", "Казани", "</s>"] and cut.weights.shape == (len(cut.text), 3) == (7, 3)
    with pytest.raises(LabError, match="never sees text and question together"):
        focus(model, make_documents(5, 1))


def test_focus_compares_mentions_with_other_words_before_and_after(saved, tiny_bert):
    folder = saved["joint", "bert"]
    documents = [parse(f"Вчера приехал [PROFESSION {word}]") for word in ("мэр", "врач")]
    change = focus(load_saved_model(folder, "cpu"), [*documents, parse("[PROFESSION мэр]"), parse("дождь")])
    assert change.readings == 2
    for stage, encoder in (change.before, tiny_bert), (change.after, folder / "encoder"):
        # [CLS] мэр [SEP] Вчера приехал WORD [SEP]
        shares = 100 * np.mean([eager(encoder, "мэр", each.text)[1][..., 1] for each in documents], 0)
        assert stage.excess == pytest.approx(shares[..., 5] - shares[..., 3:5].mean(-1), abs=1e-3)
    assert abs(change.after.excess - change.before.excess).max() > 0.01


@pytest.mark.parametrize("kind", ["joint", "one_pass"])
def test_bertviz_pages_load_nothing_and_keep_tokens_as_text(saved, kind):
    [attention] = attention_of(load_saved_model(saved[kind, "xlmr"], "cpu"), "мэр </script>", "CITY")
    object.__setattr__(attention.rows[-2], "label", "</script><b>")
    for page in attention_views(attention).values():
        assert not re.search(r"<script src|cdnjs|require\.config", page) and "</script><b>" not in page
        data = json.JSONDecoder().raw_decode(page.partition("const params = ")[2])[0]["attention"][0]
        assert data["left_text"] == [token.label for token in attention.rows]
        assert np.array(data["attn"]) == pytest.approx(attention.weights, abs=6e-4)


def test_the_commands(saved, cli, tmp_path, tiny_corpus, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    model = saved["joint", "bert"]
    asked = model, f"{LONG} {SHORT}", "--type", "CITY"
    assert cli("attention", "map", *asked, "--sentence", 2, "--out", "a.pdf", "--out", "a.svg").code == 0
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert "Пётр" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    for options, message in (
        (["--layer", 2], "no layer 2"),
        (["--head", -1], "no head -1"),
        (["--sentence", 3], "no sentence 3"),
        (["--type", "city"], "Did you mean 'CITY'"),
    ):
        assert message in cli("attention", "map", *asked, "--out", "b.png", *options).err
    result = cli("attention", "views", *asked, "--out", "views", "--mlflow")
    assert (tmp_path / "views/model-view.html").exists() and "MLflow has no run" in result.err
    found = json.loads(cli("attention", "focus", model, tiny_corpus, "--readings", 5, "--json").out)
    assert found["readings"] == 5 and np.shape(found["after"]["excess"]) == (2, 4)


def test_unevenness_is_the_share_that_would_have_to_move():
    weights = np.array([[[[0.25, 0.25, 0.25, 0.25], [1, 0, 0, 0]]]])
    assert unevenness(Attention("CITY", weights, [None] * 2, [None] * 4)) == (0 + 75) / 2


def test_an_empty_question_has_no_attention_to_show(tiny_bert):
    model = tiny_model("joint", tiny_bert, dict.fromkeys(QUESTIONS, ""))
    for analyse in lambda: attention_of(model, SHORT, "CITY"), lambda: focus(model, make_documents(5, 0)):
        with pytest.raises(LabError, match="nothing to attend to"):
            analyse()
