"""Predicting many documents a part at a time, which bounds memory and lets the next part be prepared."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lab.document import Document

_PART_CHARACTERS = 200_000
Part = TypeVar("Part")
Prepared = TypeVar("Prepared")


def in_parts(documents: Sequence[Document]) -> list[list[Document]]:
    parts: list[list[Document]] = []
    characters = _PART_CHARACTERS
    for document in documents:
        if characters >= _PART_CHARACTERS:
            parts.append([])
            characters = 0
        parts[-1].append(document)
        characters += len(document.text)
    return parts


def map_ahead(prepare: Callable[[Part], Prepared], parts: Sequence[Part]) -> Iterator[Prepared]:
    """Like `map`, but a thread prepares the next part while the caller works on this one."""
    with ThreadPoolExecutor(1) as thread:
        waiting = None
        for part in parts:
            ready, waiting = waiting, thread.submit(prepare, part)
            if ready:
                yield ready.result()
        if waiting:
            yield waiting.result()
