import json
import os

import pytest

from lab.corpus import read_corpus, write_documents
from lab.document import Document, Mention

TULA = Document("0", "мэр Тулы", (Mention(0, 8, "PROFESSION"), Mention(4, 8, "CITY")))
BROKEN = Document("0", "мэр всей Тулы", (Mention.from_spans([(0, 3), (9, 13)], "PROFESSION"),))


@pytest.fixture
def corpus(tmp_path):
    write_documents([TULA, Document("1", "текст")], tmp_path / "corpus" / "train.jsonl")
    write_documents([BROKEN], tmp_path / "corpus" / "dev.jsonl")
    return tmp_path / "corpus"


def test_stats(cli, corpus):
    result = cli("data", "stats", corpus, "--json")
    assert json.loads(result.out) == {
        "train": {"documents": 1, "mentions": 2, "types": {"CITY": 1, "PROFESSION": 1}},
        "dev": {"documents": 1, "mentions": 1, "types": {"PROFESSION": 1}},
    }
    assert "Unannotated documents in train" in result.err
    assert "PROFESSION 1 1" in " ".join(cli("data", "stats", corpus).out.split())


def test_convert_one_split(cli, corpus, tmp_path):
    assert cli("data", "convert", corpus, "out.jsonl", "--split", "train").code == 0
    assert json.loads((tmp_path / "out.jsonl").read_text("utf-8").splitlines()[0]) == {
        "id": "0",
        "text": "мэр Тулы",
        "mentions": [{"start": 0, "end": 8, "type": "PROFESSION"}, {"start": 4, "end": 8, "type": "CITY"}],
    }


@pytest.mark.parametrize("format", ["native", "brat"])
def test_convert_to_a_folder_keeps_the_splits(cli, corpus, tmp_path, format):
    assert cli("data", "convert", corpus, "out", "--format", format).code == 0
    assert read_corpus(tmp_path / "out").splits == read_corpus(corpus).splits


def test_convert_says_what_it_loses(cli, corpus, tmp_path):
    result = cli("data", "convert", corpus, "out.jsonl", "--format", "runne")
    assert "Joined the splits" in result.err
    assert "one mention per fragment: 1." in result.err
    assert [d.id for d in read_corpus(tmp_path / "out.jsonl").split("all")] == ["train/0", "train/1", "dev/0"]


@pytest.mark.parametrize(
    "target", ["corpus", "corpus/dev.jsonl", "corpus/../corpus/train.jsonl", "link.jsonl"]
)
def test_convert_never_overwrites_its_input(cli, corpus, tmp_path, target):
    (tmp_path / "link.jsonl").symlink_to(corpus / "dev.jsonl")
    before = read_corpus(corpus)
    result = cli("data", "convert", corpus, target, "--split", "train")
    assert result.code == 1
    assert "part of the corpus" in result.err
    assert read_corpus(corpus) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["out.csv"], "Name a .jsonl file"),
        (["out", "--format", "bratt"], "Did you mean 'brat'"),
        (["out", "--format", "runne-submission"], "unannotated"),
    ],
)
def test_a_refused_conversion_writes_nothing(cli, corpus, tmp_path, arguments, cause):
    assert cause in cli("data", "convert", corpus, *arguments).err
    assert list(tmp_path.iterdir()) == [corpus]


def test_convert_replaces_another_file_only_by_force(cli, corpus, tmp_path):
    (tmp_path / "out.jsonl").write_text("mine")
    assert "--force" in cli("data", "convert", corpus, "out.jsonl").err
    assert (tmp_path / "out.jsonl").read_text() == "mine"
    assert cli("data", "convert", corpus, "out.jsonl", "--split", "dev", "--force").code == 0
    assert read_corpus(tmp_path / "out.jsonl").split("all") == (BROKEN,)


@pytest.mark.parametrize(
    ("target", "format", "part"),
    [("a.jsonl", "native", "a.jsonl"), ("out", "brat", "out"), ("out", "conll", "out/dev.conll")],
)
def test_a_converted_runne_keeps_its_settings(cli, tmp_path, target, format, part):
    for split in ("train", "dev"):
        flu = Document("0", "грипп", (Mention(0, 5, "DISEASE"),))
        write_documents([flu], tmp_path / "runne" / f"{split}.jsonl", "runne")
    cli("data", "convert", "runne", target, "--format", format)
    copy = read_corpus(tmp_path / part)
    assert (copy.language, copy.glossary, copy.few_shot_types, copy.notes) == (
        "ru",
        "nerel",
        ("DISEASE",),
        (),
    )


def test_mrc_json_takes_the_labs_questions(cli, corpus, tmp_path):
    questions = cli("questions", corpus, "--language", "ru", "--json").out
    (tmp_path / "q.json").write_text(questions, encoding="utf-8")
    cli("data", "convert", corpus, "out", "--format", "mrc", "--questions", "q.json")
    records = json.loads((tmp_path / "out" / "dev.json").read_text("utf-8"))
    assert {record["tag"]: record["query"] for record in records} == json.loads(questions)


def test_a_file_name_that_is_not_utf8_is_spelt_out(cli, tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / os.fsdecode("ёж.txt".encode("cp1251"))).write_text("a")
    assert cli("data", "convert", "texts", "out.jsonl").code == 0
    assert read_corpus("out.jsonl").split("all") == (Document("\\xb8\\xe6.txt", "a"),)
