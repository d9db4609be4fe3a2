"""The shapes in which JSON records hold their labels."""

import math
import re
import reprlib
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from lab.corpus.formats import jsonl, tags
from lab.corpus.formats.common import SAY_IT
from lab.corpus.layers import OUTSIDE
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
_NOT_ENTITIES = re.compile("relation|link|event|chunk|pos|token|word|sent|dep|head", re.IGNORECASE)
_SPAN_LINE = re.compile(r"(\d+) (\d+) (\S+)")  # RuNNE and NEREL on Hugging Face
_BRAT_LINE = re.compile(r"T\d+\t(\S+) (\d+ \d+(?:;\d+ \d+)*)\t(.*)", re.DOTALL)
_WRITTEN_LABELS = re.compile(r"""(?<![\w-])[BI]-\w+['"]?,? ['"]?(O|[BI]-\w+)\b|\bO O O\b|['"]start['"]:""")


class Label(NamedTuple):
    """Its spans are as the file counts them."""

    spans: list[Span]
    type: object
    quote: str | None = None
    confidence: float | None = None
    has_own_ends: bool = False  # its shape leaves no doubt about where it ends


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
    return is_offsets or _holds_spans(value, is_named=key in LABEL_KEYS) or _quotes_mentions(value)


def _quotes_mentions(value: Any) -> bool:
    """As [{"text": "Tula", "type": "CITY"}], {"CITY": ["Tula"]} and ["0 4 CITY"] do."""
    match value:
        case [dict() as item, *_]:
            return not (item.keys().isdisjoint(_TYPE_KEYS) or item.keys().isdisjoint(_QUOTE_KEYS))
        case [str() as line, *_]:
            return bool(_SPAN_LINE.fullmatch(line) or _BRAT_LINE.fullmatch(line))
        case dict() if value:
            return all(str(type).isupper() and isinstance(quotes, list) for type, quotes in value.items())
    return False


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


def refuse_second_labels(record: jsonl.Record, label_key: str, is_predicted: bool) -> None:
    """Another layer would be lost, and gold beside predictions would be scored in their place."""
    for key, value in record.items():
        if key == label_key or not isinstance(value, list) or not value or key in _OTHER_KEYS:
            continue
        if (is_predicted if "pred" in key.lower() else not _NOT_ENTITIES.search(key)) and (
            _are_entity_tags(key, record) or _is_label(value[0])
        ):
            raise LabError(
                f"both '{label_key}' and '{key}' may hold the labels. Say which, as label_key. {SAY_IT}"
            )


def _are_entity_tags(key: str, record: jsonl.Record) -> bool:
    if not holds_tags(cells := record[key], record):
        return False
    if re.search("ner|label|entit|pred", key.lower()):
        return True
    inside = Counter(str(cell) for cell in cells if cell != OUTSIDE)
    return tags.kind_of(inside) == "marked" and not tags.are_phrases(inside)


def _is_label(item: Any) -> bool:
    try:
        return isinstance(_parse_label(item, "", ReadSettings()).type, str)
    except LabError:
        return False


def parse_labels(value: Any, key: str, settings: ReadSettings, names: Sequence[str] | None) -> list[Label]:
    """`names` are those of types written as numbers."""
    items = _items(value, key)
    labels = [_parse_label(item, key, settings) for item in items]
    if any(label.type == OUTSIDE or str(label.type).startswith("I-") for label in labels) and all(
        tags.is_tag(str(label.type)) for label in labels
    ):
        raise LabError(
            f"'{key}' gives each token a span and a tag. Join the tokens of each mention into one."
        )
    for item in (item for item in items if isinstance(item, dict)):
        for inner, others in item.items():
            if isinstance(others, list) and others and "token" not in inner and _is_label(others[0]):
                raise LabError(f"a span of '{key}' has more spans in '{inner}'. List them all in '{key}'.")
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
        case str() if line := _SPAN_LINE.fullmatch(item):
            return Label([(jsonl.offset(line[1]), jsonl.offset(line[2]))], line[3])
        case str() if line := _BRAT_LINE.fullmatch(item):
            pairs = (map(jsonl.offset, pair.split()) for pair in line[2].split(";"))
            return Label([(start, end) for start, end in pairs], line[1], line[3], has_own_ends=True)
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
