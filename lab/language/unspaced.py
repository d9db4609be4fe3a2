"""Splitting a text in which some script is written without spaces."""

from collections.abc import Callable, Iterable, Iterator

import regex

from lab.document import Span


def cut_runs(
    text: str, run: regex.Pattern, segment: Callable[[str], list[str]], split: Callable[[str], Iterable[Span]]
) -> Iterator[Span]:
    """`segment` cuts up each run of that script, which is the pattern's one group, and `split` the rest."""
    offset = 0
    for number, part in enumerate(run.split(text)):
        if number % 2:
            start = offset
            for word in segment(part):
                yield start, start + len(word)
                start += len(word)
        else:
            yield from ((offset + start, offset + end) for start, end in split(part))
        offset += len(part)
