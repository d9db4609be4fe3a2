"""Any input gives documents whose offsets are right, or a LabError."""

import json
import random
import re
from contextlib import suppress

import pytest

from lab.corpus import read_corpus
from lab.errors import LabError
from tests.corpus.helpers import save
from tests.corpus.test_columns import TABLES
from tests.corpus.test_exports import EXPORTS, TULA
from tests.corpus.test_records import RECORDS, TAGS, TEXT, TOKENS

PIECES = ["", " ", "\t", "\n", "\n\n", "\r", "#", "O", "B-", "B-X", "I-X|U-Y", "_", "-", "1-2", "9" * 30, "²"]
PIECES += ["-DOCSTART-", "NER=B-X", "T1", "0", ";", "😀", "北", "ก", "\ufeff", "\x00", "\xa0", '"', "[", "{"]
VALUES = [None, True, 0, 3, -1, 1.5, 10**30, "", " ", "O", "B-X", [], [[]], [0], [""], [0, 1], [0, 1, "X"]]
VALUES += [{}, {"start": 0}, {"a": []}, {"a": {"b": 1}}, [{}], [None], TOKENS, TAGS, TEXT]
KEYS = ["text", "tokens", "id", "split", "sents", "sentences", "mentions", "ner", "label", "data", "index"]
SEED_RECORDS = [
    *RECORDS.values(),
    *(export(TULA) for export in EXPORTS.values()),
    {"text": TEXT, "mentions": [{"start": 0, "end": 8, "type": "X"}], "sentences": [[0, 26]], "parent": "p"},
    {"sentences": TEXT, "ners": [[0, 7, "X"]]},
    {"doc_key": "d", "sentences": [TOKENS], "ner": [[[0, 1, "X"]]]},
    {part: {"word": [TOKENS], "label": [TAGS]} for part in ("support", "query")},
    {
        "context": TEXT,
        "entity_label": "X",
        "start_position": [0],
        "end_position": [1],
        "span_position": ["0;1"],
    },
    {"context": TEXT, "tag": "X", "start_positions": [0], "end_positions": [8], "spans": ["Ada Moss"]},
]
BRAT = "T1\tPER 0 8\tAda Moss\nT2\tLOC 0 3;14 20\tAda Eskley\nE1\tGo:T2\n#1\tAnnotatorNotes T1\tok\n"


def damaged_text(text, chance):
    parts = re.split(r"(\s)", text)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(parts))
        parts[at] = chance.choice([parts[at], ""]) + chance.choice([*PIECES, *parts])
    return "".join(parts)


def damaged_value(value, chance):
    if not value or not isinstance(value, list | dict) or chance.random() < 0.15:
        return chance.choice(VALUES)
    if isinstance(value, list):
        at = chance.randrange(len(value))
        return [*value[:at], damaged_value(value[at], chance), *value[at + chance.randint(0, 1) :]]
    key = chance.choice([*value, *value, chance.choice(KEYS)])
    return value | {key: damaged_value(value.get(key), chance)}


def damaged_table(folder, chance):
    return save(
        folder / chance.choice(["a.conll", "a.txt"]), damaged_text(chance.choice([*TABLES.values()]), chance)
    )


def damaged_records(folder, chance):
    record = chance.choice(SEED_RECORDS)
    records = chance.sample([record, damaged_value(record, chance)], chance.randint(1, 2))
    is_broken = chance.random() < 0.1
    return save(
        folder / "a.json", damaged_text(json.dumps(records, indent=1), chance) if is_broken else records
    )


def damaged_brat(folder, chance):
    save(folder / "a.txt", chance.choice([TEXT, TEXT, "\ufeff" + TEXT, damaged_text(TEXT, chance)]))
    return save(folder / "a.ann", damaged_text(BRAT, chance))


def is_read(path):
    with suppress(LabError):
        for document in (document for split in read_corpus(path).splits.values() for document in split):
            spans = [span for mention in document.mentions or () for span in mention.spans]
            assert all(0 <= start < end <= len(document.text) for start, end in [*spans, *document.sentences])
            assert all(isinstance(mention.type, str) and mention.type for mention in document.mentions or ())
        return True
    return False


@pytest.mark.parametrize("damaged", [damaged_table, damaged_records, damaged_brat])
def test_a_damaged_file_is_read_right_or_refused(tmp_path, damaged):
    outcomes = {is_read(damaged(tmp_path, random.Random(seed))) for seed in range(300)}
    assert outcomes == {True, False}
