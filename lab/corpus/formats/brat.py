"""brat standoff: a .txt file with a .ann file beside it."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from lab.corpus.description import FILE_NAME
from lab.corpus.folders import new_folder
from lab.corpus.formats import jsonl
from lab.corpus.formats.common import (
    ReadContext,
    Writing,
    at_line,
    border_losses,
    checked_mention,
    confidence_losses,
    fits,
)
from lab.corpus.formats.table import Sample
from lab.document import Document, Mention, annotated
from lab.errors import LabError
from lab.files import read_text, write_text

RUNNE_TRAIN = Path("public_data", "train.jsonl")  # by which the RuNNE release is known
_PARENTS = "parents.json"  # by id, the document that each sentence in the folder is part of
_MENTION = re.compile(r"(T\S*)\s+(\S+)\s+(\d{1,12}\s+\d{1,12}(?:\s*;\s*\d{1,12}\s+\d{1,12})*)(?:\s(.*))?")
_BROKEN_MENTION = re.compile(r"T\d|(\S+\s+){1,2}\d+ \d+\t")
_OTHER_LINE = re.compile(r"[REAMN]\d\S*\s|[#*]")
_EVENT = re.compile(r"E\d\S*\s+[^\s:]+:(T\S*)")
_UNSAFE_IN_NAMES = re.compile(r'[%/\\:*?"<>|\x00-\x1f]')


def recognises(sample: Sample) -> bool:
    path, suffix = sample.path, sample.path.suffix.lower()
    return suffix == ".ann" or (suffix == ".txt" and path.with_suffix(".ann").exists())


def companions(path: Path) -> list[Path]:
    others = (*_text_and_labels(path), path.with_name(_PARENTS))
    return [other for other in others if other != path and other.exists()]


def _text_and_labels(path: Path) -> tuple[Path, Path]:
    return (
        (path.with_suffix(".txt"), path)
        if path.suffix.lower() == ".ann"
        else (path, path.with_suffix(".ann"))
    )


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    text_path, labels_path = _text_and_labels(path)
    if not text_path.exists():
        raise LabError(f"{labels_path} has no text beside it: {text_path.name} is missing.")
    id, text = unquote(reading.name_of(path).removesuffix(path.suffix)), read_text(text_path)
    mentions: tuple[Mention, ...] | None = None
    if not labels_path.exists():
        reading.counted["brat texts with no .ann file, read as unannotated"] += 1
    elif labels := read_text(labels_path):
        text, mentions = _place(_mention_lines(labels, labels_path, reading), text, text_path, labels_path)
    elif reading.settings.empty_ann == "no_mentions":
        mentions = ()
    elif reading.settings.empty_ann is None and not _is_in_runne(path):
        reading.empty_labels.append(labels_path)
    yield Document(id, text, mentions, parent=_parent(path))


def _is_in_runne(path: Path) -> bool:
    """Its empty .ann files are those of texts that were never annotated."""
    return any((folder / RUNNE_TRAIN).is_file() for folder in path.absolute().parents[2:3])


def _parent(path: Path) -> str | None:
    if not (file := path.with_name(_PARENTS)).exists():
        return None
    return jsonl.parent_at(_read_parents(file, file.stat().st_mtime_ns), [unquote(path.stem)])


@lru_cache(maxsize=1)
def _read_parents(file: Path, changed: int) -> jsonl.Record:
    return next((entry.record for entry in jsonl.entries(file)), {})


def _mention_lines(labels: str, path: Path, reading: ReadContext) -> dict[int, re.Match[str]]:
    """By their numbers. An event's trigger is written like a mention, but is none."""
    lines = dict(enumerate(map(str.strip, re.split(r"\r\n?|\n", labels)), 1))
    triggers = {event[1] for line in lines.values() if (event := _EVENT.match(line))}
    has_mentions = any(map(_MENTION.fullmatch, lines.values()))
    mentions, strays = {}, []
    for number, line in lines.items():
        if match := _MENTION.fullmatch(line):
            if match[1] in triggers:
                reading.passed_over["the trigger of a brat event"] += 1
            else:
                mentions[number] = match
                if match[4] is None:
                    strays.append(f"line {number}: it quotes no text, so its offsets are taken as in brat.")
        elif _OTHER_LINE.match(line):
            reading.passed_over["a brat relation, event, attribute, normalisation or note"] += 1
        elif line and (_BROKEN_MENTION.match(line) or not has_mentions):
            raise LabError(
                f"{path}, line {number}: expected an id, a type, offsets and the quoted text, "
                f"not {line[:80]!r}."
            )
        elif line:
            strays.append(f"line {number}: {line[:80]!r} is no annotation, and is passed over as in brat.")
    reading.tolerate(path, strays)
    return mentions


def _place(
    lines: dict[int, re.Match[str]], text: str, text_path: Path, labels_path: Path
) -> tuple[str, tuple[Mention, ...]]:
    """The text and its mentions. Every quote must fit, which proves how the offsets count."""
    try:
        return text, _parse_mentions(lines, text, labels_path, 0)
    except LabError:
        # brat counts a byte-order mark, and Git and editors turn LF into CRLF after the labelling.
        shifts = (0, 1) if text_path.read_bytes().startswith(BOM_UTF8) else (0,)
        for version in (text, text.replace("\r\n", "\n")):
            for shift in shifts:
                with suppress(LabError):
                    return version, _parse_mentions(lines, version, labels_path, shift)
        raise


def _parse_mentions(
    lines: dict[int, re.Match[str]], text: str, path: Path, shift: int
) -> tuple[Mention, ...]:
    mentions = []
    for number, match in lines.items():
        pairs = map(str.split, match[3].split(";"))
        # A mention of the first word may take in the mark.
        spans = [(max(int(start) - shift, 0), int(end) - shift) for start, end in pairs]
        quoted = match[4] and match[4].removeprefix("\ufeff" * shift)
        first_line, broken, _ = text[slice(*spans[0])].partition("\n")
        if broken and quoted and fits(quoted, first_line):  # the quote's rest became a stray line
            quoted = None
        with at_line(path, number):
            mentions.append(checked_mention(spans, match[2], text, quoted))
    return tuple(mentions)


def write(documents: Sequence[Document], path: Path, writing: Writing) -> list[str]:
    """Write a new folder. brat opens no text without a .ann, so an unannotated one gets it empty."""
    with new_folder(path) as folder:
        for document in documents:
            # Reading drops one byte-order mark, and the text's own must outlive that.
            text = re.sub("^\ufeff", "\ufeff\ufeff", document.text)
            for suffix, content in ((".txt", text), (".ann", _to_labels(document))):
                # Where file names ignore case, "x" stops one id from overwriting another.
                with (folder / (_file_name(document.id) + suffix)).open("xb") as file:
                    file.write(content.encode())
        if 0 < len(annotated(documents)) < len(documents):
            write_text(folder / FILE_NAME, "empty_ann: unannotated\n")
        if parents := {document.id: document.parent for document in documents if document.parent is not None}:
            jsonl.write([jsonl.to_line(parents)], folder / _PARENTS)
    return confidence_losses(documents) + border_losses(documents)


def _file_name(id: str) -> str:
    return re.sub(r"^\.", "%2E", _UNSAFE_IN_NAMES.sub(lambda match: quote(match[0], safe=""), id))


def _to_labels(document: Document) -> str:
    if document.mentions is None:
        return ""
    lines = []
    for number, mention in enumerate(document.mentions, 1):
        if re.search(r"\s", mention.type):
            raise LabError(f"brat can't hold the type '{mention.type}', which has a space. Rename the type.")
        offsets = ";".join(f"{start} {end}" for start, end in mention.spans)
        quoted = re.sub(r"[^\S \xa0]", " ", document.quote(mention))
        lines.append(f"T{number}\t{mention.type} {offsets}\t{quoted}")
    return "\n".join(lines) + "\n"
