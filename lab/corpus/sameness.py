"""The one notion of "the same text", and the texts that two splits share."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from lab.document import Document, annotated

_UNSEEN = regex.compile(r"[\p{Z}\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]+")
_SHORTEST_TELLING_TEXT = 40  # shorter texts with no mentions, such as "Yes.", repeat by chance


def text_key(text: str) -> str:
    """Equal for texts that differ only in spacing, line ends, Unicode form or invisible characters."""
    visible = "".join(unicodedata.normalize("NFKD", text).split())
    return unicodedata.normalize("NFC", _UNSEEN.sub("", visible))


def is_telling(document: Document) -> bool:
    """Whether to meet this text twice is more than chance."""
    return bool(document.mentions) or len(document.text) >= _SHORTEST_TELLING_TEXT


class Leak(NamedTuple):
    split: str
    document: Document
    earlier_split: str
    original: Document


def find_leaks(splits: Mapping[str, Sequence[Document]]) -> Iterator[Leak]:
    """Each annotated document whose text an earlier split has too."""
    firsts: dict[str, tuple[str, Document]] = {}
    for split, documents in splits.items():
        for document in filter(is_telling, annotated(documents)):
            earlier_split, original = firsts.setdefault(text_key(document.text), (split, document))
            if earlier_split != split:
                yield Leak(split, document, earlier_split, original)


def describe_leaks(splits: Mapping[str, Sequence[Document]]) -> list[str]:
    """A sentence for each pair of splits that share texts."""
    counts = Counter((leak.split, leak.earlier_split) for leak in find_leaks(splits))
    return [
        f"{earlier} has {count:,} of {split}'s {len(annotated(splits[split])):,} texts too."
        for (split, earlier), count in counts.items()
    ]
