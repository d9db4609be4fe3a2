import json
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.corpus import read_corpus, read_predictions, write_documents
from lab.corpus.formats import native
from lab.corpus.tokens import split_fragments
from lab.document import Document, Mention
from lab.errors import LabError

TEXT = "Новости\nМэр Тулы уехал\nв Омск"
LABELS = "T1\tCITY 12 16\tТулы\nT2\tCITY 25 29\tОмск\n"
CITIES = (Mention(12, 16, "CITY"), Mention(25, 29, "CITY"))
LINE = native.to_line(Document("a", TEXT, CITIES))


@st.composite
def documents(draw):
    text = draw(st.text(min_size=1) | st.text("аб 1;\t\n\r\x85\u2028\ufeff😀", min_size=1))
    span = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted).map(tuple)
    types = st.sampled_from(["CITY", "C++", "org:political", "ตำแหน่ง"])
    mention = st.builds(Mention.from_spans, st.lists(span, min_size=1, max_size=3), types)
    id = draw(st.text("ab07/.%: я", min_size=1, max_size=6))
    return Document(id, text, draw(st.none() | st.lists(mention, max_size=5).map(tuple)))


corpora = st.lists(documents(), min_size=1, max_size=4, unique_by=lambda document: document.id)


def round_trip(written, format):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "out" if format == "brat" else "out.jsonl")
        losses = write_documents(written, path, format)
        return set(read_predictions(path, written) if "submission" in format else read(path)), losses


def read(path):
    return read_corpus(path).split("all")


def read_brat(folder, text=TEXT, labels=LABELS):
    (folder / "a.txt").write_bytes(text.encode())
    (folder / "a.ann").write_bytes(labels.encode())
    return read(folder)[0]


@pytest.mark.parametrize("format", ["native", "brat"])
@given(written=corpora)
def test_lossless_formats_round_trip(format, written):
    assert round_trip(written, format) == (set(written), [])


@given(written=corpora)
def test_runne_loses_only_what_joins_fragments_and_says_so(written):
    found, losses = round_trip(written, "runne")
    assert found == {replace(d, mentions=d.mentions and split_fragments(d.mentions)) for d in written}
    assert bool(losses) == any(m.fragments for d in written for m in d.mentions or ())


@given(document=documents())
def test_a_native_line_is_one_line(document):
    assert len(native.to_line(document).splitlines()) == 1


@pytest.mark.parametrize("format", ["native", "brat", "runne", "runne-submission"])
def test_nested_and_crossing_mentions_survive(format):
    spans = [(0, 21, "PROFESSION"), (12, 21, "PROFESSION"), (17, 21, "CITY"), (0, 16, "PROFESSION")]
    document = Document("0", "заместитель мэра Тулы", tuple(Mention(*span) for span in spans))
    assert round_trip([document], format)[0] == {document}


def test_runne_has_inclusive_ends_and_numbers_for_ids(tmp_path):
    mention = Mention.from_spans([(0, 3), (9, 13)], "X", confidence=0.5)
    losses = write_documents([Document("7", "мэр всей Тулы", (mention,))], tmp_path / "a", "runne-submission")
    assert json.loads((tmp_path / "a").read_text()) == {"id": 7, "ners": [[0, 2, "X"], [9, 12, "X"]]}
    assert [loss.split()[0] for loss in losses] == ["Discontinuous", "Confidences", "Texts"]
    assert all(loss.endswith(": 1.") for loss in losses)


def test_a_numeric_id_is_the_same_with_a_decimal_point(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": 7.0, "sentences": "ab", "ners": [[0.0, 1.0, "X"]]}')
    assert read(tmp_path / "a.jsonl") == (Document("7", "ab", (Mention(0, 2, "X"),)),)


def test_a_submission_that_overruns_the_gold_text_doubts_the_split(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": 0, "ners": [[0, 9, "X"]]}')
    with pytest.raises(LabError, match="right split"):
        read_predictions(tmp_path / "a.jsonl", [Document("0", "ab", ())])


def test_native_keeps_confidence_and_tells_unannotated_from_empty(tmp_path):
    written = [
        Document("a", "x", (Mention(0, 1, "X", confidence=0.25),)),
        Document("b", "y"),
        Document("c", "z", ()),
    ]
    native.write(written, tmp_path / "a.jsonl")
    found = list(native.read(tmp_path / "a.jsonl"))
    assert found == written
    assert found[0].mentions[0].confidence == 0.25
    assert json.loads(native.to_line(written[1])) == {"id": "b", "text": "y"}


@pytest.mark.parametrize(
    "saved", [LINE, f"\ufeff{LINE}\r\n", f"\n \n{LINE}\n\n", f"{LINE}\r", LINE.replace("12", "12.0")]
)
def test_lines_as_people_save_them(tmp_path, saved):
    (tmp_path / "a.jsonl").write_bytes(saved.encode())
    assert read(tmp_path / "a.jsonl") == (Document("a", TEXT, CITIES),)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "ab', "not JSON"),
        ("[1]", "JSON object"),
        ("[" * 100_000, "cannot read this JSON"),
        ('{"text": "a", "text": "b"}', "'text' is given twice"),
        ('{"text": "\\ud83d"}', "half of a character"),
        ('{"body": "ab"}', "no 'text'"),
        ('{"id": null, "text": "ab"}', "'id' must be"),
        ('{"text": "ab", "spans": [[0, 1, "X"]]}', "'spans' seems to hold labels"),
        ('{"text": "ab", "mentions": [[0, 1, "X"]]}', "needs 'start'"),
        ('{"text": "ab", "mentions": [{"start": 0, "end": 3, "type": "X"}]}', "outside the text"),
        ('{"text": "ab", "mentions": [{"start": 1, "end": 1, "type": "X"}]}', "end after"),
        ('{"text": "ab", "mentions": [{"start": 0.5, "end": 1, "type": "X"}]}', "whole number"),
        ('{"text": "ab", "mentions": [{"start": 0, "end": 1, "type": ""}]}', "must be a name"),
        ('{"text": "ab", "mentions": [{"start": 0, "end": 1, "type": "X", "text": "ab"}]}', "quotes 'ab'"),
        ('{"text": "ab", "mentions": [{"start": 0, "end": 2, "type": "X", "fragments": [[0, 1]]}]}', "cover"),
        ('{"text": "a b", "sentences": [[0, 1]]}', "cover all of it"),
        ('{"id": 1, "ners": []}', "lab score"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    (tmp_path / "a.jsonl").write_text(f"{LINE}\n\n{line}\n", encoding="utf-8")
    with pytest.raises(LabError, match=f"a.jsonl, line 3: .*{cause}"):
        read(tmp_path / "a.jsonl")


@pytest.mark.parametrize(
    "labels", [LABELS.strip(), "\ufeff" + LABELS.replace("\n", " \r\n\r\n"), LABELS.replace("\t", "  ")]
)
def test_brat_labels_as_people_save_them(tmp_path, labels):
    assert read_brat(tmp_path, labels=labels) == Document("a", TEXT, CITIES)


@pytest.mark.parametrize("labels", [LABELS, "T1\tCITY 13 17\tТулы\r\nT2\tCITY 27 31\tОмск\r\n"])
def test_brat_with_crlf_reads_whichever_way_the_offsets_count(tmp_path, labels):
    document = read_brat(tmp_path, TEXT.replace("\n", "\r\n"), labels)
    assert [document.quote(mention) for mention in document.mentions] == ["Тулы", "Омск"]


def test_brat_offsets_that_miss_their_quote_name_the_line(tmp_path):
    with pytest.raises(LabError, match=r"a\.ann, line 2: .*quotes 'Омск'"):
        read_brat(tmp_path, TEXT.replace("\n", "\r\n"), "T1\tCITY 13 17\tТулы\r\nT2\tCITY 25 29\tОмск\r\n")


def test_brat_passes_over_other_annotations_and_counts_them(tmp_path):
    others = (
        "R1\tNEAR Arg1:T1 Arg2:T2\nE1\tMOVE:T3 To:T2\nT3\tMOVE 17 22\tуехал\nA1\tOld T1\nM1\tOld T2\n"
        "N1\tReference T1 Wikidata:Q2770\tТула\n#1\tAnnotatorNotes T1\tда\n*\tAlias T1 T2\n"
    )
    assert read_brat(tmp_path, labels=others + LABELS).mentions == CITIES
    others_note, trigger_note = read_corpus(tmp_path).notes
    assert "7 times" in others_note and "trigger" in trigger_note


def test_brat_fragments_may_be_listed_backwards(tmp_path):
    document = read_brat(tmp_path, labels="T1\tX 25 29;8 11\tОмск Мэр\n")
    assert document.mentions == (Mention(8, 29, "X", ((8, 11), (25, 29))),)


def test_brat_refuses_a_line_that_it_does_not_know(tmp_path):
    with pytest.raises(LabError, match=r"a\.ann, line 3: expected an id"):
        read_brat(tmp_path, labels=LABELS + "CITY 12 16\tТулы\n")


def test_a_failed_brat_write_leaves_nothing(tmp_path):
    with pytest.raises(LabError, match="has a space"):
        write_documents([Document("a", "x", (Mention(0, 1, "A B"),))], tmp_path / "out", "brat")
    assert not list(tmp_path.iterdir())


def test_brat_passes_over_the_rest_of_a_quote_that_a_line_break_cut(tmp_path):
    document = read_brat(tmp_path, labels="T1\tX 17 29\tуехал\nв Омск\n")
    assert document.mentions == (Mention(17, 29, "X"),)
    assert "a.ann, line 2" in read_corpus(tmp_path).notes[0]


@pytest.mark.parametrize("shift", [0, 1])
def test_brat_offsets_may_count_a_byte_order_mark(tmp_path, shift):
    labels = f"T1\tCITY {12 + shift} {16 + shift}\tТулы\n"
    assert read_brat(tmp_path, "\ufeff" + TEXT, labels) == Document("a", TEXT, CITIES[:1])


def test_a_brat_mention_may_lack_its_quote(tmp_path):
    assert read_brat(tmp_path, TEXT, "T1\tCITY 12 16\n") == Document("a", TEXT, CITIES[:1])
