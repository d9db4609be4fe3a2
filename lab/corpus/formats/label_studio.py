"""Label Studio's JSON export, with a record per task, and its JSON-MIN, with one per annotation."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from lab.corpus.formats import counting, jsonl
from lab.corpus.formats.common import SAY_IT, ReadContext, checked_mention, fits, refuse_address
from lab.corpus.formats.table import Sample
from lab.document import Document, Mention, Span
from lab.errors import LabError

_UNITS = (counting.CHARACTERS, counting.UTF16, counting.ONE_FOR_CRLF)  # they differ by version
_SKIPPED = ("was_cancelled", "skipped")


class _Region(NamedTuple):
    span: Span
    types: list[object]
    quote: str | None


def recognises(sample: Sample) -> bool:
    return any(
        "mentions" not in record
        and (
            _is_task(record)
            or "annotation_id" in record
            or any("labels" in region for region in _regions(record))
        )
        for record in sample.records
    )


def _is_task(record: jsonl.Record) -> bool:
    return isinstance(record.get("data"), dict) and ("text" not in record or "annotations" in record)


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    for_file = replace(reading, passed_over=Counter())
    documents = list(jsonl.parse_each(jsonl.entries(path), _parse, for_file))
    reading.passed_over.update({f"{what} in {path}": times for what, times in for_file.passed_over.items()})
    other_kinds = [what for what in for_file.passed_over if what.startswith("a result")]
    if other_kinds and not any(document.mentions for document in documents):
        raise LabError(f"{path} has {other_kinds[0]}, but no labelled span. Is this a project with <Labels>?")
    # JSON-MIN repeats a task for each of its annotations.
    tasks: dict[str, Document] = {}
    for document in documents:
        first = tasks.setdefault(document.id, document)
        if first.text != document.text:
            return iter(documents)  # they are different tasks, whose shared id is refused
        if first.mentions is None:
            tasks[document.id] = document
        elif document.mentions not in (None, first.mentions):
            raise LabError(
                f"{path}: task {document.id} has annotations that differ. "
                f"Say whose to take, as annotator. {SAY_IT}"
            )
    return iter(tasks.values())


def _parse(record: jsonl.Record, reading: ReadContext) -> Document | None:
    """None for a JSON-MIN record by another annotator than the one asked for."""
    id = jsonl.checked_id(record["id"])
    if _is_task(record):
        return _parse_task(id, record, reading)
    if not reading.wants(_author(record.get("annotator"))):
        return None
    fields = {
        key: value
        for key, value in record.items()
        if key not in ("id", "annotator") and not key.endswith("_at")
    }
    text = _text(fields, reading)
    regions = _regions(record)
    if _was_skipped(record, reading) or not (regions or record.get("annotation_id")):
        return Document(id, text)
    if not regions and any(isinstance(value, str) and value != text for value in fields.values()):
        reading.passed_over["a result or a field that is no span"] += 1
    return Document(id, text, _parse_mentions(regions, text, reading))


def _regions(record: jsonl.Record) -> list[Any]:
    """JSON-MIN keeps them under whatever name the project gave to its labels."""
    lists = (value for value in record.values() if isinstance(value, list))
    return [region for value in lists for region in value if isinstance(region, dict) and "start" in region]


def _text(data: jsonl.Record, reading: ReadContext) -> str:
    strings = [key for key, value in data.items() if isinstance(value, str) and value]
    key = reading.settings.text_key or ("text" if "text" in data else None)
    if key is None and len(strings) != 1:
        raise LabError(
            f"cannot tell which of the task's fields {strings} is the text. Say which, as text_key. {SAY_IT}"
        )
    refuse_address(text := jsonl.text_at(data, key or strings[0]))
    return text


def _was_skipped(annotation: jsonl.Record, reading: ReadContext) -> bool:
    if was_skipped := any(annotation.get(key) for key in _SKIPPED):
        reading.passed_over["a cancelled annotation"] += 1
    return was_skipped


def _parse_task(id: str, task: jsonl.Record, reading: ReadContext) -> Document:
    text = _text(task["data"], reading)
    for key in ("predictions", "drafts"):
        if task.get(key):
            reading.passed_over[f"a task's {key}"] += 1
    annotations = [
        annotation
        for annotation in _objects(task, "annotations") or _objects(task, "completions")
        if not _was_skipped(annotation, reading) and reading.wants(_author(annotation.get("completed_by")))
    ]
    annotations = [annotation for annotation in annotations if annotation.get("ground_truth")] or annotations
    versions = {
        frozenset(_parse_mentions(_results(annotation, reading), text, reading)) for annotation in annotations
    }
    if len(versions) > 1:
        authors = ", ".join(_author(annotation.get("completed_by")) for annotation in annotations)
        raise LabError(
            f"task {id} has annotations that differ, by annotators {authors}. Mark one as the ground truth, "
            f"or say whose to take, as annotator. {SAY_IT}"
        )
    return Document(id, text, tuple(versions.pop()) if versions else None)


def _objects(record: jsonl.Record, key: str) -> list[jsonl.Record]:
    values = jsonl.list_at(record, key) or []
    if not all(isinstance(value, dict) for value in values):
        raise LabError(f"'{key}' must hold objects, not {reprlib.repr(values)}.")
    return values


def _author(user: Any) -> str:
    return str(user.get("id") if isinstance(user, dict) else user)


def _results(annotation: jsonl.Record, reading: ReadContext) -> Iterator[Any]:
    """A choice or a comment on a labelled region shares its id, and is no region of its own."""
    results = _objects(annotation, "result")
    labelled = {str(result.get("id")) for result in results if result.get("type", "labels") == "labels"}
    if len({str(result.get("to_name")) for result in results if result.get("type") == "labels"}) > 1:
        raise LabError("the task has labels on more than one text, and the lab reads one text a task.")
    for result in results:
        kind, value = result.get("type", "labels"), result.get("value")
        if kind == "labels":
            yield value
        elif isinstance(value, dict) and "start" in value and str(result.get("id", "")) not in labelled:
            raise LabError(
                f"a region is of the kind '{kind}', which the lab can't place in a text. "
                "It reads <Labels> over <Text>."
            )
        else:
            reading.passed_over[f"a result of the kind '{kind}'"] += 1


def _parse_mentions(values: Iterable[Any], text: str, reading: ReadContext) -> tuple[Mention, ...]:
    regions = [_parse_region(value, text) for value in values]
    reading.passed_over.update("a region with no label" for region in regions if not region.types)
    return tuple(
        checked_mention([span], type, text, region.quote)
        for region, span in zip(regions, _place(regions, text, reading), strict=True)
        for type in region.types
    )


def _place(regions: list[_Region], text: str, reading: ReadContext) -> list[Span]:
    """The spans in the first units that fit every quote, or else as they are written."""
    spans = [region.span for region in regions]
    for units in _UNITS:
        placed = counting.in_characters(spans, text, units)
        if placed and all(
            region.quote is None or fits(region.quote, text[start:end])
            for region, (start, end) in zip(regions, placed, strict=True)
        ):
            reading.counted[f"Annotations whose offsets were read as {units}"] += placed != spans
            return placed
    return spans


def _parse_region(region: Any, text: str) -> _Region:
    match region:
        case {"start": start, "end": end, "labels": [*types]}:
            quote = region.get("text")
            if quote is not None:  # the editor writes a line break as a backslash and an n
                quote = str(quote) if str(quote) in text else str(quote).replace("\\n", "\n")
            return _Region((jsonl.offset(start), jsonl.offset(end)), types, quote)
    raise LabError(f"a region needs 'start', 'end' and 'labels', but this is {reprlib.repr(region)}.")
