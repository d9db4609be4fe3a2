"""`lab data check`, the limits, and the notes before training."""

import json
import random
from itertools import combinations

import pytest

from lab.corpus import Corpus, read_corpus, stream_documents, write_documents
from lab.corpus.audit import all_findings, training_notes
from lab.corpus.quality import limits
from lab.corpus.quality.label_errors import gazetteer_disagreements, inconsistent_labels
from lab.corpus.quality.overlap import SIMILARITY, near_duplicates
from lab.document import Document, Mention
from lab.errors import LabError
from tests.tiny import make_documents, parse

STORY = " ".join(f"слово{number}" for number in range(60))


def corpus_of(language="ru", **splits):
    return Corpus(
        {
            name: tuple(parse(text, str(at)) for at, text in enumerate(texts))
            for name, texts in splits.items()
        },
        language,
    )


def cases(findings):
    return {finding.kind: finding.cases for finding in findings}


def test_a_sound_corpus_has_no_findings():
    corpus = corpus_of(train=["[JOB мэр [CITY Тулы]]", "Да."], dev=["[JOB врач] из [CITY Омска]", "Да."])
    assert all_findings(corpus) + inconsistent_labels(corpus) + training_notes(corpus) == []


def test_each_fault_is_found_and_placed():
    corpus = corpus_of(
        train=[STORY, STORY + " ещё", "[JOB Ту]154", "[CITY Омск. Тула]"], dev=[STORY.upper(), "[CITY Сочи]"]
    )
    crossing = Document("x", "а б в", (Mention(0, 3, "JOB"), Mention(2, 5, "City")))
    found = cases(all_findings(Corpus({**corpus.splits, "test": (crossing,)}, "ru")))
    assert {kind: each[0][:32] for kind, each in found.items()} == {
        "leak": "dev/0 is 100% like train/0: 'СЛО",
        "duplicate": "train/1 is 98% like train/0: 'сл",
        "case": "'CITY' in train and 'City' in te",
        "missing_type": "train, which lacks City",
        "crossing": "test/x: JOB 'а б' at 0-3 and Cit",
        "misaligned": "train/2: JOB 'Ту' at 0-2, in 'Ту",
        "sentence_border": "train/3: CITY 'Омск. Тула' at 0-",
    }


def test_a_sentence_of_another_splits_document_is_found():
    sentence = " ".join(STORY.split()[10:20])
    [excerpt] = cases(all_findings(corpus_of(train=[STORY], dev=[sentence])))["excerpt"]
    assert excerpt.startswith("dev/0 is part of train/0")


def test_a_zero_width_space_in_the_last_document_is_named_before_training():
    texts = [f"[CITY Тула] {number}" for number in range(499)] + ["[CITY Омск\u200b]"]
    leak, edge = training_notes(corpus_of(train=texts, dev=texts[:1]))
    assert "dev/0 = train/0" in leak
    assert "train/499: CITY 'Омск\\u200b'" in edge


def test_near_duplicates_equal_a_comparison_of_every_pair():
    draw = random.Random(1)
    texts = [STORY.split()[: draw.randint(40, 60)] for _ in range(60)]
    for words in texts:
        for _ in range(draw.randint(0, 3)):
            words[draw.randrange(len(words))] = "иное"
    runs = [{tuple(words[at : at + 4]) for at in range(len(words) - 3)} for words in texts]
    expected = {}
    for a, b in combinations(range(60), 2):
        if len(runs[a] & runs[b]) / len(runs[a] | runs[b]) >= SIMILARITY:
            expected.setdefault(b, a)
    assert 10 < len(expected) < 50
    assert {b: a for a, b, _ in near_duplicates([" ".join(words) for words in texts])} == expected


def test_the_most_outnumbered_label_comes_first():
    corpus = corpus_of(train=["[A x] [B x]", "[CITY Тула] [CITY Тула] [CITY Тула]", "[JOB Тула]"])
    assert cases(inconsistent_labels(corpus))["inconsistent"] == (
        "'Тула' is CITY (3), but JOB (1) in train/2 at 0-4",
        "'x' is A (1), but B (1) in train/0 at 2-3",
    )


def test_a_gazetteer_finds_inflected_names(tmp_path):
    corpus = corpus_of(train=["в [JOB Туле], [CITY Туле] и Нижнем Новгороде"])
    (tmp_path / "g.csv").write_bytes("\ufeffName;Type\r\nТула;CITY\r\nНижний Новгород;CITY\r\n;\r\n".encode())
    assert cases(gazetteer_disagreements(corpus, tmp_path / "g.csv")) == {
        "gazetteer_type": ("train/0: 'Туле' at 2-6 is listed as CITY, but labelled JOB",),
        "gazetteer_unlabelled": ("train/0: 'Нижнем Новгороде' at 15-31 is listed as CITY",),
    }
    (tmp_path / "g.csv").write_text("name,type\nTula,City\n")
    with pytest.raises(LabError, match=r"line 2: .*Did you mean 'CITY'"):
        gazetteer_disagreements(corpus, tmp_path / "g.csv")


def test_the_command_keeps_control_characters_off_the_terminal(cli, tmp_path):
    write_documents([Document("\x1b[2J", "a b", (Mention(0, 2, "X"),))], tmp_path / "a.jsonl")
    assert "all/\\x1b[2J: X 'a '" in cli("data", "check", "a.jsonl").out
    assert (
        json.loads(cli("data", "check", "a.jsonl", "--json").out)["findings"][0]["kind"] == "invisible_edge"
    )


def test_stats_count_each_layer(cli, tmp_path):
    write_documents([parse("[A [B [C x]] [B y]] [A z]")], tmp_path / "a.jsonl")
    assert json.loads(cli("data", "stats", "a.jsonl", "--json", "--full").out)["all"]["layers"] == [2, 2, 1]
    assert "Layer 3 1" in " ".join(cli("data", "stats", "a.jsonl").out.split())


def test_limits_are_refused(tmp_path, monkeypatch):
    nested = tuple(Mention(0, end + 1, "X") for end in range(5000))
    write_documents([Document("a", "x" * 5000, nested)], tmp_path / "a.jsonl")
    with pytest.raises(LabError, match="'a' nests mentions past the limit of 100"):
        read_corpus(tmp_path / "a.jsonl")
    monkeypatch.setattr(limits, "MAX_CHARACTERS", 4999)
    with pytest.raises(LabError, match="5,000 characters"):
        read_corpus(tmp_path / "a.jsonl")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    with pytest.raises(LabError, match="limit for a file"):
        read_corpus(tmp_path / "a.jsonl")


def test_streaming_names_the_files_that_it_skips(tmp_path):
    write_documents(make_documents(2, 0), tmp_path / "a.jsonl")
    (tmp_path / "b.docx").touch()
    notes = []
    assert len(list(stream_documents(tmp_path, on_note=notes.append))) == 2
    assert "b.docx" in notes[0]


def test_runne_has_its_known_faults(shared):
    found = cases(all_findings(read_corpus(shared / "data" / "runne")))
    assert {kind: len(each) for kind, each in found.items()} == {
        "crossing": 60 + 17 + 7,
        "misaligned": 17,
        "sentence_border": 4 + 7 + 4,
    }
