"""Raw text, and the labelled formats that must not pass for it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lab.corpus.formats.common import SAY_IT, ReadContext
from lab.document import Document
from lab.errors import LabError
from lab.files import read_text

_SAMPLED = 20_000  # characters
_TYPE = "(PER|PERSON|ORG|ORGANIZATION|LOC|LOCATION|GPE|MISC)"
_TO_SPANS = "Convert them to JSON with spans."


class Unread(NamedTuple):
    name: str
    pattern: str
    advice: str


UNREAD_TABLES = (
    Unread("WebAnno TSV", r"\A#FORMAT=WebAnno|\A *# *\S*(webanno|tudarmstadt)\.", "Export it as CoNLL 2002."),
    Unread("PubTator", r"^\w+\|t\|.*\n\w+\|a\|", "Convert it to brat or CoNLL."),
    Unread("comma-separated tags", r"^\S+[,;](O|[BIES]-\S+)\r?$", "Separate the columns by tabs."),
)
UNREAD = (
    *UNREAD_TABLES,
    Unread("tags in XML", r"<(ENAMEX|TIMEX|NUMEX|cons|entity|ne|annotation) \w+=|<START:", _TO_SPANS),
    Unread("tags in the text", rf"</{_TYPE}>|\[{_TYPE} \w|\w ?\]\(?{_TYPE}\b|\w[ |]+{_TYPE} ?\]", _TO_SPANS),
    Unread("spans under each sentence", r"^\d+,\d+(,\d+,\d+)? [A-Z][\w#]+(\||\r?$)", _TO_SPANS),
    Unread("spans in Python's notation", r"""['"]entities['"]: ?\[[(\[]\d""", "Save them as JSON."),
    Unread("tags joined to words", r"[/|_](O|[BI]-\w+) \S+[/|_](O|[BI]-\w+)\s", "Give each word a line."),
    Unread(
        "tags in a row", r"(?<!\S)(O O [BI]-\w+|B-\w+ (I-\w+|O) (O|[BI]-\w+))(?!\S)", "Give each word a line."
    ),
    Unread("brat's labels", r"^T\d+\t\S+ \d+ \d+[\t;]", "They belong in a .ann file beside their text."),
)


def refuse_unread(path: Path, beginning: str, formats: tuple[Unread, ...] = UNREAD) -> None:
    for name, pattern, advice in formats:
        if re.search(pattern, beginning[:_SAMPLED], re.MULTILINE):
            raise LabError(
                f"{path} seems to hold {name}, which the lab doesn't read. {advice} "
                f"If it doesn't, say its format, such as format: text. {SAY_IT}"
            )


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    text = read_text(path)
    if reading.settings.format is None:
        refuse_unread(path, text)
    yield Document(reading.name_of(path), text)
