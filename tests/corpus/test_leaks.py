"""No test text reaches train, and no text leaves the scoring, because of how files are named or saved."""

import json
import sys
import unicodedata

import pytest

from lab.config import validate
from lab.corpus import convert, load_corpus, read_corpus, read_predictions, stream_documents, write_documents
from lab.corpus.corpus import types_in
from lab.corpus.reading import inputs_of
from lab.corpus.sameness import text_key
from lab.corpus.settings import DataSettings
from lab.document import Document
from lab.errors import LabError
from lab.runs.plan import plan_run
from lab.runs.settings import RunSettings
from tests.corpus.helpers import save
from tests.tiny import parse


def write(folder, *names):
    """Each file's texts begin with its name."""
    for name in names:
        word = name.replace(" ", "")
        save(folder / name, "".join(f"{word}\tB-X\n{number}\tO\n\n" for number in range(10)))


def files_by_split(corpus):
    return {
        name: sorted({document.text.split()[0] for document in split})
        for name, split in corpus.splits.items()
    }


@pytest.mark.parametrize(
    "pattern",
    [
        "archive/da_news_{}.tsv",
        "a/b/{}.tsv",
        "{}set.tsv",
        "eng{}.bio",
        "{}Data.conll",
        "x/{}/part.tsv",
        "{}.data",
        "{}",
    ],
)
def test_files_that_look_like_splits_are_the_splits(tmp_path, pattern):
    expected = {split: [pattern.format(split)] for split in ("train", "dev", "test")}
    write(tmp_path, *(name for [name] in expected.values()))
    corpus = load_corpus(tmp_path)
    assert files_by_split(corpus) == expected
    assert corpus.split_record["how"][0].startswith("The corpus's own splits: train is ")


@pytest.mark.parametrize(
    "names",
    [
        ["mytrain.tsv", "ourtest.tsv"],
        ["corpus.tsv", "heldout.tsv"],
        ["a/train.tsv", "b/test.tsv"],
        ["all.tsv", "b/test.tsv"],
        ["news_test.tsv", "system_test.tsv"],
        ["train_5.tsv", "train_10.tsv"],
        ["train_seed1.tsv", "train_seed2.tsv"],
        ["训练集.tsv", "测试集.tsv"],
        ["support.tsv", "query.tsv"],
        ["test/gold.tsv", "test/found.tsv"],
    ],
)
def test_files_whose_splits_are_in_doubt_must_be_named(tmp_path, names):
    write(tmp_path, *names)
    if names[0].startswith("test/"):
        save(tmp_path / names[1], (tmp_path / names[0]).read_text())
    with pytest.raises(LabError, match=r"corpus\.yaml"):
        load_corpus(tmp_path)
    save(tmp_path / "corpus.yaml", f"splits: {{train: {names[0]}, test: [{names[1]}]}}")
    assert [len(split) for split in load_corpus(tmp_path).splits.values()] == [9, 1, 10]


@pytest.mark.parametrize(
    "stray",
    [
        "da_test_predictions.tsv",
        "da_test (1).tsv",
        "da_test - Copy.tsv",
        "da_test.bak",
        "pred_da_test.tsv",
        "Copy of da_test.tsv",
    ],
)
def test_a_file_beside_the_gold_is_named_and_not_joined(tmp_path, stray):
    write(tmp_path, "da_train.tsv", "da_test.tsv", stray)
    corpus = read_corpus(tmp_path)
    assert files_by_split(corpus)["test"] == ["da_test.tsv"]
    assert stray in corpus.notes[0]


def test_predictions_never_stand_in_for_a_missing_split(tmp_path):
    write(tmp_path, "train.tsv", "dev.tsv", "test_predictions.tsv")
    assert list(read_corpus(tmp_path).splits) == ["train", "dev"]


def test_gold_never_stands_in_for_the_predictions_beside_it(tmp_path):
    write(tmp_path, "test.tsv", "test_predictions.tsv")
    found = read_predictions(tmp_path, read_corpus(tmp_path).split("test"), on_note=print)
    assert found[0].text.startswith("test_predictions")


def test_folds_are_not_joined_as_shards_are(tmp_path):
    names = [f"{split}-{number}" for split in ("train", "test") for number in (0, 1)]
    write(tmp_path / "folds", *(f"{name}.tsv" for name in names))
    with pytest.raises(LabError, match="may be folds"):
        read_corpus(tmp_path / "folds")
    write(tmp_path / "shards", *(f"{name}-of-2.tsv" for name in names))
    assert [len(split) for split in read_corpus(tmp_path / "shards").splits.values()] == [20, 20]


def test_a_sentence_of_two_documents_is_not_both_trained_on_and_scored(tmp_path):
    articles = (f"-DOCSTART-\tO\n\nReuters\tB-X\n\nnews\tB-X\n{number}\tO\n\n" for number in range(10))
    corpus = load_corpus(save(tmp_path / "a.conll", "".join(articles)))
    assert [len(split) for split in corpus.splits.values()] == [8, 2, 2]
    assert "Reuters" not in {document.text for document in corpus.split("train")}


def test_listed_splits_may_lie_elsewhere_and_are_watched(tmp_path):
    write(tmp_path / "far", "a1.tsv", "a2.tsv", "b.tsv")
    save(
        tmp_path / "c" / "corpus.yaml", "splits: {train: ../far/a*.tsv, dev: ../far/b.tsv}\nglossary: g.yaml"
    )
    assert files_by_split(load_corpus(tmp_path / "c")) == {"train": ["a1.tsv", "a2.tsv"], "dev": ["b.tsv"]}
    save(tmp_path / "far" / "b.tsv", "new\tB-X\n")
    assert files_by_split(load_corpus(tmp_path / "c"))["dev"] == ["new"]
    names = {file.name for file in inputs_of(DataSettings(path=tmp_path / "c"))}
    assert names == {"a1.tsv", "a2.tsv", "b.tsv", "corpus.yaml", "g.yaml"}
    save(tmp_path / "c" / "corpus.yaml", "splits: {train: ../far, dev: ../far/b.tsv}")
    with pytest.raises(LabError, match="in both train and dev"):
        load_corpus(tmp_path / "c")


def test_records_that_name_their_split_are_not_split_again(tmp_path):
    records = [{"text": name, "mentions": [], "split": name} for name in ("train", "validation", "test")]
    corpus = load_corpus(save(tmp_path / "a.jsonl", records))
    assert files_by_split(corpus) == {"train": ["train"], "dev": ["validation"], "test": ["test"]}


@pytest.mark.parametrize(
    "format", ["native", "brat", "conll", "gliner", "token-spans", "runne", "mrc", "mrc-li"]
)
def test_converted_sentences_remember_their_document(tmp_path, format):
    for split in ("train", "test"):
        articles = [
            parse(f"{split}{n} has [X one]. {split}{n} has [X two].".title(), str(n)) for n in range(10)
        ]
        write_documents(articles, tmp_path / "c" / f"{split}.jsonl")
    convert(tmp_path / "c", tmp_path / "out", format, language="en", sentences=True)
    corpus = load_corpus(tmp_path / "out")
    assert [len(split) for split in corpus.splits.values()] == [18, 2, 20]
    assert [len(articles) for articles in files_by_split(corpus).values()] == [9, 1, 10]


def test_a_folder_of_books_is_split_by_book(tmp_path):
    write(tmp_path, *(f"{letter}.tsv" for letter in "abcdefghij"))
    assert [len(books) for books in files_by_split(load_corpus(tmp_path)).values()] == [8, 1, 1]


def copies(text):
    spaced = text.replace(" ", "\xa0 ")
    return [text + "\n", spaced, unicodedata.normalize("NFD", text), "\ufeff" + text.replace("о", "о\xad")]


def test_copies_of_a_text_never_straddle_a_made_split(tmp_path):
    texts = [copy for number in range(30) for copy in copies(f"Новый дом {number}")]
    write_documents([Document(str(at), text, ()) for at, text in enumerate(texts)], tmp_path / "a.jsonl")
    splits = load_corpus(tmp_path / "a.jsonl").splits.values()
    assert [len({text_key(document.text) for document in split}) for split in splits] == [24, 3, 3]


@pytest.mark.parametrize("setting", ["extra", "unannotated"])
def test_copies_of_dev_and_test_stay_out_of_train(tmp_path, setting):
    for split, text in (("train", "[X а]"), ("dev", "[X мой] дом"), ("test", "[X твой] дом")):
        write_documents([parse(text)], tmp_path / "c" / f"{split}.jsonl")
    more = [Document(str(at), text, ()) for at, text in enumerate(copies("мой дом") + copies("твой дом"))]
    write_documents([*more, parse("[X их] сад", "new")], tmp_path / "more.jsonl")
    corpus = load_corpus(tmp_path / "c", **{setting: tmp_path / "more.jsonl"})
    assert [document.text for document in corpus.split("train")] == ["а", "их сад"]
    assert "dev or test has the text: 8" in corpus.split_record["how"][-1]


def test_a_corpus_that_leaks_says_so_in_its_record(tmp_path):
    for split, text in (("train", "[X мой] дом"), ("dev", "[X а]"), ("test", "[X мой]  дом\n")):
        write_documents([parse(text)], tmp_path / f"{split}.jsonl")
    assert load_corpus(tmp_path).split_record["leaks"] == ["train has 1 of test's 1 texts too."]


def test_types_are_renamed_in_the_corpus_and_in_extra(tmp_path):
    write_documents([parse("[TOWN a] [DISO b]")], tmp_path / "c" / "train.jsonl")
    write_documents([parse("[CITY c] [DISEASE d]")], tmp_path / "more.jsonl")
    names = {"DISEASE": "DISO", "TOWN": "PLACE", "CITY": "PLACE"}
    corpus = load_corpus(tmp_path / "c", extra=tmp_path / "more.jsonl", rename=names)
    assert corpus.split("train") == (parse("[PLACE a] [DISO b]"), parse("[PLACE c] [DISO d]", "extra1/doc"))
    with pytest.raises(LabError, match="Did you mean 'TOWN'"):
        load_corpus(tmp_path / "c", rename={"TOWNS": "PLACE"})


def test_an_empty_ann_is_scored_or_left_out_as_the_corpus_says(cli, tmp_path):
    write_documents([parse("[X a]", "a"), parse("b", "b")], tmp_path / "gold", "brat")
    save(tmp_path / "gold" / "b.ann", "")
    write_documents([parse("[X a]", "a"), parse("[X b]", "b")], tmp_path / "found.jsonl")
    for command in (["score", "gold", "found.jsonl"], ["data", "convert", "gold", "out.jsonl"]):
        result = cli(*command)
        assert result.code and "empty_ann" in result.err
    with pytest.raises(LabError, match="empty_ann"):
        load_corpus(tmp_path / "gold")
    assert cli("data", "stats", "gold").code == 0
    assert len(list(stream_documents(tmp_path / "gold"))) == 2
    for meaning, precision in (("no_mentions", 50), ("unannotated", 100)):
        save(tmp_path / "gold" / "corpus.yaml", f"empty_ann: {meaning}")
        assert json.loads(cli("score", "gold", "found.jsonl", "--json").out)["micro_precision"] == precision


@pytest.mark.parametrize("earlier", ["", '{"text": "old"}\n'])
def test_a_stream_never_reads_its_own_output(tmp_path, monkeypatch, earlier):
    save(tmp_path / "a.txt", "a")
    with save(tmp_path / "found.jsonl", earlier).open("a") as output:
        if earlier:  # an empty one may as well be behind a pipe
            monkeypatch.setattr(sys, "stdout", output)
        stream = stream_documents(tmp_path)
        output.write('{"text": "new"}\n')
        output.flush()
        assert [document.id for document in stream] == ["a.txt"]


def test_a_stream_stops_on_a_file_that_grows(tmp_path):
    stream = stream_documents(save(tmp_path / "found.jsonl", [{"text": "a"}] * 2))
    next(stream)
    save(tmp_path / "found.jsonl", [{"text": "a"}] * 3)
    with pytest.raises(LabError, match="growing"):
        list(stream)


@pytest.mark.parametrize("command", ["convert", "clean"])
def test_a_users_description_is_replaced_only_by_force(cli, tmp_path, command):
    write_documents([parse("[X a]")], tmp_path / "a.jsonl")
    mine = save(tmp_path / "out.jsonl.corpus.yaml", "language: da")
    assert "--force" in cli("data", command, "a.jsonl", "out.jsonl").err
    assert (mine.read_text(), (tmp_path / "out.jsonl").exists()) == ("language: da", False)
    assert "being read" in cli("data", command, "a.jsonl", "a.jsonl", "--force").err


def test_a_trunk_gets_no_few_shot_label_from_an_extra_corpus(tmp_path, tiny_corpus, tiny_bert):
    write_documents([parse("Иной [PROFESSION глава [TOWN Заречья]]")], tmp_path / "more.jsonl")
    data = {"path": tiny_corpus, "language": "ru", "few_shot_types": ["CITY"], "shots": 1}
    data |= {"extra": tmp_path / "more.jsonl", "rename": {"TOWN": "CITY"}}
    model = {"encoder": str(tiny_bert), "trunk": {}}
    trunk = plan_run(validate(RunSettings, {"data": data, "model": model}, "run")).trunk
    documents = trunk.task.labelled("train")
    assert "extra1/doc" in {document.id for document in documents}
    assert "CITY" not in types_in(documents)
