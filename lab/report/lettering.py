"""Fitting a figure's texts to the room that they have. Lengths are in inches, and font sizes in points."""

import re
from collections.abc import Mapping
from functools import lru_cache
from math import ceil
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from lab.report.words import one_line

SMALL = 7  # of ticks and legends
LINE = 0.118  # the height of a line of that size
_HANDLE = 0.42  # a legend's mark and the spaces around it


def text_width(text: str, size: float = SMALL) -> float:
    families = tuple(matplotlib.rcParams["font.family"])
    return size * max(sum(_letter_width(letter, families) for letter in line) for line in text.split("\n"))


@lru_cache(maxsize=4096)
def _letter_width(letter: str, families: tuple[str, ...]) -> float:
    """Per point of size, with a little to spare. Measured between bars, since a space alone has no ink."""

    def measured(text: str) -> float:
        font = FontProperties(family=list(families), size=100)
        return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]

    return 1.03 * (measured(f"|{letter}|") - measured("||")) / 100 / 72


def wrapped(text: str, width: float, size: float = SMALL, most_lines: int = 3) -> str:
    """Where even `most_lines` are too few, the middle goes, since labels tend to differ at their ends."""
    text = one_line(text)
    shown, kept = text, min(len(text), int(most_lines * width * 72 / size * 4))
    while len(lines := _lines(shown, width, size)) > most_lines and kept > 2:
        kept -= 1
        shown = f"{text[: kept - kept // 2]}…{text[-(kept // 2) :]}"
    return "\n".join(lines)


def _lines(text: str, width: float, size: float) -> list[str]:
    lines = [""]
    for word in re.findall(r"[^ _]+[ _]*|[ _]+", text):
        for piece in word if text_width(word.rstrip(), size) > width else [word]:
            if lines[-1] and text_width((lines[-1] + piece).rstrip(), size) > width:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def add_legend(figure: Figure, marks: Mapping[str, Any]) -> None:
    """Above the axes, in as many columns as fit. The figure grows to hold it."""
    width = figure.get_figwidth() - 0.15
    labels = [wrapped(label, width - _HANDLE) for label in marks]
    columns = int(width / (max(map(text_width, labels)) + _HANDLE))
    if sum(text_width(label) + _HANDLE for label in labels) <= width:
        columns = len(labels)
    lines = ceil(sum(label.count("\n") + 1 for label in labels) / max(1, columns))
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.14 * lines)
    figure.legend(
        list(marks.values()),
        labels,
        loc="outside upper center",
        ncols=max(1, columns),
        handlelength=2,
        handletextpad=0.6,
        columnspacing=1.2,
        labelspacing=0.35,
    )


def fit_labels(figure: Figure) -> bool:
    """Wrap the titles and axis labels of a figure that has been laid out. Tells whether any changed."""
    width, height = figure.get_size_inches()
    rooms = [(text, width - 0.1) for text in figure.texts]
    for axes in figure.axes:
        box = axes.get_position()
        across = box.width * width + 0.1
        rooms += [(axes.title, across), (axes.xaxis.label, across), (axes.yaxis.label, box.height * height)]
    changed = False
    for text, room in rooms:
        if text_width(text.get_text(), size := float(text.get_fontsize())) > room:
            text.set_text(wrapped(text.get_text(), max(room, 0.7), size, most_lines=4))
            changed = True
    return changed
