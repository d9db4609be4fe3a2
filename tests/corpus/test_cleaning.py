"""Cleaning, and the other settings that shape a run's data."""

import json

import pytest

from lab.config import validate
from lab.corpus import convert, load_corpus, read_corpus, write_documents
from lab.corpus.cleaning import RULES, clean
from lab.corpus.quality.overlap import crossing_pairs
from lab.corpus.settings import DataSettings
from lab.document import Document, Mention
from lab.errors import LabError
from tests.tiny import parse

TOKENISED = "В [DATE июне] , как сообщает газета , в городе открыли новый мост ."
ARTICLE = (
    "Стройка шла очень долго, и жители успели о ней забыть. "
    "В [DATE июне], как сообщает газета, в городе открыли новыи\u0306 мост."
)


def load(folder, **values):
    return load_corpus(validate(DataSettings, {"path": "c", "language": "ru", **values}, "run.yaml", folder))


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("date_prepositions", "Был в [DATE мае].", "Был [DATE в мае]."),
        ("date_prepositions", "[DATE в [DATE мае]], Иванов [DATE вчера], на [DATE пятилетний] срок", None),
        ("date_prepositions", "после [DATE июньской] встречи, в [DATE прошлый] раз", None),
        ("date_prepositions", "[EVENT матч в] [DATE мае]", None),
        ("date_year_word", "[DATE 17 июня [DATE 2018]] года", "[DATE 17 июня [DATE 2018 года]]"),
        ("street_words", "на улице [FACILITY [PERSON Ленина]]", "на [FACILITY улице [PERSON Ленина]]"),
        ("street_words", "[FACILITY Невский] проспект", "[FACILITY Невский проспект]"),
        ("street_words", "[FACILITY Арена] площадью 5 га", None),
        ("citizens", "гражданка [COUNTRY США]", "[NATIONALITY гражданка [COUNTRY США]]"),
        ("punctuation", "[A «Правда»,] [B [C Омске.]] [A Союз»]", "«[A Правда]», [B [C Омске]]. [A Союз]»"),
        ("punctuation", "[A газета «Правда»] [B 2018 г.] [A U.S.] [A -5%] [A C++] [A ...]", None),
        ("punctuation", "[A กทม.] [A 5.56 มม.] [A - 150 bp] [A U . S .]", None),
        (
            "inner_profession",
            "[PROFESSION президента [COUNTRY США]], [PROFESSION президент]",
            "[PROFESSION [PROFESSION президента] [COUNTRY США]], [PROFESSION президент]",
        ),
        ("inner_law", "[LAW УК [COUNTRY РФ]], [LAW УК]", "[LAW [LAW УК] [COUNTRY РФ]], [LAW УК]"),
    ],
)
def test_rules(rule, before, after):
    documents, changes = clean([parse(before)], [rule], "ru")
    assert documents == (parse(after or before),)
    assert bool(changes) == bool(after)


def test_the_command_shows_changes_and_spares_its_input(cli, tmp_path):
    for split in ("train", "dev"):
        write_documents([parse("в [DATE мае]")], tmp_path / "c" / f"{split}.jsonl")
    assert "train/doc: DATE 'мае' at 2-5 becomes 'в мае'" in cli("data", "clean", "c", "out").out
    assert read_corpus(tmp_path / "out").splits == {
        "train": (parse("[DATE в мае]"),),
        "dev": (parse("в [DATE мае]"),),
    }
    [change] = json.loads(cli("data", "clean", "c", "dev", "--split", "dev", "--json").out)
    assert (change["split"], change["after"]["text"]) == ("dev", "в мае")
    assert "part of the corpus" in cli("data", "clean", "c", "c/train.jsonl", "--force").err
    assert "is inside c" in cli("data", "clean", "c", "c/train-2.jsonl").err
    assert "Did you mean 'citizens'" in cli("data", "clean", "c", "new", "--rule", "citizen").err
    assert read_corpus(tmp_path / "c").split("train") == (parse("в [DATE мае]"),)


def test_cleaning_runne_settles_and_crosses_nothing(shared):
    train = read_corpus(shared / "data" / "runne").split("train")
    cleaned, changes = clean(train, ["all"], "ru")
    assert {change.rule for change in changes} == set(RULES)
    assert sum(len([*crossing_pairs(document.mentions)]) for document in cleaned) <= 60
    assert clean(cleaned, ["all"], "ru")[1] == []


def test_cleaning_and_extra_corpora_touch_only_train(tmp_path):
    write_documents([parse("в [DATE мае]")], tmp_path / "c" / "train.jsonl")
    write_documents([parse("в [DATE июне]")], tmp_path / "c" / "dev.jsonl")
    write_documents(
        [parse("в [DATE июне]", "a"), parse("[X он] в [DATE июле]", "b")], tmp_path / "more.jsonl"
    )
    plain, corpus = load(tmp_path), load(tmp_path, clean="all", extra="more.jsonl")
    assert corpus.split("train") == (parse("[DATE в мае]"), parse("он [DATE в июле]", "extra1/b"))
    assert corpus.split("dev") == plain.split("dev")
    assert load(tmp_path, clean=["citizens"], extra=[]).digests == plain.digests != corpus.digests
    for loss in ("dev or test has the text: 1", "X mentions left out", "date_prepositions 2"):
        assert loss in " ".join(corpus.notes)
    write_documents([Document("a", "май", (Mention(0, 3, "Date"),))], tmp_path / "more.jsonl")
    with pytest.raises(LabError, match="differ only in case"):
        load(tmp_path, extra="more.jsonl")


@pytest.mark.parametrize("dev", [ARTICLE, TOKENISED])
def test_an_extra_corpus_cut_another_way_does_not_leak(tmp_path, dev):
    write_documents([parse("в [DATE мае]")], tmp_path / "c" / "train.jsonl")
    write_documents([parse(dev)], tmp_path / "c" / "dev.jsonl")
    write_documents(
        [parse(ARTICLE, "a"), parse(TOKENISED, "b"), parse("в [DATE июне]", "c")], tmp_path / "x.jsonl"
    )
    assert [document.id for document in load(tmp_path, extra="x.jsonl").split("train")] == ["doc", "extra1/c"]


def test_a_short_sentence_of_dev_is_left_out_of_an_extra_corpus(tmp_path):
    for split, text in (("train", "в [DATE мае]"), ("dev", ARTICLE)):
        write_documents([parse(text)], tmp_path / "c" / f"{split}.jsonl")
    write_documents([parse("В [DATE июне], как сообщает газета")], tmp_path / "x.jsonl")
    assert load(tmp_path, extra="x.jsonl").digests == load(tmp_path).digests


def stories_by_split(corpus):
    return [{document.text.split()[1] for document in split} for split in corpus.splits.values()]


@pytest.mark.parametrize("border", ["-DOCSTART- -X- O\n\n", "# newdoc id = a\n"])
def test_conll_is_split_by_its_documents(tmp_path, border):
    stories = ("".join(f"Тула B-CITY\n{story} O\n{n} O\n\n" for n in range(5)) for story in range(10))
    (tmp_path / "a.conll").write_text("".join(border + story for story in stories), encoding="utf-8")
    corpus = load(tmp_path, path="a.conll")
    assert [len(split) for split in corpus.splits.values()] == [40, 5, 5]
    assert [*map(len, stories_by_split(corpus))] == [8, 1, 1]
    for copy in ("b.conll", "b.jsonl"):
        convert(tmp_path / "a.conll", tmp_path / copy)
        assert load(tmp_path, path=copy).digests == corpus.digests


def test_one_docstart_line_on_top_marks_no_documents(tmp_path):
    (tmp_path / "a.conll").write_text("-DOCSTART- O\n" + "".join(f"{n} B-X\n\n" for n in range(10)))
    assert [len(split) for split in load(tmp_path, path="a.conll").splits.values()] == [8, 1, 1]


def test_sentences_that_name_their_document_stay_together(tmp_path):
    documents = [parse(f"[CITY Тула] {n} спит. [CITY Омск] {n} тоже.", f"d{n}") for n in range(10)]
    write_documents(documents, tmp_path / "a.jsonl")
    convert(tmp_path / "a.jsonl", tmp_path / "a.conll", sentences=True)
    records = [
        {
            "context": f"{word} {n}",
            "filename": f"d{n}",
            "tag": "X",
            "start_positions": [0],
            "end_positions": [1],
        }
        for n in range(10)
        for word in "abc"
    ]
    (tmp_path / "mrc.json").write_text(json.dumps(records))
    for path in ("a.conll", "mrc.json"):
        assert [*map(len, stories_by_split(load(tmp_path, path=path)))] == [8, 1, 1]


def test_a_corpus_with_no_splits_gets_seeded_ones(tmp_path):
    documents = [parse(f"[CITY Тула] {number % 20}", str(number)) for number in range(40)]

    def texts(written, **values):
        write_documents(written, tmp_path / "c" / "a.jsonl")
        return {name: {d.text for d in split} for name, split in load(tmp_path, **values).splits.items()}

    found = texts(documents)
    assert [len(split) for split in found.values()] == [16, 2, 2]
    assert found == texts(documents[::-1]) != texts(documents, split={"seed": 1})
    assert list(texts(documents, split={"test": 0})) == ["train", "dev"]
    with pytest.raises(LabError, match="too few"):
        texts(documents[:2])
