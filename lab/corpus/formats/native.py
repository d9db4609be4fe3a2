"""The lab's own format: lines of {"id", "text", "mentions": [{"start", "end", "type"}]}."""

import math
import reprlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lab.corpus.formats import jsonl
from lab.corpus.formats.common import ReadContext, Writing, checked_mention, checked_sentences
from lab.corpus.formats.labels import refuse_second_labels, refuse_unknown_labels
from lab.corpus.formats.table import Sample
from lab.document import Document, Mention, Span
from lab.errors import LabError

_DOCUMENT_KEYS = ("id", "text", "mentions", "sentences", "parent")
_MENTION_KEYS = {"start", "end", "type", "fragments", "confidence", "text"}


def recognises(sample: Sample) -> bool:
    return any("mentions" in record or isinstance(record.get("text"), str) for record in sample.records)


def read(path: Path, reading: ReadContext | None = None) -> Iterator[Document]:
    return jsonl.parse_each(jsonl.entries(path), parse, reading or ReadContext())


def write(documents: Iterable[Document], path: Path, writing: Writing | None = None) -> list[str]:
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


def parse(record: jsonl.Record, reading: ReadContext) -> Document:
    id = jsonl.checked_id(record["id"])
    text = jsonl.text_or_gold(record, "text", id, reading)
    jsonl.pass_over_keys(record, _DOCUMENT_KEYS, reading)
    mentions = jsonl.list_at(record, "mentions")
    if not mentions:
        refuse_unknown_labels(record, known=("mentions", "sentences"))
    elif reading.settings.format is None:
        refuse_second_labels(record, "mentions", reading.gold is not None)
    parsed = (
        None if mentions is None else tuple(_parse_mention(mention, text, reading) for mention in mentions)
    )
    return Document(
        id, text, parsed, _parse_sentences(record, text, reading), jsonl.parent_at(record, ["parent"])
    )


def _parse_sentences(record: jsonl.Record, text: str, reading: ReadContext) -> tuple[Span, ...]:
    match record.get("sentences"):
        case [[int(), int()], *_] as borders:
            return checked_sentences([_parse_span(span) for span in borders], text)
        case other if other:
            reading.passed_over["the key 'sentences'"] += 1
    return ()


def _parse_mention(record: Any, text: str, reading: ReadContext) -> Mention:
    if not isinstance(record, dict) or not ("start" in record and "end" in record and "type" in record):
        raise LabError(
            f"a mention needs 'start', 'end' and 'type', but this is {reprlib.repr(record)}. "
            "For spans of another shape, say label_key: mentions."
        )
    if not record.keys() <= _MENTION_KEYS:
        jsonl.pass_over_keys(record, _MENTION_KEYS, reading)
    confidence, quote = record.get("confidence"), record.get("text")
    if confidence is not None and (type(confidence) not in (int, float) or not abs(confidence) < math.inf):
        raise LabError(f"'confidence' must be a number, not {reprlib.repr(confidence)}.")
    whole = jsonl.offset(record["start"]), jsonl.offset(record["end"])
    fragments = jsonl.list_at(record, "fragments")
    spans = [*map(_parse_span, fragments)] if fragments else [whole]
    mention = checked_mention(spans, record["type"], text, None if quote is None else str(quote), confidence)
    if (mention.start, mention.end) != whole:
        raise LabError(f"the fragments cover {mention.start}-{mention.end}, not {whole[0]}-{whole[1]}.")
    return mention


def _parse_span(span: Any) -> Span:
    if not isinstance(span, list) or len(span) != 2:
        raise LabError(f"a fragment or a sentence must be [start, end], not {reprlib.repr(span)}.")
    return jsonl.offset(span[0]), jsonl.offset(span[1])
