"""The shapes in which JSON records hold their labels."""

import math
import re
import reprlib
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from lab.corpus.formats import jsonl, tags
from lab.corpus.formats.common import SAY_IT
from lab.corpus.settings import ReadSettings
from lab.document import Span
from lab.errors import LabError

LABEL_KEYS = (
    *("entities", "entity_mentions", "ents", "spans", "ner", "ners", "annotations", "mentions"),
    *("ner_tags", "tags", "labels", "label"),
)
_OFTEN_TOPICS = ("tags", "label", "labels", "spans")  # their strings need not be labels of mentions
# These look like labels, and are known to be something else.
_OTHER_KEYS = ("tokens", "words", "sents", "relations", "clusters", "meta", "bbox", "bboxes", "offsets")
_START_KEYS = ("start", "start_offset", "start_char", "start_idx", "start_pos", "begin")
_END_KEYS = ("end", "end_offset", "end_char", "end_idx", "end_pos")
_TYPE_KEYS = ("type", "label", "entity_type", "entity_group", "tag", "category")
_QUOTE_KEYS = ("text", "entity", "mention")
_WRITTEN_LABELS = re.compile(r"""(?<![\w-])[BI]-\w+['"]?,? ['"]?(O|[BI]-\w+)\b|\bO O O\b|['"]start['"]:""")


class Label(NamedTuple):
    """Its spans are as the file counts them."""

    spans: list[Span]
    type: object
    quote: str | None = None
    confidence: float | None = None
    has_own_ends: bool = False  # a list of its tokens leaves no doubt about where it ends


def holds_tags(value: Any, record: jsonl.Record) -> bool:
    """Whether this is a tag for each token, as names or as numbers."""
    if not isinstance(value, list) or not value:
        return False
    if all(isinstance(item, str) for item in value):
        return any(map(tags.is_tag, value))
    lists = (other for other in record.values() if isinstance(other, list) and other is not value)
    has_tokens = any(len(other) == len(value) and isinstance(other[0], str) for other in lists)
    return has_tokens and all(type(item) is int for item in value)


def holds_labels(key: str, record: jsonl.Record) -> bool:
    """Whether the key holds what may be labels, in a shape that the lab reads or not."""
    value = record.get(key)
    if holds_tags(value, record) or (value and key in LABEL_KEYS and key not in _OFTEN_TOPICS):
        return True
    if isinstance(value, str):
        return key != "text" and bool(_WRITTEN_LABELS.search(value[:1000]))
    is_offsets = isinstance(value, list) and bool(value) and bool(re.search("start|begin", key))
    return is_offsets or _holds_spans(value, is_named=key in LABEL_KEYS)


def _holds_spans(value: Any, is_named: bool, depth: int = 0) -> bool:
    if depth > 4:
        return False
    if isinstance(value, dict):
        has_offsets = any(re.search("start|begin|span|offset|index", str(key).lower()) for key in value)
        if depth and (is_named or has_offsets):
            return True
        return any(_holds_spans(item, is_named, depth + 1) for item in value.values())
    if isinstance(value, list) and value:
        return (bool(depth) and (is_named or any(type(item) is int for item in value))) or any(
            _holds_spans(item, is_named, depth + 1) for item in value[:10]
        )
    return False


def refuse_unknown_labels(record: jsonl.Record, known: Collection[str]) -> None:
    """A document with labels under another key would otherwise pass for one that has none."""
    for key in record:
        if key not in known and key not in _OTHER_KEYS and holds_labels(key, record):
            raise LabError(
                f"'{key}' seems to hold labels. To read them, say label_key: {key}. If the file has none, "
                f"say label_key: ''. {SAY_IT}"
            )


def parse_labels(value: Any, key: str, settings: ReadSettings, names: Sequence[str] | None) -> list[Label]:
    """`names` are those of types written as numbers."""
    labels = [_parse_label(item, key, settings) for item in _items(value, key)]
    return [_named(label, names) if type(label.type) is int else label for label in labels]


def _named(label: Label, names: Sequence[str] | None) -> Label:
    if not names or label.type not in range(len(names)):
        raise LabError(
            f"the type {label.type} is a number with no name. List the names as tag_names. {SAY_IT}"
        )
    return label._replace(type=names[int(str(label.type))])


def _items(value: Any, key: str) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and all(isinstance(items, list) for items in value.values()):
        if not value.keys().isdisjoint(_START_KEYS) and len({len(items) for items in value.values()}) == 1:
            return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
        return [item for group in value.values() for item in group]  # spaCy's groups of spans
    if isinstance(value, dict) and all(isinstance(places, dict) for places in value.values()):
        return [  # CLUENER's {type: {quote: [[start, end]]}}
            {"span": span, "type": type, "text": quote}
            for type, places in value.items()
            for quote in places
            for span in jsonl.list_at(places, quote) or ()
        ]
    raise LabError(f"'{key}' must be a list of spans or tags, not {reprlib.repr(value)}.")


def _parse_label(item: Any, key: str, settings: ReadSettings) -> Label:
    match item:
        case [start, end, str() as type] | [str() as type, start, end] | [start, end, type]:
            return Label([(jsonl.offset(start), jsonl.offset(end))], type)
        case dict() if label := _parse_object(item, settings.span_keys):
            return label
    raise LabError(
        f"each of '{key}' needs one start, end and type, unlike {reprlib.repr(item)}. "
        f"Name their keys, as in span_keys: [from, to, kind]. {SAY_IT}"
    )


def _parse_object(item: jsonl.Record, said: tuple[str, str, str] | None) -> Label | None:
    keys: Sequence[Sequence[str]] = [[key] for key in said] if said else [_START_KEYS, _END_KEYS, _TYPE_KEYS]
    starts, ends, types = ([item[key] for key in names if item.get(key) is not None] for names in keys)
    if not types or any(type != types[0] for type in types):
        return None
    quotes = (item.get(key) for key in _QUOTE_KEYS if key not in (said or ()))
    quote = next((quote for quote in quotes if isinstance(quote, str)), None)
    match starts, ends, item.get("span") or item.get("offset"), item.get("index"):
        case ([start], [end], _, _) | ([], [], [start, end], _):
            return Label([(jsonl.offset(start), jsonl.offset(end))], types[0], quote, _confidence(item))
        case [], [], None, [_, *_] as tokens:  # W2NER lists them, for the sake of discontinuous mentions
            spans: list[Span] = []
            for at in sorted(set(map(jsonl.offset, tokens))):
                start = spans.pop()[0] if spans and spans[-1][1] == at else at
                spans.append((start, at + 1))
            return Label(spans, types[0], quote, _confidence(item), has_own_ends=True)
    return None


def _confidence(item: jsonl.Record) -> float | None:
    value = item.get("confidence", item.get("score"))
    return value if isinstance(value, float) and math.isfinite(value) else None
