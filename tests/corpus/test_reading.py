import shutil
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from lab.config import validate
from lab.corpus import Corpus, load_corpus, read_corpus, stream_documents, write_documents
from lab.corpus.quality.checks import check_for_training
from lab.corpus.settings import DataSettings
from lab.document import Document, Mention, annotated
from lab.errors import LabError


def documents(count=3, type="CITY"):
    return tuple(Document(str(number), f"Тула {number}", (Mention(0, 4, type),)) for number in range(count))


def write(folder, *names):
    for name in names:
        write_documents(documents(), folder / name, "native" if "." in name else "brat")


@pytest.mark.parametrize(
    ("names", "splits"),
    [
        (["test.jsonl", "valid.jsonl", "Train.jsonl"], ["train", "dev", "test"]),
        (["train", "development"], ["train", "dev"]),
        (["ru_news_train.jsonl", "news.val.json"], ["train", "dev"]),
        (["train/part.jsonl", "validation"], ["train", "dev"]),
        (["latest.jsonl"], ["all"]),
    ],
)
def test_splits_are_found_by_name(tmp_path, names, splits):
    write(tmp_path, *names)
    assert list(read_corpus(tmp_path).splits.items()) == [(split, documents()) for split in splits]


def test_files_beside_the_splits_are_named_and_not_read(tmp_path):
    write(tmp_path, "test.jsonl", "test_predictions.jsonl")
    corpus = read_corpus(tmp_path)
    assert corpus.split("test") == documents()
    assert "test_predictions.jsonl" in corpus.notes[0]


def test_a_brat_document_called_test_is_not_a_split(tmp_path):
    write_documents([*documents(), Document("test", "x", ())], tmp_path / "c", "brat")
    assert len(read_corpus(tmp_path / "c").split("all")) == 4


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "holds no documents"),
        (["dev.jsonl", "valid.jsonl"], "same split"),
        (["train-1.jsonl", "train-2.jsonl"], "the id '0' is used twice"),
    ],
)
def test_an_unclear_folder_is_refused(tmp_path, names, cause):
    write(tmp_path, *names)
    with pytest.raises(LabError, match=cause):
        read_corpus(tmp_path)


def test_a_missing_path_or_split_says_what_there_is(tmp_path):
    write(tmp_path, "train.jsonl")
    with pytest.raises(LabError, match=r"Did you mean 'train\.jsonl'"):
        read_corpus(tmp_path / "trian.jsonl")
    with pytest.raises(LabError, match="lab data get runne"):
        read_corpus(tmp_path / "data" / "runne")
    with pytest.raises(LabError, match=r"no 'dev' split\. It has: train"):
        read_corpus(tmp_path).split("dev")


def test_digests_follow_the_content_alone(tmp_path):
    def digest(written, name, format):
        write_documents(written, tmp_path / name, format)
        return read_corpus(tmp_path / name).digests["all"]

    known = digest(documents(), "a.jsonl", "native")
    assert digest(documents()[::-1], "b.jsonl", "runne") == digest(documents(), "c", "brat") == known
    assert digest(documents(type="TOWN"), "d.jsonl", "native") != known
    assert digest([Document("a", "x")], "e", "brat") != digest([Document("a", "x", ())], "f", "brat")


def test_raw_texts_stream_in_natural_order(tmp_path):
    for name in ("10.txt", "2.txt", ".hidden.txt", "README.txt"):
        (tmp_path / name).write_bytes(b"a\r\nb")
    assert list(stream_documents(tmp_path)) == [Document("2.txt", "a\r\nb"), Document("10.txt", "a\r\nb")]
    assert list(stream_documents(tmp_path / "2.txt")) == [Document("2.txt", "a\r\nb")]


def test_streaming_does_not_read_ahead(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a"}\nbroken\n')
    stream = stream_documents(tmp_path / "a.jsonl")
    assert next(stream) == Document("1", "a")
    with pytest.raises(LabError, match="line 2"):
        next(stream)


def test_streamed_splits_keep_their_ids_apart(tmp_path):
    write(tmp_path, "train.jsonl", "dev.jsonl")
    assert [document.id for document in stream_documents(tmp_path)][2:4] == ["train/2", "dev/0"]
    assert tuple(stream_documents(tmp_path, "valid")) == documents()


def test_loading_is_cached_until_a_file_changes(tmp_path):
    write(tmp_path, "train")
    settings = DataSettings(path=tmp_path, language="ru")
    assert load_corpus(settings) is load_corpus(settings)
    (tmp_path / "train" / "0.ann").write_text("T1\tREGION 0 4\tТула\n", encoding="utf-8")
    assert load_corpus(settings).types == ("CITY", "REGION")


def test_loading_needs_a_language(tmp_path):
    write(tmp_path, "train.jsonl")
    with pytest.raises(LabError, match="--language"):
        load_corpus(DataSettings(path=tmp_path))


def test_subsets_are_annotated_nested_and_free_of_order(tmp_path):
    everything = [*documents(30), *(Document(f"raw{number}", str(number)) for number in range(30))]
    write_documents(everything, tmp_path / "a" / "train.jsonl")
    write_documents(everything[::-1], tmp_path / "b" / "train.jsonl")

    def subset(folder, size):
        return set(
            load_corpus(DataSettings(path=tmp_path / folder, language="ru", train_documents=size)).split(
                "train"
            )
        )

    assert len(subset("a", 5)) == 5
    assert subset("a", 5) == subset("b", 5) < subset("a", 10) < subset("a", 99) == set(documents(30))


def test_settings_resolve_a_glossary_file_and_check_the_language(tmp_path):
    def settings(**values):
        return validate(DataSettings, {"path": "c", **values}, "run.yaml", tmp_path)

    assert settings(glossary="nerel").glossary == "nerel"
    assert settings(glossary="my.yaml").glossary == str(tmp_path / "my.yaml")
    assert settings(glossary="./my").glossary == str(tmp_path / "my")
    with pytest.raises(LabError, match=r"run\.yaml: language: .*Did you mean 'ru'"):
        settings(language="russian")


def test_settings_and_commands_import_no_heavy_library():
    code = "import sys, lab.corpus.settings, lab.cli.data, lab.cli.score, lab.scoring; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"razdel", "pymorphy3", "pooch", "torch"} & set(modules.split())


@pytest.mark.parametrize(
    ("splits", "cause"),
    [
        ({"all": documents()}, "no train split"),
        ({"train": documents()}, "no dev split"),
        ({"train": (Document("a", "x", ()),), "dev": documents()}, "train split .* have no mentions"),
        ({"train": documents(), "dev": (Document("a", "x"),)}, "dev split .* all unannotated"),
        ({"train": documents(), "dev": documents(type="City")}, "'CITY' in train and 'City' in dev"),
        ({"train": documents(), "dev": documents(), "test": documents(type="city")}, "'city' in test"),
        ({"train": documents(), "dev": documents(type="LOC")}, "shares no type"),
    ],
)
def test_training_stops_on_a_corpus_that_cannot_be_scored(splits, cause):
    with pytest.raises(LabError, match=cause):
        check_for_training(Corpus(splits))


def test_a_few_shot_type_must_occur_in_some_split():
    dev = (*documents(), Document("a", "грипп", (Mention(0, 5, "DISEASE"),)))
    corpus = Corpus({"train": documents(), "dev": dev, "test": (Document("a", "x"),)}, "ru", ("DISEASE",))
    check_for_training(corpus)
    with pytest.raises(LabError, match="Did you mean 'DISEASE'"):
        check_for_training(replace(corpus, few_shot_types=("DESEASE",)))


def test_the_runne_layout_joins_its_three_kinds_of_labels(tmp_path):
    lines = tmp_path / "public_data"
    texts = [replace(document, mentions=None) for document in documents()]
    write_documents(documents(type="DISEASE"), lines / "train.jsonl", "runne")
    write_documents(texts, lines / "dev.jsonl", "runne")
    write_documents(texts, lines / "test.jsonl", "runne")
    write_documents(documents(), lines / "test_with_answers.jsonl", "runne-submission")
    brat = Document("news", "Тула 1", (Mention.from_spans([(0, 4), (5, 6)], "CITY"),))
    write_documents([brat, Document("other", "Тула 2")], tmp_path / "data" / "dev", "brat")

    corpus = read_corpus(tmp_path)
    assert (corpus.language, corpus.glossary, corpus.few_shot_types) == ("ru", "nerel", ("DISEASE",))
    assert annotated(corpus.split("dev")) == [
        Document("1", "Тула 1", (Mention(0, 4, "CITY"), Mention(5, 6, "CITY")))
    ]
    assert corpus.split("test") == read_corpus(lines / "test_with_answers.jsonl").split("test") == documents()


def test_another_corpus_in_runnes_format_implies_nothing(tmp_path):
    write_documents(documents(type="GENE"), tmp_path / "a.jsonl", "runne")
    corpus = read_corpus(tmp_path / "a.jsonl")
    assert (corpus.language, corpus.glossary) == (None, None)


def test_runne_reads_with_its_official_counts(shared):
    began = time.process_time()
    corpus = read_corpus(shared / "data" / "runne")
    assert time.process_time() - began < 3
    labelled = [annotated(split) for split in corpus.splits.values()]
    assert [len(split) for split in labelled] == [461, 94, 93]
    assert [sum(len(document.mentions) for document in split) for split in labelled] == [27_727, 5_592, 5_838]
    assert (len(corpus.types), corpus.few_shot_types) == (29, ("DISEASE", "PENALTY", "WORK_OF_ART"))
    assert (corpus.language, corpus.glossary, corpus.notes) == ("ru", "nerel", ())
    check_for_training(corpus)


@pytest.mark.parametrize("split", [None, {"dev": 0.25}])
def test_train_and_test_alone_keep_test_and_take_dev_from_train(tmp_path, tiny_corpus, split):
    for name in "train.jsonl", "test.jsonl":
        shutil.copy(tiny_corpus / name, tmp_path)
    whole, made = read_corpus(tmp_path), load_corpus(DataSettings(path=tmp_path, language="ru", split=split))
    assert made.split("test") == whole.split("test")
    assert made.split("dev") and {*made.split("train"), *made.split("dev")} == set(whole.split("train"))
    assert {each.text for each in made.split("dev")}.isdisjoint(each.text for each in made.split("train"))
