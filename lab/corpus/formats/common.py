"""What the readers and writers of all formats share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from lab.corpus.corpus import mentions_in
from lab.corpus.settings import ReadSettings
from lab.corpus.tokens import Tokeniser
from lab.document import Document, Mention, Span
from lab.errors import LabError

SAY_IT = "Such settings go in the folder's corpus.yaml, in a run's data, or after --read as KEY=VALUE."
_FAULTS_NAMED = 10
_ADDRESS = re.compile(
    r"(/data/|/storage-data/|/tasks/\d+/|[a-z0-9-]+://)\S+|/data/(upload/|local-files/).*|\S+\.(txt|html?|pdf)"
)


@dataclass
class ReadContext:
    """What a reader is told, and where it reports what it finds besides the documents."""

    settings: ReadSettings = field(default_factory=ReadSettings)
    root: Path | None = None  # the folder from which a text's id starts
    gold: Mapping[str, Document] | None = None  # by id, where the file holds predictions
    positions: Iterator[int] = field(default_factory=lambda: count(1))  # ids for documents that have none
    splits: dict[str, str] = field(default_factory=dict)  # by id, where records name their own
    explanations: dict[Path, list[str]] = field(default_factory=lambda: defaultdict(list))
    token_files: set[Path] = field(default_factory=set)  # whose texts were joined from tokens
    empty_labels: list[Path] = field(default_factory=list)  # brat's, where nothing says what they mean
    passed_over: Counter[str] = field(default_factory=Counter)
    counted: Counter[str] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)

    def renumbered(self) -> "ReadContext":
        """The same reading for another split, whose positions begin again at 1."""
        return replace(self, positions=count(1), splits={})

    def name_of(self, path: Path) -> str:
        """The file's path within the corpus."""
        return legible(path.relative_to(self.root).as_posix() if self.root else path.name)

    def wants(self, annotator: object) -> bool:
        """Whether to take this person's labels."""
        if self.settings.annotator in (None, str(annotator)):
            return True
        self.passed_over[f"an annotation by annotator {annotator}"] += 1
        return False

    def tolerate(self, path: Path, faults: Sequence[str]) -> None:
        """Report faults that the format's own tools pass over. Each begins with its line."""
        self.remarks += [f"{path}, {fault}" for fault in faults[:_FAULTS_NAMED]]
        if len(faults) > _FAULTS_NAMED:
            self.remarks.append(f"{path} has {len(faults) - _FAULTS_NAMED:,} more such lines.")

    def notes(self) -> tuple[str, ...]:
        passed_over = (
            f"Passed over {what}{f' ({times:,} times)' if times > 1 else ''}."
            for what, times in self.passed_over.items()
        )
        return tuple(map(legible, (*passed_over, *count_losses(self.counted), *self.remarks)))


@dataclass(frozen=True)
class Writing:
    """What some writers need to know besides the documents."""

    tokeniser: Tokeniser = field(default_factory=Tokeniser)
    questions: Mapping[str, str] = field(default_factory=dict)  # by type, for MRC-JSON
    layers: int = 1  # the fewest columns of tags in CoNLL


def legible(text: str) -> str:
    """With the bytes of a file name that isn't UTF-8 spelt out, so that it can be stored."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


@contextmanager
def at_line(path: Path, number: int | str) -> Iterator[None]:
    """Put the place in front of an error's cause."""
    try:
        yield
    except LabError as error:
        raise LabError(f"{path}, line {number}: {error}") from error


def checked_mention(
    spans: Sequence[Span], type: object, text: str, quote: str | None = None, confidence: float | None = None
) -> Mention:
    """A mention that lies within its text, and covers its `quote` where the file gives one."""
    if not isinstance(type, str) or not type.strip():
        raise LabError(f"a mention's type must be a name, not {type!r}.")
    if len(spans) == 1:
        mention = Mention(*spans[0], type.strip(), (), confidence)
    else:
        mention = Mention.from_spans(spans, type.strip(), confidence)
    for start, end in spans:
        if start >= end:
            raise LabError(f"the {type} mention at {start}-{end} must end after it starts.")
        if start < 0 or end > len(text):
            raise LabError(
                f"the {type} mention at {start}-{end} is outside the text's {len(text)} characters."
            )
    if quote is not None and not fits(quote, found := " ".join(text[start:end] for start, end in spans)):
        raise LabError(
            f"the {type} mention quotes {quote!r}, but the text at {mention.start}-{mention.end} is "
            f"{found!r}. Offsets count characters from 0 and the end is exclusive. Was the text edited?"
        )
    return mention


def checked_sentences(spans: Sequence[Span], text: str) -> tuple[Span, ...]:
    """Borders that are in order and leave out nothing but spaces, since no model reads between them."""
    reached = 0
    for start, end in [*spans, (len(text), len(text) + 1)] if spans else ():
        if not reached <= start < end or text[reached:start].strip():
            raise LabError(
                "the sentences must be in order, within the text, and cover all of it but spaces. "
                f"They don't at character {reached}."
            )
        reached = end
    return tuple(spans)


def refuse_address(text: str) -> None:
    """For a text that labels are to be placed in."""
    if _ADDRESS.fullmatch(text):
        raise LabError(
            f"the record holds the address {text} in place of its text. "
            "Put each file's content in its record, or import the texts themselves into the annotation tool."
        )


def fits(quote: str, found: str) -> bool:
    """Spacing may differ, since a line of a file can't quote a line break."""
    return found.split() == quote.split()


def count_losses(counts: Mapping[str, int]) -> list[str]:
    """A sentence for each kind of loss that occurred."""
    return [f"{loss}: {times:,}." for loss, times in counts.items() if times]


def confidence_losses(documents: Iterable[Document]) -> list[str]:
    dropped = sum(mention.confidence is not None for mention in mentions_in(documents))
    return count_losses({"Confidences dropped, since the format has no place for them": dropped})


def border_losses(documents: Iterable[Document], kept: int = 0) -> list[str]:
    """The losses of a format that holds the borders of only so many sentences in a document."""
    lost = sum(len(document.sentences) > kept for document in documents)
    return count_losses({"Documents whose given sentence borders are dropped": lost})


def fragment_losses(documents: Sequence[Document]) -> list[str]:
    """The losses of a format that holds only a type and one span for each mention."""
    broken = sum(bool(mention.fragments) for mention in mentions_in(documents))
    split = count_losses({"Discontinuous mentions written as one mention per fragment": broken})
    return split + confidence_losses(documents)
