"""Files of records, whatever they mean: JSON objects one a line or in an array, or Parquet's rows."""

import json
import re
import reprlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from lab.corpus.formats.common import SAY_IT, ReadContext, at_line
from lab.corpus.splits import split_called
from lab.document import Document
from lab.errors import LabError, import_extra
from lab.files import open_text, write_text

Record = dict[str, Any]
Parser = Callable[[Record, ReadContext], Document | None]

# JSON allows these raw, but `str.splitlines` and some editors would break the line at them.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")
_SPANS_LINES = re.compile(r'\s*(\[(?!")|\{\s*$)')  # but not spaCy's ["text", {"entities": []}], one a line
_GAP = re.compile(r"[ \t\r\n]*")
_LINE_END = re.compile(r"\r\n?|\n")


class Entry(NamedTuple):
    """A record, and where it stands in its file."""

    record: Record
    path: Path
    line: int | str

    def blame(self) -> AbstractContextManager[None]:
        return at_line(self.path, self.line)


def entries(path: Path) -> Iterator[Entry]:
    """The file's records. Those that have a line each are read one at a time."""
    if is_parquet(path):
        with open_parquet(path) as table:
            rows = (row for batch in table.iter_batches() for row in batch.to_pylist())
            yield from (Entry(row, path, number) for number, row in enumerate(rows, 1))
        return
    with open_text(path) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if not line.isspace())
        if not (first := next(lines, None)):
            return
        if _SPANS_LINES.match(first[1]):
            yield from _entries_across_lines(first[1] + file.read(), first[0], path)
            return
        for number, line in chain([first], lines):
            # Joining files that each begin with a byte-order mark leaves marks at the start of lines.
            line = line.removeprefix("\ufeff").rstrip()
            with _decoding(path, number, number):
                record = _checked_record(_DECODER.decode(line), line)
            yield Entry(record, path, number)


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


@contextmanager
def open_parquet(path: Path) -> Iterator[Any]:
    arrow, parquet = (
        import_extra(name, "pyarrow", f"Reading {path}") for name in ("pyarrow", "pyarrow.parquet")
    )
    try:
        with parquet.ParquetFile(path) as table:
            yield table
    except (arrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise LabError(f"{path} is not a whole Parquet file: {error}") from error


def _entries_across_lines(text: str, first_line: int, path: Path) -> Iterator[Entry]:
    """An array's items, or indented objects in a row, decoded one by one so that each has a line."""

    def after_gap(at: int) -> int:
        return _GAP.match(text, at).end()  # type: ignore[union-attr]

    text = _LINE_END.sub("\n", text).rstrip()
    at = after_gap(0)
    if is_array := text[at] == "[":
        at = after_gap(at + 1)
    closing = "]" if is_array else ""
    line, counted, number = first_line, 0, 0
    while text[at : at + 2] != closing:
        line, counted, number = line + text.count("\n", counted, at), at, number + 1
        place = f"{line}, record {number}"
        with _decoding(path, place, first_line):
            value, end = _DECODER.raw_decode(text, at)
            record = _checked_record(value, text[at:end])
            at = after_gap(end)
            if is_array and text[at : at + 2] != closing:
                if text[at : at + 1] != ",":
                    raise json.JSONDecodeError("Expecting ',' or a final ']'", text, at)
                at = after_gap(at + 1)
        yield Entry(record, path, place)


@contextmanager
def _decoding(path: Path, place: int | str, first_line: int) -> Iterator[None]:
    try:
        with at_line(path, place):
            try:
                yield
            except UnicodeEncodeError as error:
                raise LabError(
                    "a \\u escape holds half of a character. Was the text cut inside an emoji?"
                ) from error
    except json.JSONDecodeError as error:
        raise LabError(
            f"{path}, line {first_line + error.lineno - 1}: not JSON ({error.msg}, column {error.colno}). "
            "The file must hold one object a line, or one array of objects."
        ) from error
    except (RecursionError, ValueError) as error:
        raise LabError(f"{path}, line {place}: cannot read this JSON: {error}.") from error


def _checked_record(value: Any, written: str) -> Record:
    match value:
        case [str() as text, dict() as labels]:  # spaCy's examples
            value = labels | {"text": text}
    if not isinstance(value, dict):
        raise LabError(f"a document must be a JSON object, not {written[:40].strip()!r}.")
    if "\\ud" in written or "\\uD" in written:
        json.dumps(value, ensure_ascii=False).encode()
    return value


def parse_each(found: Iterable[Entry], parse: Parser, reading: ReadContext) -> Iterator[Document]:
    """The documents of a format that has one a record. One without an id gets its position, from 1."""
    for entry in found:
        with entry.blame():
            document = parse({"id": next(reading.positions)} | entry.record, reading)
        if document:
            note_split(entry.record, document.id, reading)
            yield document


def note_split(record: Record, id: str, reading: ReadContext) -> None:
    if isinstance(name := record.get("split"), str) and (split := split_called(name)):
        reading.splits[id] = split


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        raise LabError(f"the key '{max(record, key=keys.count)}' is given twice.")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeated_keys)


def checked_id(value: Any) -> str:
    id = _whole(value)
    if type(id) not in (str, int) or id == "":
        raise LabError(f"'id' must be a string or a whole number, not {reprlib.repr(id)}.")
    return str(id)


def as_number(id: str) -> int | str:
    """Other tools pair documents by numbers, and "7" is not 7 to them."""
    return int(id) if re.fullmatch("0|[1-9][0-9]{0,14}", id) else id


def text_at(record: Record, key: str) -> str:
    if not isinstance(text := record.get(key), str):
        raise LabError(f"'{key}' must be a string, not {reprlib.repr(text)}.")
    return text


def text_or_gold(record: Record, key: str, id: str, reading: ReadContext) -> str:
    """Predictions may leave their texts out."""
    if key in record:
        return text_at(record, key)
    if reading.gold is None:
        raise LabError(
            f"the document has no '{key}', only {', '.join(map(repr, record))}. Say which holds the text, "
            f"as text_key. {SAY_IT} "
            "Labels without texts can only be scored, as the predictions in `lab score`."
        )
    if id not in reading.gold:
        raise LabError(f"no text has the id '{id}'. Is this the right split?")
    return reading.gold[id].text


def parent_at(record: Record, keys: Iterable[str]) -> str | None:
    return next((str(record[key]) for key in keys if type(record.get(key)) in (str, int)), None)


def list_at(record: Record, key: str) -> list[Any] | None:
    value = record.get(key)
    if value is not None and not isinstance(value, list):
        raise LabError(f"'{key}' must be a list, not {reprlib.repr(value)}.")
    return value


def offset(value: object) -> int:
    if type(value) is int:
        return value
    if isinstance(value, str) and re.fullmatch("[0-9]{1,12}", value):
        return int(value)
    if type(number := _whole(value)) is not int:
        raise LabError(f"an offset must be a whole number, not {reprlib.repr(value)}.")
    return number


def _whole(value: Any) -> Any:
    """Undo a data frame's turning 12 into 12.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def pass_over_keys(record: Record, known: Collection[str], reading: ReadContext) -> None:
    for key, value in record.items():
        if key not in known and key != "split" and value not in (None, [], {}):
            reading.passed_over[f"the key '{key}'"] += 1


def to_line(record: Record) -> str:
    line = json.dumps(record, ensure_ascii=False)
    for character in _LINE_BREAKS:
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line


def write_records(records: Iterable[Record], path: Path) -> None:
    """An array in a .json file, and lines in any other."""
    lines = map(to_line, records)
    write(["[", ",\n".join(lines), "]"] if path.suffix.lower() == ".json" else lines, path)


def write(lines: Iterable[str], path: Path) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))
