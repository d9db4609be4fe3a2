"""The formats that the lab knows, and the choice of one for a file."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar

from lab.corpus.formats import jsonl
from lab.corpus.formats.common import SAY_IT, ReadContext, Writing
from lab.corpus.formats.text import refuse_unread
from lab.corpus.settings import ReadSettings
from lab.corpus.splits import split_called
from lab.document import Document
from lab.errors import LabError, suggest
from lab.files import open_text
from lab.registry import Registry

_SAMPLED = 100  # lines or records
_LONGEST_SAMPLED_LINE = 10_000

Reader = Callable[[Path, ReadContext], Iterable[Document]]
Writer = Callable[[Sequence[Document], Path, Writing], list[str] | None]
AnyReader = TypeVar("AnyReader", bound=Reader)


@dataclass(frozen=True)
class Sample:
    """The beginning of a file. It is empty where the file is broken, which its reader will explain."""

    path: Path
    settings: ReadSettings

    @cached_property
    def lines(self) -> list[str]:
        with suppress(LabError), open_text(self.path) as file:
            lines = iter(lambda: file.readline(_LONGEST_SAMPLED_LINE), "")
            return [line.rstrip("\r\n") for line in islice(lines, _SAMPLED)]
        return []

    @cached_property
    def records(self) -> list[jsonl.Record]:
        records: list[jsonl.Record] = []
        if jsonl.is_parquet(self.path) or "".join(self.lines).lstrip().startswith(("{", "[")):
            with suppress(LabError):
                records.extend(entry.record for entry in islice(jsonl.entries(self.path), _SAMPLED))
        return records


@dataclass(frozen=True)
class Format:
    name: str
    read: Reader
    suffixes: tuple[str, ...]
    recognises: Callable[[Sample], bool]
    write: Writer | None
    is_one_text: bool
    holds_tokens: bool
    companions: Callable[[Path], list[Path]]


FORMATS: Registry[Format] = Registry("format")


def register_format(
    name: str,
    suffixes: Iterable[str] = (),
    *,
    recognises: Callable[[Sample], bool] | None = None,
    write: Writer | None = None,
    is_one_text: bool = False,
    holds_tokens: bool = False,
    companions: Callable[[Path], list[Path]] = lambda path: [],
) -> Callable[[AnyReader], AnyReader]:
    """Make `read(path, reading)`, which gives a file's documents, the reader of a format.

    A file is in the latest registered format that `recognises` its `Sample`. Without that test, a format
    takes the files with those of its `suffixes` that no earlier format has.
    `write(documents, path, writing)` gives a sentence for each thing that it drops.
    A format `is_one_text` if each document is a file, and `holds_tokens` if each is one sentence's tokens.
    `companions` lists the other files that reading one opens.
    """
    endings = tuple(suffix.lower() for suffix in ([suffixes] if isinstance(suffixes, str) else suffixes))

    def has_own_suffix(sample: Sample) -> bool:
        owner = format_of_suffix(sample.path)
        return owner is not None and owner.name == name

    def register(read: AnyReader) -> AnyReader:
        format = Format(
            name, read, endings, recognises or has_own_suffix, write, is_one_text, holds_tokens, companions
        )
        FORMATS.add(name, format, read.__module__)
        return read

    return register


def format_called(name: str) -> Format:
    if name not in FORMATS:
        raise LabError(f"There is no format '{name}'. {suggest(name, FORMATS)}")
    return FORMATS[name]


def format_of_suffix(path: Path) -> Format | None:
    """The first that was registered with it."""
    suffix = path.suffix.lower()
    return next((format for format in FORMATS.values() if suffix in format.suffixes), None)


def claims_suffix(sample: Sample) -> bool:
    """Whether the file's name is one that a corpus's files have, as eng.train is."""
    suffix = sample.path.suffix.lower()
    formats = [format_called(sample.settings.format)] if sample.settings.format else FORMATS.values()
    return any(suffix in format.suffixes for format in formats) or bool(split_called(suffix[1:]))


def recognised_format(sample: Sample) -> Format | None:
    """The format that the user names, or that the file's content shows."""
    if sample.settings.format:
        return format_called(sample.settings.format)
    return next((format for format in reversed([*FORMATS.values()]) if format.recognises(sample)), None)


def choose_format(sample: Sample) -> Format:
    if format := recognised_format(sample) or format_of_suffix(sample.path):
        return format
    if split_called(sample.path.suffix[1:]):
        return FORMATS["json" if "".join(sample.lines).lstrip().startswith(("{", "[")) else "conll"]
    refuse_unread(sample.path, "\n".join(sample.lines))
    raise LabError(
        f"{sample.path} is in no format that the lab recognises. Say its format, one of "
        f"{', '.join(FORMATS)}. {SAY_IT}"
    )
