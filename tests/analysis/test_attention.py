import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from playwright.sync_api import expect
from transformers import AutoModel, AutoTokenizer

from lab.analysis.attention import Focus, Heads, attention_of, example, excerpt, focus, unevenness
from lab.analysis.word_removal import remove_in_sentence, remove_over_corpus, without_each_word
from lab.document import Document
from lab.errors import LabError
from lab.models.attention import Attention, Token
from lab.models.catalogue import load_saved_model
from lab.models.copying import add_part, copy_files, next_part
from lab.report.attention_views import attention_views
from lab.report.folder import write_files
from lab.report.sections.attention import attention_figure, focus_figure
from lab.report.style import Style
from lab.report.word_removal import removal_figure
from lab.runs.ask import score_questions
from tests.report.boxes import text_faults
from tests.tiny import QUESTIONS, build_family, make_documents, parse, tiny_model

LONG, SHORT = "Вчера губернатор приехал из Казани, теперь молчит.", "Говорит «Пётр», мэр."
WORDS = "Мэр высокопревосходительство Тулы , открыл Сельскохозяйственную выставку в Шанхае .".split()  # noqa: SIM905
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
    cut = excerpt(words, layer=1, head=2)
    closing = ["»,"] if encoder == "xlmr" else ["»", ","]  # one piece in this vocabulary
    assert (cut.question, cut.text) == (["Олег", ",", "Пётр"], ["Говорит", "«", "Пётр", *closing, "мэр", "."])
    rows, columns = (
        [at for at, t in enumerate(short.rows) if (t.part, t.word) == (part, "Пётр")]
        for part in ("text", "question")
    )
    assert len(rows) > 1 and cut.weights[2, 2] == pytest.approx(
        expected[1, 2][np.ix_(rows, columns)].mean(), abs=1e-5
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
    assert excerpt(batched.by_words()).question == ["Казани"]
    cut = excerpt(batched.by_words(), specials=True)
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


def made_up(text, question, layers=3, heads=4, mentions=(1,)):
    """Random attention among these words. With one layer it is a reader's own, from text to question."""
    asked = [Token(word, "question", word, (place, place + 1)) for place, word in enumerate(question)]
    read = [
        Token(word, "text", word, (place, place + 1), place in mentions) for place, word in enumerate(text)
    ]
    columns = [Token("[CLS]", "special", "[CLS]", (0, 0)), *asked, *(read if layers > 1 else ())]
    rows = columns if layers > 1 else read
    weights = np.random.default_rng(0).dirichlet(np.full(len(columns), 0.3), (layers, heads, len(rows)))
    return Attention("STATE_OR_PROVINCE", weights, rows, columns, marks="gold mentions")


def test_even_attention_is_drawn_even_and_pale_whatever_the_words_pieces(saved):
    [attention] = attention_of(load_saved_model(saved["one_pass", "xlmr"], "cpu"), SHORT, "PERSON")
    assert len(attention.columns) > len(attention.by_words().columns)
    even = replace(attention, weights=np.full_like(attention.weights, 1 / len(attention.columns)))
    axes = attention_figure(excerpt(even.by_words())).figure.axes[0]
    [image] = axes.images
    assert np.ptp(image.get_array()) < 1e-4 and image.norm(image.get_array()).max() < 0.5
    assert "nearly even" in axes.get_title().replace("\n", " ")
    assert not excerpt(made_up(WORDS[:5], WORDS[:5])).is_nearly_even


def test_the_gold_or_the_answers_are_marked(saved):
    model = load_saved_model(saved["joint", "bert"], "cpu")
    shown = excerpt(example(model, [parse("Вчера [PROFESSION мэр Казани] молчит")]).by_words())
    axes = attention_figure(shown).figure.axes[0]
    assert [label.get_text() for label in axes.get_yticklabels() if label.get_fontweight() == "bold"] == [
        "мэр",
        "Казани",
    ]
    assert [(outline.get_y(), outline.get_height()) for outline in axes.patches] == [(0.5, 2)]

    text = f"{LONG} {SHORT}"
    best = max(
        model.asking({"CITY": "Олег"}).candidates([Document("", text)])[0].mentions,
        key=lambda m: m.confidence,
    )
    model.settings = model.settings.model_copy(update={"threshold": best.confidence * (1 - 1e-5)})
    rows = [
        token for sentence in attention_of(model, text, "CITY", "Олег") for token in sentence.by_words().rows
    ]
    marked = [token.span for token in rows if token.is_mention]
    assert (marked[0][0], marked[-1][1]) == (best.start, best.end)


def test_telling_heads_are_of_one_layer_and_beyond_chance():
    excess = np.array([[9.0, 0, 0, 0], [5, 1, 6, 30], [-40, 0, 0, 0]])
    error = np.array([[1.0, 1, 1, 1], [1, 1, 1, 15], [1, 1, 1, 1]])
    assert Focus(excess, 0 * excess, error).telling == Heads(1, (2, 0))
    assert Focus(excess, 0 * excess, 100 * error).telling == Heads()


def test_byte_level_pieces_show_their_letters(tmp_path):
    model = tiny_model(
        "joint", build_family(tmp_path, "modernbert"), {"CITY": "Ёж, 北京"}, training={"epochs": 0}
    )
    model.fit([])
    [attention] = attention_of(model, "Щука из 東京 😀", "CITY")
    shown = excerpt(attention)
    assert len(shown.text) > 12 and set("".join(shown.text)) == set("Щука▁из東京😀")
    assert set("".join(shown.question)) == set("Ёж,▁北京")


@pytest.mark.parametrize(("language", "questions"), [("en", [1]), ("ru", [1, 3]), ("en", [45, 12])])
def test_a_map_fits_a_column(language, questions):
    excerpts = [excerpt(made_up(WORDS[:9], (5 * WORDS)[:size]), 1, (0, 2, 3)) for size in questions]
    chart = attention_figure(excerpts, Style(language, "column"))
    assert chart.figure.get_figwidth() == pytest.approx(7.7 / 2.54) and text_faults(chart) == []
    images = [axes.images[0] for axes in chart.figure.axes[:-1]]
    assert np.array_equal(
        np.hstack([image.get_array() for image in images]),
        100 * np.hstack([shown.weights for shown in excerpts]),
    )
    assert len({image.get_clim() for image in images}) == 1


def test_each_word_is_removed_once():
    assert without_each_word("Город - это «город», как Тула.", "ru") == [
        ("Город", "- это «город», как Тула."),
        ("это", "Город - «город», как Тула."),
        ("город", "Город - это «», как Тула."),
        ("как", "Город - это «город», Тула."),
        ("Тула", "Город - это «город», как."),
    ]


@pytest.mark.parametrize("kind", ["joint", "one_pass"])
def test_removing_a_word_gives_what_asking_without_it_does(saved, kind):
    model, documents = load_saved_model(saved[kind, "xlmr"], "cpu"), make_documents(12, 3)
    wordings = "Олег, Пётр", ", Пётр", "Олег,"
    in_sentence = remove_in_sentence(model, LONG, "PERSON")
    assert in_sentence.words == ["Олег", "Пётр"]
    for wording, confidence in zip(wordings, in_sentence.confidence, strict=True):
        [found] = model.asking({"PERSON": wording}).predict(LONG, 1e-4)
        expected = {found.quote(mention): 100 * mention.confidence for mention in found.mentions}
        assert confidence == pytest.approx(
            [expected.get(answer, 0) for answer in in_sentence.answers], abs=0.02
        )

    over_corpus = remove_over_corpus(model, documents, "PERSON")
    whole, *shortened = (
        score_questions(model, {"PERSON": wording}, documents).macro_ap for wording in wordings
    )
    assert over_corpus.average_precision == pytest.approx(whole)
    assert [whole + gap.points for gap in over_corpus.changes] == pytest.approx(shortened)
    assert remove_over_corpus(model, documents, "PERSON", sentences=4).sentences == 4

    if kind == "joint":
        column = Style("ru", "column")
        figures = (
            removal_figure(in_sentence, column),
            removal_figure(over_corpus, column),
            focus_figure(focus(model, documents), column),
        )
        assert [text_faults(chart) for chart in figures] == [[], [], []]


def outside_their_room(page, texts, room):
    """Those of the texts that stick out of the room's box, or of the window's sides."""
    return page.evaluate(
        """([texts, room]) => {
            const outer = document.querySelector(room).getBoundingClientRect();
            return [...document.querySelectorAll(texts)].filter(text => {
                const box = text.getBoundingClientRect();
                return box.left < Math.max(0, outer.left) || box.right > Math.min(innerWidth, outer.right);
            }).map(text => text.textContent);
        }""",
        [texts, room],
    )


def test_the_views_open_on_the_telling_heads_with_whole_marked_words(page, tmp_path):
    text = [*WORDS[:8], "</script><b>"]
    for folder, attention, heads in (
        ("joint", made_up(text, WORDS[5:], layers=12, heads=2), Heads(11, (1,))),
        ("own", made_up(text, WORDS[5:], layers=1, heads=1), None),
    ):
        write_files(tmp_path / folder, attention_views(attention, heads))
    for file in "own/model-view.html", "joint/head-view.html":
        page.goto((tmp_path / file).as_uri())
        assert page.locator("#left text").all_text_contents() == [text[0], f"● {text[1]}", *text[2:]]
        assert page.locator("#right text").all_text_contents() == WORDS[5:]
        assert page.locator("text.mention").count() == 1 and not outside_their_room(page, "text", "svg")
    assert page.input_value("#layer") == "11"
    assert page.locator('.headAttention[head-index="0"] line:not([stroke-opacity="0"])').count() == 0
    page.select_option("#filter", "1")
    assert page.locator("#right text").count() == len(text) + len(WORDS[5:])

    page.goto((tmp_path / "joint/model-view.html").as_uri())
    for reopen in page.reload, lambda: None:
        assert page.locator("text.detail").text_content() == "Layer 11, Head 1"
        assert not outside_their_room(page, ".token", "rect.detail") + outside_their_room(
            page, "rect.detail", "svg"
        )
        expect(page.locator("rect.detail")).to_be_in_viewport(ratio=0.99)
        reopen()
    page.go_back()
    assert page.locator("#right text").count() == len(WORDS[5:]) and page.input_value("#filter") == "0"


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
    (tmp_path / "mine.png").write_text("mine")
    assert "overwrite" in cli("attention", "map", *asked, "--out", "mine.png").err
    wordings = "-q", "мэр", "-q", "Олег, Пётр", "--beside", saved["one_pass", "xlmr"], "--corpus", tiny_corpus
    assert cli("attention", "map", *asked, *wordings, "--out", "a.svg").code == 0
    assert (tmp_path / "a.svg").read_text(encoding="utf-8").count("Question for CITY") == 4
    found = json.loads(cli("attention", "words", model, LONG, "--type", "PERSON", "--json").out)
    assert found["words"] == ["Олег", "Пётр"] and len(found["confidence"]) == 3
    assert "95% low" in cli("attention", "words", model, "--corpus", tiny_corpus, "--type", "PERSON").out
    result = cli("attention", "views", *asked, "--out", "views", "--mlflow")
    assert (tmp_path / "views/model-view.html").exists() and "MLflow has no run" in result.err
    found = json.loads(cli("attention", "focus", model, tiny_corpus, "--readings", 5, "--json").out)
    assert found["readings"] == 5 and np.shape(found["after"]["excess"]) == (2, 4)


def test_each_type_is_read_in_the_part_that_answers_it(saved, cli, tmp_path, tiny_bert):
    own, whole = saved["joint", "bert"], tmp_path / "whole"
    copy_files(own, whole)
    newer = tiny_model("joint", tiny_bert, {"TOWN": "Омск, Казань"})
    newer.fit([parse("Он приехал из [TOWN Омска].")])
    newer.save(next_part(whole))
    add_part(whole)

    def removal(model, type):
        return cli("attention", "words", model, LONG, "--type", type, "--json")

    assert removal(whole, "PERSON").out == removal(own, "PERSON").out != ""
    assert json.loads(removal(whole, "TOWN").out)["words"] == ["Омск", "Казань"]
    assert "Did you mean 'CITY'" in removal(whole, "city").err


def test_unevenness_is_the_share_that_would_have_to_move():
    weights = np.array([[[[0.25, 0.25, 0.25, 0.25], [1, 0, 0, 0]]]])
    assert unevenness(Attention("CITY", weights, [None] * 2, [None] * 4)) == (0 + 75) / 2


def test_an_empty_question_has_no_attention_to_show(tiny_bert):
    model = tiny_model("joint", tiny_bert, dict.fromkeys(QUESTIONS, ""))
    for analyse in lambda: attention_of(model, SHORT, "CITY"), lambda: focus(model, make_documents(5, 0)):
        with pytest.raises(LabError, match="nothing to attend to"):
            analyse()
