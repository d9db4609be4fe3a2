"""doccano's export: {"text", "label": [[start, end, type]]}, or "entities" in a project with relations."""

from collections.abc import Iterator
from pathlib import Path

from lab.corpus.formats import counting, records
from lab.corpus.formats.common import SAY_IT, ReadContext
from lab.corpus.formats.jsonl import Record, list_at
from lab.corpus.formats.table import Sample
from lab.document import Document, Span
from lab.errors import LabError

_UNTOUCHED = "unknown.jsonl"  # beside a file for each annotator, it has the texts that nobody labelled
# doccano's own way first, then that of a script whose labels it imported, then its two others.
_UNITS = (counting.UTF16, counting.CHARACTERS, counting.ONE_FOR_CRLF, counting.GRAPHEMES)


def recognises(sample: Sample) -> bool:
    for record in sample.records:
        match record:
            case {"tokens": _} | {"words": _}:
                return False
            case {"label": [[_, _, _], *_]} | {"labels": [[_, _, _], *_]}:
                return True
            case {"entities": [{"start_offset": _}, *_]} | {"label": [{"start_offset": _}, *_]}:
                return True
            case {"annotations": [{"start_offset": _, "user": _}, *_]}:  # before version 1.4
                return True
    return sample.path.name == _UNTOUCHED and all(record.get("label") == [] for record in sample.records)


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    def prepare(record: Record) -> Iterator[Record]:
        if path.name == _UNTOUCHED and record.get("label") == []:
            record = record | {"label": None}
        elif spans := [span for span in list_at(record, "annotations") or () if isinstance(span, dict)]:
            wanted = [span for span in spans if reading.wants(span.get("user"))]
            if len(users := {str(span.get("user")) for span in wanted}) > 1:
                raise LabError(
                    f"the text has labels by annotators {', '.join(sorted(users))}. "
                    f"Say whose to take, as annotator. {SAY_IT}"
                )
            record = record | {"annotations": wanted or None}
        yield record

    dialect = records.Dialect(ends="exclusive", prepare=prepare, in_characters=_place)
    for document in records.read(path, reading, dialect):
        if document.mentions == ():
            reading.counted[
                "doccano texts with no label, read as free of mentions and not as unfinished"
            ] += 1
        yield document


def _place(reading: ReadContext, spans: list[Span], text: str) -> list[Span]:
    """No text is quoted, so the first units that fit are believed, unless only later ones cut no word."""
    fitting = ((units, found) for units in _UNITS if (found := counting.in_characters(spans, text, units)))
    units, placed = first = next(fitting, (counting.CHARACTERS, spans))
    if any(counting.cuts_word(span, text) for span in placed):
        whole_words = (
            option for option in fitting if not any(counting.cuts_letters(s, text) for s in option[1])
        )
        units, placed = next(whole_words, first)
    reading.counted[f"doccano texts whose offsets were read as {units}"] += placed != spans
    return placed
