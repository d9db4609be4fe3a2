import numpy as np
import pytest
import torch

from lab.analysis.graphs import entity_graphs
from lab.config import validate
from lab.corpus.formats import native
from lab.document import Document, Mention
from lab.errors import LabError
from lab.language.parses import SuppliedParses
from lab.models.baselines.graph import GraphWindow, GuidedGcn
from lab.models.catalogue import build_model, load_saved_model
from lab.runs import RunSettings, estimate
from lab.runs.plan import plan_run
from tests.tiny import QUESTIONS, parse, tiny_model

TEXT = "мэр Тулы и Омска молчит"
SPLIT = Document(
    "split",
    TEXT,
    (
        Mention.from_spans([(0, 3), (11, 16)], "PROFESSION"),
        Mention(0, 8, "PROFESSION"),
        Mention(4, 8, "CITY"),
        Mention(11, 16, "CITY"),
    ),
)
ROWS = [(1, "мэр", 5), (2, "Тулы", 1), (3, "и", 4), (4, "Омска", 2), (5, "молчит", 0)]


def conllu(*sentences):
    lines = (
        "".join(f"{id}\t{form}\t_\t_\t_\t_\t{head}\t_\t_\t_\n" for id, form, head in each)
        for each in sentences
    )
    return "# a comment\n" + "\n".join(lines)


def edges(graph):
    return [(graph.words[one], graph.words[other]) for one, other in np.argwhere(np.triu(graph.adjacency, 1))]


@pytest.fixture(scope="module")
def joined(tiny_bert):
    training = {"epochs": 80, "learning_rate": 3e-3, "head_learning_rate": 5e-3, "dropout": 0}
    model = tiny_model("sodner", tiny_bert, lstm=True, gcn_dropout=0, training=training)
    model.fit([SPLIT, parse("[PROFESSION врач] и [PROFESSION губернатор]")])
    return model


def test_succession_joins_fragments_and_leaves_other_spans_apart(joined):
    apart = parse("[PROFESSION врач] и [PROFESSION губернатор]")
    assert joined.predict([SPLIT, apart]) == [SPLIT, apart]
    assert joined.out_of_reach([SPLIT]) == {}
    clash = Document("d", TEXT, (*SPLIT.mentions, Mention(0, 3, "PROFESSION")))
    assert joined.out_of_reach([clash]) == {"also a fragment of a discontinuous mention": 1}


def test_the_graphs_hold_natashas_parse_and_both_relations(joined, cli, tmp_path):
    [graph] = entity_graphs(joined, TEXT)
    assert {("мэр", "Тулы"), ("мэр", "молчит")} <= set(edges(graph))
    named = {(graph.fragments[one], graph.fragments[other], kind) for one, other, kind in graph.relations}
    assert ((0, 0, "PROFESSION"), (3, 3, "PROFESSION"), "succession") in named
    assert ((0, 1, "PROFESSION"), (1, 1, "CITY"), "overlapping") in named
    joined.save(tmp_path / "model")
    assert cli("graph", "model", TEXT, "--out", "figures").code == 0
    assert {"adjacency.pdf", "entity-graph.svg"} <= {each.name for each in (tmp_path / "figures").iterdir()}
    assert "reads no questions" in cli("ask", "model", "-q", "CITY=Тула", TEXT).err


def test_the_parse_and_the_attention_both_carry_words_to_each_other():
    torch.manual_seed(0)
    gcn, words = GuidedGcn(6, 8, layers=1, dropout=0), torch.randn(4, 6, requires_grad=True)

    def reaches_the_first(edge):
        window = GraphWindow(0, np.zeros(0), np.zeros((4, 6)), range(4), np.array([edge]))
        return torch.autograd.grad(gcn(words, [window])[0].sum(), words)[0].any(1).tolist()

    assert reaches_the_first([0, 3]) == [True] * 4
    gcn.guided.combine.weight.data.zero_()
    assert reaches_the_first([0, 3]) == [True, False, False, True]
    assert reaches_the_first([2, 0]) == [True, False, True, False]


def test_supplied_parses_are_used_saved_and_needed_for_every_text(tiny_bert, tmp_path):
    (file := tmp_path / "all.conllu").write_text(conllu(ROWS), encoding="utf-8-sig", newline="\r\n")
    model = tiny_model("sodner", tiny_bert, parses=str(file))
    model.fit([SPLIT])
    model.save(tmp_path / "model")
    file.unlink()
    model = load_saved_model(tmp_path / "model")
    expected = [("мэр", "Тулы"), ("мэр", "молчит"), ("Тулы", "Омска"), ("и", "Омска")]
    assert [edges(each) for each in entity_graphs(model, f"{TEXT}\n\n{TEXT.replace(' ', '  ')}")] == [
        expected
    ] * 2
    with pytest.raises(LabError, match="has no parse of 'Олег"):
        model.predict([Document("d", f"{TEXT} Олег молчит")])


def test_contractions_and_empty_nodes_are_read_and_a_bad_head_is_named(tmp_path):
    rows = [(1, "Va", 0), ("2-3", "al", "_"), (2, "a", 4), (3, "el", 4), ("3.1", "x", "_"), (4, "mar", 1)]
    (file := tmp_path / "a.conllu").write_text(conllu(rows, [(1, "Sí", 0)]), encoding="utf-8")
    assert SuppliedParses(file).arcs("Sí Va al mar") == [(6, 9), (6, 9), (9, 3)]
    file.write_text(conllu([(1, "Va", 7)]), encoding="utf-8")
    with pytest.raises(LabError, match=r"'Va'.*no valid head"):
        SuppliedParses(file)


def test_another_language_gets_a_chain_and_says_so(tiny_bert):
    settings = tiny_model("sodner", tiny_bert).settings
    with pytest.raises(LabError, match="Only Russian has a parser"):
        build_model(settings, "en", QUESTIONS)
    model = build_model(settings.model_copy(update={"graph": None}), "en", QUESTIONS)
    model.fit([parse("a [CITY b] c")])
    assert model.settings.graph == "chain"
    assert edges(entity_graphs(model, "a b c")[0]) == [("a", "b"), ("b", "c")]


def test_a_word_that_is_a_space_has_no_arcs(tmp_path):
    rows = [(1, "ก", 0), (2, " ", 1), (3, "ข", 1), (4, " ", 3)]
    (file := tmp_path / "a.conllu").write_text(conllu(rows), encoding="utf-8")
    assert SuppliedParses(file).arcs("ก ข ") == [(2, 0)]


def test_sentences_that_run_together_are_refused(tmp_path):
    (file := tmp_path / "a.conllu").write_text(conllu([*ROWS, (1, "Да", 2), (2, "!", 0)]), encoding="utf-8")
    with pytest.raises(LabError, match="'Да' has the number 1 in place of 6"):
        SuppliedParses(file)


def test_supplied_parses_allow_an_estimate_but_no_replaced_copies(tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setattr("lab.models.timing._SAMPLE_PIECES", 1)
    for split in "train", "dev":
        native.write([parse(f"[CITY Тулы] {'дождь ' * 50}{split}")], tmp_path / "corpus" / f"{split}.jsonl")
    texts = (["Тулы", *["дождь"] * 50, split] for split in ("train", "dev"))
    sentences = ([(at + 1, word, at) for at, word in enumerate(words)] for words in texts)
    (tmp_path / "all.conllu").write_text(conllu(*sentences), encoding="utf-8")

    def plan(**training):
        model = {"kind": "sodner", "encoder": str(tiny_bert), "parses": "all.conllu", "training": training}
        data = {"path": "corpus", "language": "ru", "few_shot_types": "CITY"}
        return plan_run(validate(RunSettings, {"data": data, "model": model}, "run", tmp_path))

    assert estimate.estimate_seconds(plan()) > 0
    with pytest.raises(LabError, match="replaced_copies writes new sentences"):
        plan(replaced_copies=1)
