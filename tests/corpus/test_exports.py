"""Label Studio and doccano, which are only read."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.corpus import read_corpus
from lab.document import Document, Mention
from lab.errors import LabError


def regions(document):
    return [
        {"start": m.start, "end": m.end, "text": document.quote(m).replace("\n", "\\n"), "labels": [m.type]}
        for m in document.mentions
    ]


def annotation(document, author=1, **more):
    results = [{"type": "labels", "value": region} for region in regions(document)]
    return {"completed_by": author, "result": results, **more}


def task(document, *annotations):
    return {"id": document.id, "data": {"text": document.text}, "annotations": list(annotations)}


EXPORTS = {
    "label-studio": lambda d: task(d, annotation(d)),
    "json-min": lambda d: {"id": d.id, "text": d.text, "ner": regions(d), "annotator": 1, "annotation_id": 5},
    "doccano": lambda d: {
        "id": d.id,
        "text": d.text,
        "label": [[m.start, m.end, m.type] for m in d.mentions],
    },
    "doccano-relations": lambda d: {
        "id": d.id,
        "text": d.text,
        "entities": [{"label": m.type, "start_offset": m.start, "end_offset": m.end} for m in d.mentions],
        "relations": [],
    },
}
TULA = Document("7", "мэр Тулы", (Mention(4, 8, "CITY"),))
MAYOR = Document("7", "мэр Тулы", (Mention(0, 8, "JOB"),))


def read(records, annotator=None):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "export.json").write_text(json.dumps(records))
        return read_corpus(Path(folder), annotator=annotator)


@pytest.mark.parametrize("export", EXPORTS)
@given(text=st.text("аб \n", min_size=1), data=st.data())
def test_an_export_gives_back_its_document(export, text, data):
    span = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    document = Document(
        "a", text, tuple(Mention(*each, "C++") for each in data.draw(st.lists(span, max_size=4)))
    )
    assert read([EXPORTS[export](document)]).split("all") == (document,)


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize(
    ("before", "counted"),
    [("😀😀 ", 5), ("😀😀 ", 3), ("🇷🇺 ", 5), ("а\r\nб\r\n", 4), ("а\r\nб\r\n", 6), ("и\u0306 ", 3)],
)
def test_offsets_that_a_browser_counted_are_placed(export, before, counted):
    text = before + "мэр Тулы приехал"
    record = EXPORTS[export](
        Document("7", "x" * counted + "мэр Тулы", (Mention(counted + 4, counted + 8, "CITY"),))
    )
    record.get("data", record)["text"] = text
    corpus = read([record])
    assert corpus.split("all") == (Document("7", text, (Mention(len(before) + 4, len(before) + 8, "CITY"),)),)
    assert ("were read as" in " ".join(corpus.notes)) == (counted != len(before))


@pytest.mark.parametrize(
    ("text", "start", "end", "meant"),
    [
        ("👨\u200d🚒 глава Тулы приехал", 8, 12, "Тулы"),  # in graphemes
        ("😀 Ту154 сел", 3, 5, "Ту"),
        ("😀ฉันไปกรุงเทพพรุ่งนี้", 7, 14, "กรุงเทพ"),
        ("ฉันไปกรุงเทพ พรุ่งนี้", 5, 12, "กรุงเทพ"),
        ("ที่นี่มีรถ BTS1 วิ่งผ่านทุกวันตลอดปี", 11, 14, "BTS"),
    ],
)
def test_doccano_counts_utf16_units_unless_only_others_cut_no_word(text, start, end, meant):
    [document] = read([{"text": text, "label": [[start, end, "X"]]}]).split("all")
    assert [*map(document.quote, document.mentions)] == [meant]


def test_a_skipped_task_is_unannotated():
    corpus = read([task(TULA, annotation(TULA, was_cancelled=True))])
    assert corpus.split("all") == (Document("7", TULA.text),)
    [note] = corpus.notes
    assert note.startswith("Passed over a cancelled annotation in ") and "export.json" in note


def test_annotators_who_differ_must_be_chosen_between():
    records = [task(TULA, annotation(TULA, 1), annotation(MAYOR, 2))]
    with pytest.raises(LabError, match=r"record 1: task 7 .* annotators 1, 2"):
        read(records)
    with pytest.raises(LabError, match="no labels by '3'"):
        read(records, "3")
    assert read(records, "2").split("all") == (MAYOR,)
    assert read([task(TULA, annotation(MAYOR), annotation(TULA, ground_truth=True))]).split("all") == (TULA,)


def test_offsets_that_miss_their_quote_are_refused():
    with pytest.raises(LabError, match=r"export\.json, line 1, record 1: .*quotes 'Тулы'"):
        read([task(Document("7", "😀мэр Тулы"), annotation(TULA))])


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (
            {"type": "hypertextlabels", "value": {"start": "/p[1]", "hypertextlabels": ["X"]}},
            "hypertextlabels",
        ),
        ({"type": "taxonomy", "value": {"start": 0, "end": 3, "taxonomy": [["X"]]}}, "taxonomy"),
        ({"type": "choices", "value": {"choices": ["news"]}}, "no labelled span"),
    ],
)
def test_results_that_are_no_labelled_spans_never_make_a_text_free_of_mentions(result, cause):
    with pytest.raises(LabError, match=cause):
        read([task(TULA, {"completed_by": 1, "result": [result]})])


def test_a_regions_comment_and_a_region_with_no_label_are_passed_over():
    labelled = annotation(TULA)
    region = labelled["result"][0] | {"id": "a"}
    comment = {"id": "a", "type": "textarea", "value": {"start": 4, "end": 8, "text": ["sure"]}}
    bare = {"id": "b", "type": "labels", "value": {"start": 0, "end": 3, "labels": []}}
    corpus = read([task(TULA, labelled | {"result": [region, comment, bare]})])
    assert (corpus.split("all"), len(corpus.notes)) == ((TULA,), 2)


def test_the_address_of_a_text_is_no_text():
    with pytest.raises(LabError, match="address s3://"):
        read([task(Document("7", "s3://bucket/a.txt"))])
