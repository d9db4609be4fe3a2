"""CoNLL, token-span JSON, GLiNER and MRC-JSON."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.corpus import convert, read_corpus, write_documents
from lab.corpus.formats import FORMATS
from lab.corpus.formats.common import Writing
from lab.corpus.sentences import in_sentences
from lab.corpus.tokens import Tokeniser, join_tokens, split_fragments
from lab.document import Document, Mention
from lab.errors import LabError
from tests.corpus.helpers import as_sentence, sentence
from tests.tiny import parse

TOKEN_FORMATS = ["conll", "conll-bioes", "token-spans", "gliner", "mrc-li"]
CLEAN = "мэр\tB-JOB\tO\nТулы\tI-JOB\tB-CITY\n\n#\tO\tO\nОмск\tB-CITY\tO\n"
EXPECTED = (sentence("[JOB мэр [CITY Тулы]]", "1"), sentence("# [CITY Омск]", "2"))
TYPES = st.sampled_from(["CITY", "C++", "org:political", "ตำแหน่ง", "A_B & 5%", "B-cell"])
quick = settings(max_examples=25)


@st.composite
def token_corpora(draw, words, thai=False):
    documents = []
    for number, tokens in enumerate(
        draw(st.lists(st.lists(words, min_size=1, max_size=7), min_size=1, max_size=3))
    ):
        text, spans = join_tokens(["กรุงเทพ" * 2, *tokens] if thai else tokens, "th" if thai else None)
        borders = st.lists(st.sampled_from(spans), min_size=2, max_size=2).map(sorted)
        found = draw(st.lists(st.tuples(borders, TYPES), max_size=5))
        documents.append(
            Document(str(number + 1), text, tuple(Mention(a[0], b[1], t) for (a, b), t in found))
        )
    return tuple(map(as_sentence, documents))


def round_trip(documents, format, tokeniser=None):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "out" + FORMATS[format].suffixes[0])
        losses = write_documents(documents, path, format, Writing(tokeniser or Tokeniser()))
        return read_corpus(path).split("all"), losses


def read(folder, content, name="a.conll"):
    (folder / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return read_corpus(folder / name)


@pytest.mark.parametrize("format", TOKEN_FORMATS)
@quick
@given(
    written=token_corpora(
        st.sampled_from(["#", "O", "B-X", "_", "word"]) | st.text('аb1#",;😀', min_size=1, max_size=3)
    )
)
def test_tokenised_corpora_round_trip(format, written):
    assert round_trip(written, format, Tokeniser(pretokenised=True)) == (written, [])


@pytest.mark.parametrize("format", ["conll-bioes", "token-spans", "gliner"])
@quick
@given(written=token_corpora(st.sampled_from(["_", "40", "ปี", "ตุลา", "น.", "a"]), thai=True))
def test_thai_keeps_its_spaces(format, written):
    assert round_trip(written, format, Tokeniser("th")) == (written, [])


@pytest.mark.parametrize("format", [*TOKEN_FORMATS, "mrc"])
@quick
@given(text=st.text("аб 1,.\n\u200b", min_size=1), data=st.data())
def test_any_mention_survives_or_is_counted(format, text, data):
    span = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted).map(tuple)
    mention = st.builds(Mention.from_spans, st.lists(span, min_size=1, max_size=2), TYPES)
    written = Document("1", text + " я", tuple(data.draw(st.lists(mention, max_size=4))))
    [found], losses = round_trip([written], format)
    dropped = sum(int(loss.split()[-1][:-1]) for loss in losses if loss.startswith("Mentions dropped"))
    assert len(found.mentions) + dropped == len(split_fragments(written.mentions))
    assert bool(losses) == (replace(found, sentences=()) != written)


@pytest.mark.parametrize("format", [*TOKEN_FORMATS, "mrc"])
def test_nested_and_crossing_mentions_survive(format):
    spans = [(0, 21, "PROFESSION"), (12, 21, "PROFESSION"), (17, 21, "CITY"), (0, 16, "PROFESSION")]
    document = Document("1", "заместитель мэра Тулы", tuple(Mention(*span) for span in spans))
    [found], losses = round_trip([document], format)
    assert (found.mentions, losses) == (document.mentions, [])


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n\n", "\n \n\t\t\n\n"),
        CLEAN.replace("\t", "  "),
        CLEAN.replace("\n", "\t\n"),
        "# sent_id = 1\n# text = vitamin O\n" + CLEAN.replace("\n\n", "\n\n# a b\n"),
        "-DOCSTART- -X- -X- O\n\n" + CLEAN.replace("\n\n", "\n-DOCSTART-\n"),
        "Token\tOuter\tInner\n" + CLEAN,
        CLEAN.replace("I-JOB", "E-JOB").replace("B-CITY", "S-CITY"),
        CLEAN.replace("I-JOB", "L-JOB").replace("B-CITY", "U-CITY"),
        "мэр NN B-NP B-JOB O\nТулы NNP I-NP I-JOB B-CITY\n\n# SYM O O O\nОмск NNP B-NP B-CITY O\n",
        "1\tмэр\tB-JOB\tO\n2\tТулы\tI-JOB\tB-CITY\n\n1\t#\tO\tO\n2\tОмск\tB-CITY\tO\n",
    ],
)
@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
def test_conll_as_people_save_it(tmp_path, saved, name):
    assert (
        tuple(replace(found, parent=None) for found in read(tmp_path, saved, name).split("all")) == EXPECTED
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("в\tO", "2 columns"),
        ("#Тула\tB-CITY", "2 columns"),
        ("в\tCITY\tO", "'CITY' in column 2"),
        ("в\tB-\tO", "not a tag"),
        ("в\t0\tO", "'0'"),
    ],
)
def test_a_bad_conll_line_is_named(tmp_path, line, cause):
    with pytest.raises(LabError, match=f"a.conll, line 6: .*{cause}"):
        read(tmp_path, f"{CLEAN}{line}\n")


def test_tags_out_of_order_are_read_as_conlleval_does_and_named(tmp_path):
    corpus = read(tmp_path, "a O\nb I-X\nc I-Y\nd E-Y\ne B-X\n")
    assert corpus.split("all") == (sentence("a [X b] [Y c d] [X e]", "1"),)
    assert [note.split(", ")[1][:11] for note in corpus.notes] == [
        "line 2: I-X",
        "line 3: I-Y",
        "line 5: B-X",
    ]


def test_conll_from_a_spreadsheet(tmp_path):
    assert read(tmp_path, '""""\tO\r\n').split("all") == (sentence('"', "1"),)
    with pytest.raises(LabError, match="Separate the columns by tabs"):
        read(tmp_path, CLEAN.replace("\t", ";"))


def test_another_encoding_is_named_with_its_line(tmp_path):
    (tmp_path / "a.conll").write_bytes("a O\nТула O\n".encode("cp1251"))
    with pytest.raises(LabError, match=r"a\.conll is not UTF-8 .* line 2"):
        read_corpus(tmp_path / "a.conll")


def test_conll_2003_names_its_splits_its_own_way(tmp_path):
    for name in ("eng.train", "eng.testa", "eng.testb"):
        (tmp_path / name).write_text(CLEAN, encoding="utf-8")
    assert read_corpus(tmp_path).splits == dict.fromkeys(("train", "dev", "test"), EXPECTED)


def test_splits_and_shards_of_conll_are_found(tmp_path):
    for name in ("train-1.txt", "train-2.txt", "eng.dev", "x.test.iob2"):
        (tmp_path / name).write_text(CLEAN, encoding="utf-8")
    splits = read_corpus(tmp_path).splits
    assert [document.id for document in splits["train"]] == ["1", "2", "3", "4"]
    assert splits["dev"] == splits["test"] == EXPECTED


@pytest.mark.parametrize(
    "records",
    [
        [{"tokens": ["мэр", "Тулы"], "entities": [{"span": [1, 2], "entity_type": "CITY", "text": "Тулы"}]}],
        [{"tokenized_text": ["мэр", "Тулы"], "ner": [[1, 1, "CITY"]]}],
        [
            {
                "qas_id": f"0.{n}",
                "context": "мэр Тулы",
                "entity_label": type,
                "start_position": at,
                "end_position": at,
            }
            for n, (type, at) in enumerate([("CITY", [1]), ("JOB", [])])
        ],
        [{"id": "0.0", "context": "мэр Тулы", "tag": "CITY", "start_positions": [4], "end_positions": [8]}],
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_each_dialect_counts_its_own_way(tmp_path, records, indent):
    corpus = read(tmp_path, json.dumps(records, indent=indent), "mrc-ner.train")
    assert [as_sentence(found) for found in corpus.split("all")] == [sentence("мэр [CITY Тулы]", "1")]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ('{"tokens": ["a"], "entities": [{"span": [0, 2], "entity_type": "X"}]}]', "not a stretch"),
        ('{"tokens": ["a"], "entities": [{"span": [0, 1], "entity_type": "X", "text": "b"}]}]', "quotes 'b'"),
        ('{"tokens": ["a"], "entities": 7}]', "list of spans"),
        ('{"tokens": "a"}]', "list of strings"),
        ('{"tokens": []}', "final ']'"),
        ('{"tokens": []}][]', "not JSON"),
        ("7]", "JSON object"),
    ],
)
def test_a_bad_record_in_an_array_is_named(tmp_path, second, cause):
    with pytest.raises(LabError, match=f"a.json, line 3.*{cause}"):
        read(tmp_path, '[\n{"tokens": [], "entities": []},\n' + second, "a.json")


@pytest.mark.parametrize("ids", [["0.0", "0.1"], ["0.0", "1.1"], [0, 1], ["a", "b"]])
def test_mrc_records_of_one_context_are_one_document_whatever_their_ids(tmp_path, ids):
    records = [
        {"id": id, "context": "мэр Тулы", "tag": type, "start_positions": [start], "end_positions": [8]}
        for id, type, start in zip(ids, ("JOB", "CITY"), (0, 4), strict=True)
    ]
    assert read(tmp_path, records, "a.json").split("all") == (parse("[JOB мэр [CITY Тулы]]", "1"),)


def test_the_thai_form_has_eight_layers_and_marked_spaces(tmp_path):
    write_documents([Document("1", "40 ปี", (Mention(0, 5, "duration"),))], tmp_path / "a.jsonl")
    convert(tmp_path / "a.jsonl", tmp_path / "a.bioes", layers=8)
    rows = [line.split("\t") for line in (tmp_path / "a.bioes").read_text("utf-8").splitlines()]
    expected = [("40", "B"), ("_", "I"), ("ปี", "E")]
    assert rows == [*([token, f"{tag}-duration", *"OOOOOOO"] for token, tag in expected), [""]]


def test_sentences_keep_every_mention():
    parts = in_sentences(parse("We met in [CITY St. Louis]. Then [CITY Oslo].", "d"), "en")
    expected = [parse("We met in [CITY St. Louis].", "d-1"), parse("Then [CITY Oslo].", "d-2")]
    assert parts == [replace(part, parent="d") for part in expected]


@pytest.mark.parametrize(
    ("name", "format", "documents", "mentions"),
    [
        ("thai-nner", "conll-bioes", [71, 63, 68], [1405, 1230, 1670]),
        ("genia", "gliner", [1669, 1854], [4337, 5474]),
        ("danplus", "token-spans", [4383, 564, 565], [4040, 504, 566]),
    ],
)
def test_real_corpora_read_and_convert_whole(shared, tmp_path, name, format, documents, mentions):
    convert(shared / "data" / name, tmp_path / "out", format)
    corpus, copy = read_corpus(shared / "data" / name), read_corpus(tmp_path / "out")
    assert [len(split) for split in corpus.splits.values()] == documents
    assert [sum(len(d.mentions) for d in split) for split in corpus.splits.values()] == mentions
    assert replace(copy, splits={}, notes=()) == replace(corpus, splits={}, notes=())
    assert copy.digests == corpus.digests
