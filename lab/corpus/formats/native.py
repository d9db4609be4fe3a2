"""The lab's own format: lines of {"id", "text", "mentions": [{"start", "end", "type"}]}."""

import math
import reprlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lab.corpus.formats import jsonl
from lab.corpus.formats.common import Reading, checked_mention
from lab.document import Document, Mention, Span
from lab.errors import LabError

_DOCUMENT_KEYS = ("id", "text", "mentions", "sentences", "parent")
_MENTION_KEYS = ("start", "end", "type", "fragments", "confidence", "text")


def read(path: Path) -> Iterator[Document]:
    return jsonl.parse_each(jsonl.entries(path), parse, Reading())


def write(documents: Iterable[Document], path: Path) -> list[str]:
    """Write the documents. The format loses nothing, so the list of losses is empty."""
    jsonl.write(map(to_line, documents), path)
    return []


def to_line(document: Document) -> str:
    record: jsonl.Record = {"id": document.id, "text": document.text}
    if document.mentions is not None:
        record["mentions"] = [_to_record(mention) for mention in document.mentions]
    if document.sentences:
        record["sentences"] = document.sentences
    if document.parent is not None:
        record["parent"] = document.parent
    return jsonl.to_line(record)


def _to_record(mention: Mention) -> jsonl.Record:
    record: jsonl.Record = {"start": mention.start, "end": mention.end, "type": mention.type}
    if mention.fragments:
        record["fragments"] = mention.fragments
    if mention.confidence is not None:
        record["confidence"] = mention.confidence
    return record


def parse(record: jsonl.Record, reading: Reading) -> Document:
    reading.formats.add("native")
    id, text = jsonl.id_and_text(record, "text", reading)
    jsonl.pass_over_keys(record, _DOCUMENT_KEYS, reading)
    sentences = tuple(map(_parse_fragment, jsonl.list_at(record, "sentences") or ()))
    parent = None if record.get("parent") is None else jsonl.checked_id(record["parent"])
    if "mentions" not in record:
        jsonl.refuse_labels_elsewhere(
            record | {"sentences": None}, '"mentions": [{"start": 0, "end": 4, "type": "CITY"}]'
        )
    if (mentions := jsonl.list_at(record, "mentions")) is None:
        return Document(id, text, None, sentences, parent)
    parsed = tuple(_parse_mention(mention, text, reading) for mention in mentions)
    return Document(id, text, parsed, sentences, parent)


def _parse_mention(record: Any, text: str, reading: Reading) -> Mention:
    if not isinstance(record, dict) or not record.keys() >= {"start", "end", "type"}:
        raise LabError(f"a mention needs 'start', 'end' and 'type', but this is {reprlib.repr(record)}.")
    jsonl.pass_over_keys(record, _MENTION_KEYS, reading)
    confidence, quote = record.get("confidence"), record.get("text")
    if confidence is not None and (type(confidence) not in (int, float) or not abs(confidence) < math.inf):
        raise LabError(f"'confidence' must be a number, not {reprlib.repr(confidence)}.")
    whole = jsonl.offset(record["start"]), jsonl.offset(record["end"])
    spans = [_parse_fragment(fragment) for fragment in jsonl.list_at(record, "fragments") or ()] or [whole]
    mention = checked_mention(spans, record["type"], text, None if quote is None else str(quote), confidence)
    if (mention.start, mention.end) != whole:
        raise LabError(f"the fragments cover {mention.start}-{mention.end}, not {whole[0]}-{whole[1]}.")
    return mention


def _parse_fragment(fragment: Any) -> Span:
    if not isinstance(fragment, list) or len(fragment) != 2:
        raise LabError(f"a fragment must be [start, end], not {reprlib.repr(fragment)}.")
    return jsonl.offset(fragment[0]), jsonl.offset(fragment[1])
