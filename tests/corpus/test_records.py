"""JSON and Parquet records, under the keys that the field uses or any others."""

import json

import pytest

from lab.corpus import Corpus, read_corpus, read_predictions, register_format, write_documents
from lab.corpus.formats import FORMATS
from lab.document import Document, Mention
from lab.errors import LabError
from tests.corpus.helpers import contents, save

TEXT = "Ada Moss left Eskley today"
TOKENS = TEXT.split()
TAGS = ["B-PER", "I-PER", "O", "B-LOC", "O"]
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
RIGHT = [(TEXT, [("Ada Moss", "PER"), ("Eskley", "LOC")])]
CHARACTERS = [[0, 8, "PER"], [14, 20, "LOC"]]


def objects(spans, keys=("start", "end", "label")):
    return [dict(zip(keys, span, strict=True)) for span in spans]


def read(folder, records, name="a.jsonl", **said):
    [documents] = read_corpus(save(folder / name, records), **said).splits.values()
    return contents(documents)


RECORDS = {
    "hugging face": {"id": "0", "tokens": TOKENS, "pos_tags": [1, 1, 2, 1, 3], "ner_tags": TAGS},
    "io": {"words": TOKENS, "labels": ["PER", "PER", "O", "LOC", "O"]},
    "text beside tags": {"text": TEXT, "tokens": TOKENS, "tags": TAGS, "spans": ["PER: Ada Moss"]},
    "spert": {
        "tokens": TOKENS,
        "entities": objects([[0, 2, "PER"], [3, 4, "LOC"]], ("start", "end", "type")),
    },
    "inclusive triples": {"tokens": TOKENS, "ner": [[0, 1, "PER"], [3, 3, "LOC"]]},
    "w2ner": {"sentence": TOKENS, "ner": [{"index": [0, 1], "type": "PER"}, {"index": [3], "type": "LOC"}]},
    "text beside token spans": {"text": TEXT, "tokens": TOKENS, "entities": [[0, 2, "PER"], [3, 4, "LOC"]]},
    "tokens beside text spans": {"text": TEXT, "tokens": TOKENS, "entities": CHARACTERS},
    "spacy example": [TEXT, {"entities": CHARACTERS}],
    "spacy doc": {"text": TEXT, "ents": objects(CHARACTERS), "tokens": [{"id": 0, "start": 0, "end": 3}]},
    "spacy groups": {"text": TEXT, "spans": {"sc": objects(CHARACTERS)}},
    "spacy annotator": {"classes": ["PER"], "annotations": [[TEXT, {"entities": CHARACTERS}], None]},
    "prodigy": {"text": TEXT, "spans": objects(CHARACTERS), "answer": "accept", "_view_id": "ner_manual"},
    "columns": {"text": TEXT, "entities": {"start": [0, 14], "end": [8, 20], "type": ["PER", "LOC"]}},
    "binder": {
        "text": TEXT,
        "entity_start_chars": [0, 14],
        "entity_end_chars": [8, 20],
        "entity_types": ["PER", "LOC"],
    },
    "words in a string": {"text": TEXT, "labels": TAGS},
    "labelled mentions": {"text": TEXT, "mentions": objects(CHARACTERS)},
    "brat's lines": {"text": TEXT, "entities": ["T1\tPER 0 8\tAda Moss", "T2\tLOC 14 20\tEskley"]},
    "spans in strings": {"text": TEXT, "entities": ["0 8 PER", "14 20 LOC"]},
    "beside predictions": {"tokens": TOKENS, "ner_tags": TAGS, "predictions": ["O"] * 5},
    "lemmas and links": {"tokens": TOKENS, "tags": TAGS, "lemmas": ["O"] * 5, "links": [[0, 2, "Q1"]]},
    "cluener": {"text": TEXT, "label": {"PER": {"Ada Moss": [[0, 7]]}, "LOC": {"Eskley": [[14, 19]]}}},
}


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_known_records_are_read_as_lines_or_as_an_array(tmp_path, record):
    assert read(tmp_path, [record]) == RIGHT
    assert read(tmp_path, json.dumps([record], indent=1), "a.json") == RIGHT
    assert read(tmp_path, [record], "a.txt") == RIGHT


@pytest.mark.parametrize(("key", "shift"), [("ner", 5), ("ners", 0)])
def test_documents_of_sentences_keep_their_sentences_and_their_name(tmp_path, key, shift):
    spans = [[[0 + at, 1 + at, "PER"], [3 + at, 3 + at, "LOC"]] for at in (0, shift)]
    file = save(tmp_path / "a.jsonlines", [{"doc_key": "d", "sentences": [TOKENS, TOKENS], key: spans}])
    documents = read_corpus(file).split("all")
    assert contents(documents) == RIGHT * 2
    assert {(document.parent, document.sentences) for document in documents} == {("d", ((0, 26),))}


@pytest.mark.parametrize(
    ("record", "setting", "said"),
    [
        ({"tokens": TOKENS, "ner_tags": [1, 2, 0, 3, 0]}, "tag_names", {"tag_names": NAMES}),
        ({"tokens": TOKENS, "bio": TAGS}, "label_key: bio", {"label_key": "bio"}),
        ({"text": TEXT, "gold": objects(CHARACTERS)}, "label_key: gold", {"label_key": "gold"}),
        ({"text": TEXT, "entities": [], "gold": CHARACTERS}, "label_key: gold", {"label_key": "gold"}),
        ({"tokens": TOKENS, "tags": ["O"] * 5, "ner_tags": TAGS}, "label_key", {"label_key": "ner_tags"}),
        ({"tokens": TOKENS, "ner_tags": TAGS, "fine": TAGS[::-1]}, "label_key", {"label_key": "ner_tags"}),
        (
            {"text": TEXT, "tokens": [], "ents": [], "spans": {"sc": CHARACTERS, "ruler": CHARACTERS[:1]}},
            "label_key",
            {"label_key": "spans.sc"},
        ),
        ({"body": TEXT, "spans": CHARACTERS}, "text_key", {"text_key": "body"}),
        ({"tokens": TOKENS, "ner": [[0, 2, "PER"], [3, 4, "LOC"]]}, "ends", {"ends": "exclusive"}),
        ({"text": TEXT, "spans": objects(CHARACTERS, "abc")}, "span_keys", {"span_keys": "a,b,c"}),
    ],
)
def test_a_record_in_doubt_names_the_setting_that_settles_it(tmp_path, record, setting, said):
    with pytest.raises(LabError, match=setting):
        read(tmp_path, [record])
    assert read(tmp_path, [record], **said) == RIGHT


@pytest.mark.parametrize(
    "labels",
    [
        {"tags": " ".join(TAGS)},
        {"entities": ["Ada Moss/PER"]},
        {"gold": [{"text": "Ada Moss", "type": "PER"}]},
        {"gold": {"PER": ["Ada Moss"]}},
        {"entities": [[0, 3, "B-PER"], [4, 8, "I-PER"]]},
        {"entities": [{"start": 0, "end": 8, "type": "PER", "children": [[4, 8, "PER"]]}]},
        {"entities": [[0, 8, "PER"]], "nested_entities": [[4, 8, "PER"]]},
        {"annotation": {"result": objects(CHARACTERS)}},
        {"starts": [0], "ends": [8]},
    ],
)
def test_labels_of_an_unknown_shape_are_refused(tmp_path, labels):
    with pytest.raises(LabError):
        read(tmp_path, [{"text": TEXT} | labels])
    assert read(tmp_path, [{"text": TEXT} | labels], label_key="") == [(TEXT, None)]


def test_a_texts_topics_and_source_are_no_labels(tmp_path):
    records = [
        {"text": TEXT, "tags": tags, "meta": {"page": 1}, "start_date": "May"} for tags in (["sea"], [])
    ]
    assert read(tmp_path, records) == [(TEXT, None)] * 2


def test_ends_that_cut_every_word_are_not_believed(tmp_path):
    records = [{"text": TEXT, "entities": [[0, 7, "PER"], [14, 19, "LOC"]]}] * 3
    with pytest.raises(LabError, match="ends: inclusive"):
        read(tmp_path, records)
    assert read(tmp_path, records, ends="inclusive") == RIGHT * 3


def test_prodigy_tasks_count_only_if_accepted(tmp_path):
    tasks = [
        {"text": TEXT, "spans": objects(CHARACTERS), "answer": answer} for answer in ("reject", "ignore")
    ]
    assert read(tmp_path, [*tasks, {"text": TEXT, "answer": "accept"}]) == [(TEXT, None)] * 2 + [(TEXT, ())]
    with pytest.raises(LabError, match="manual recipe"):
        read(tmp_path, [tasks[0] | {"_view_id": "ner"}])


def test_numbered_tags_find_their_names_in_parquet_or_beside_the_file(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    record = {"tokens": TOKENS, "ner_tags": [1, 2, 0, 3, 0]}
    info = {"features": {"ner_tags": {"feature": {"names": NAMES, "_type": "ClassLabel"}}}}
    table = arrow.Table.from_pylist([record], metadata={"huggingface": json.dumps({"info": info})})
    save(tmp_path / "hub" / "data" / "README.md", "")
    for split in ("train", "validation"):
        parquet.write_table(table, tmp_path / "hub" / "data" / f"{split}-00000-of-00001.parquet")
    assert contents(read_corpus(tmp_path / "hub").split("dev")) == RIGHT
    save(tmp_path / "a" / "dataset_info.json", [info])
    save(tmp_path / "b" / "label.json", [{name: number for number, name in enumerate(NAMES)}])
    assert read(tmp_path / "a", [record]) == read(tmp_path / "b", [record]) == RIGHT
    with pytest.raises(LabError, match="not a whole Parquet file"):
        read(tmp_path, "PAR1", "a.parquet")


def test_an_episode_gives_train_and_test(tmp_path):
    support = {"word": [TOKENS], "label": [["PER", "PER", "O", "LOC", "O"]]}
    query = {"word": [["to", "Brindle"]], "label": [["O", "LOC"]]}
    file = save(
        tmp_path / "a.jsonl", [{"support": query, "query": query}, {"support": support, "query": query}]
    )
    ids = [document.id for document in read_corpus(file).split("all")]
    assert ids == ["1/support/1", "1/query/1", "2/support/1", "2/query/1"]
    second = read_corpus(file, episode=2)
    assert contents(second.split("train")) == RIGHT
    assert contents(second.split("test")) == [("to Brindle", [("Brindle", "LOC")])]
    with pytest.raises(LabError, match="2 episodes, and no episode 3"):
        read_corpus(file, episode=3)


def test_given_sentences_name_a_run_but_leave_the_digests(tmp_path):
    text = "Mr. Moss left. He sailed."
    record = {
        "text": text,
        "ents": [],
        "tokens": [],
        "sents": [{"start": 0, "end": 14}, {"start": 15, "end": 25}],
    }
    given = read_corpus(save(tmp_path / "a.jsonl", [record]))
    write_documents(given.split("all"), tmp_path / "b.jsonl")
    assert read_corpus(tmp_path / "b.jsonl").split("all")[0].sentences == ((0, 14), (15, 25))
    plain = read_corpus(tmp_path / "a.jsonl", split_sentences=True)
    assert plain.digests == given.digests == Corpus({"all": (Document("x", text, ()),)}).digests
    assert plain.sentence_digests == {} != given.sentence_digests


def test_a_registered_format_is_found_read_written_and_checked(tmp_path, monkeypatch):
    for table in ("_entries", "_modules"):
        monkeypatch.setattr(FORMATS, table, dict(getattr(FORMATS, table)))

    def write(documents, path, writing):
        path.write_text("".join(f"{document.mentions[0].end}|{document.text}\n" for document in documents))

    @register_format("bars", [".bars"], write=write)
    def read_bars(path, reading):
        for line in path.read_text().splitlines():
            end, text = line.split("|")
            yield Document(str(next(reading.positions)), text, (Mention(0, int(end), "PER"),))

    written = (Document("1", TEXT, (Mention(0, 8, "PER"),)),)
    assert write_documents(written, tmp_path / "train.bars", "bars") == []
    assert read_corpus(tmp_path).splits == {"train": written}
    assert read(tmp_path, "3|Ada", "a.txt", format="bars") == [("Ada", [("Ada", "PER")])]
    with pytest.raises(LabError, match="outside"):
        read(tmp_path, "9|Ada", "a.bars")


def test_the_gold_beside_predictions_is_not_taken_for_them(tmp_path):
    gold = [Document("1", TEXT, ())]
    tagged = save(tmp_path / "a.jsonl", [{"tokens": TOKENS, "ner_tags": TAGS, "predictions": ["O"] * 5}])
    with pytest.raises(LabError, match="'ner_tags' and 'predictions'"):
        read_predictions(tagged, gold)
    assert contents(read_predictions(tagged, gold, on_note=print, label_key="predictions")) == [(TEXT, ())]
    dygie = {"sentences": [TOKENS], "ner": [[[0, 1, "PER"]]], "predicted_ner": [[[3, 3, "LOC", 4.2, 0.9]]]}
    found = read_predictions(save(tmp_path / "b.jsonl", [dygie]), gold, on_note=print)
    assert contents(found) == [(TEXT, [("Eskley", "LOC")])]


@pytest.mark.parametrize(
    ("record", "name"),
    [
        ({"tokens": TOKENS, "ner_tags": []}, "a.jsonl"),
        ({"text": TEXT, "entities": CHARACTERS, "status": "Discarded"}, "a.jsonl"),
        ({"text": TEXT, "label": []}, "unknown.jsonl"),
    ],
)
def test_a_record_that_nobody_labelled_is_unannotated(tmp_path, record, name):
    assert read(tmp_path, [record], name) == [(TEXT, None)]


def test_a_path_is_no_text_to_place_labels_in(tmp_path):
    with pytest.raises(LabError, match="address"):
        read(tmp_path, [{"text": "texts/news_2020_0001.txt", "entities": CHARACTERS}])


@pytest.mark.parametrize("tool", [{"answer": "accept"}, {"annotation_id": 1}], ids=["prodigy", "json-min"])
def test_answers_about_whole_texts_are_no_labels(tmp_path, tool):
    with pytest.raises(LabError, match="no span"):
        read(tmp_path, [{"text": TEXT, "label": "NEWS"} | tool])


def by_two(make):
    return [make(spans, user) for spans, user in ((CHARACTERS, 1), (CHARACTERS[:1], 2))]


def by_user(spans, user):
    return [span | {"user": user} for span in objects(spans, ("start_offset", "end_offset", "label"))]


def regions(spans):
    return [{"start": start, "end": end, "labels": [type]} for start, end, type in spans]


@pytest.mark.parametrize(
    "records",
    [
        by_two(lambda spans, user: {"text": TEXT, "spans": spans, "answer": "accept", "_annotator_id": user}),
        by_two(lambda spans, user: {"id": 7, "text": TEXT, "label": regions(spans), "annotator": user}),
        [{"text": TEXT, "annotations": [span for spans in by_two(by_user) for span in spans]}],
    ],
    ids=["prodigy", "label studio's json-min", "doccano"],
)
def test_two_annotators_labels_are_never_joined(tmp_path, records):
    with pytest.raises(LabError, match="as annotator"):
        read(tmp_path, records)
    assert read(tmp_path, records, annotator="1") == RIGHT
