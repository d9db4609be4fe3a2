"""The two kinds of plot that most figures are: labelled rows, and a heat map. Both fit any width."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lab.analysis.comparison import Gap
from lab.report.chart import COLOURS, GREY, new_figure
from lab.report.lettering import LINE, add_legend, text_width, wrapped
from lab.report.style import Style
from lab.report.words import signed

_CELL_SIZE = 6  # of the numbers in a heat map, in points


def labelled_rows(
    labels: Sequence[str], width: float, panels: int = 1, row_height: float = 0.18
) -> tuple[Figure, list[Axes]]:
    """Panels side by side, in which row `i` is at `y = i`, from the top down."""
    labels = [wrapped(label, 0.46 * width) for label in labels]
    lines = max(label.count("\n") + 1 for label in labels)
    figure = new_figure(width, 0.7 + max(2, len(labels)) * max(row_height, lines * LINE + 0.02))
    all_axes = list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])
    all_axes[0].set_yticks(range(len(labels)), labels, linespacing=1)
    for axes in all_axes:
        axes.set_ylim(len(labels) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=round(1.3 * width / panels), steps=[1, 2, 5, 10])
        axes.spines["left"].set_visible(False)
    return figure, all_axes


def write_beside(axes: Axes, texts: Sequence[str], title: str) -> None:
    """A column of numbers to the right of labelled rows."""
    place: dict[str, Any] = {"textcoords": "offset points", "fontsize": 7, "ha": "right"}
    offset = 6 + 72 * max(map(text_width, [*texts, title]))
    for row, text in enumerate(texts):
        axes.annotate(text, (1, row), (offset, 0), axes.get_yaxis_transform(), va="center_baseline", **place)
    axes.annotate(title, (1, 1), (offset, 1), "axes fraction", va="bottom", color=GREY, **place)


def gap_rows(gaps: Mapping[str, Gap], style: Style, usual_width: float) -> Figure:
    """Each gap with its interval, beside a line at zero."""
    figure, [axes] = labelled_rows(list(gaps), style.inches(usual_width))
    marks = {}
    for row, gap in enumerate(gaps.values()):
        name, colour, marker = (
            ("significant", COLOURS[0], "s") if gap.is_significant else ("may be chance", GREY, "o")
        )
        axes.plot(gap.interval, [row, row], color=colour)
        (marks[style.say(name)],) = axes.plot(gap.points, row, marker, color=colour)
    axes.axvline(0, color="black", linewidth=0.7, zorder=1)
    axes.set_xlabel(style.say("Points"))
    write_beside(axes, [signed(gap.points, 1) for gap in gaps.values()], "")
    add_legend(figure, marks)
    return figure


def heat_map(
    values: np.ndarray,
    rows: Sequence[str],
    columns: Sequence[str],
    width: float,
    texts: Sequence[Sequence[str]] | None = None,
    **colours: Any,
) -> Figure:
    """With `texts` in its cells. Columns that don't fit go on beneath."""
    rows = [wrapped(label, 0.42 * width, most_lines=1 if len(rows) > 16 else 2) for label in rows]
    columns = [wrapped(label, 1.9, most_lines=1) for label in columns]
    room = width - max(map(text_width, rows)) - 0.4
    cell = max([LINE, *(text_width(text, _CELL_SIZE) + 0.02 for row in texts or () for text in row)])
    bands = np.array_split(np.arange(len(columns)), ceil(len(columns) / max(1, int(room / cell))))
    longest = max(map(text_width, columns))
    is_level = longest + 0.05 < room / len(bands[0])
    row_height = max(label.count("\n") + 1 for label in rows) * LINE + 0.015
    band_height = max(0.6, len(rows) * row_height) + (0.25 if is_level else longest + 0.15)
    figure = new_figure(width, 0.35 + len(bands) * band_height)
    colours = {"vmin": 0, "vmax": float(np.nanmax(values, initial=0)) or 1} | colours
    for axes, band in zip(figure.subplots(len(bands), squeeze=False)[:, 0], bands, strict=True):
        axes.imshow(values[:, band], aspect="auto", interpolation="none", **colours)
        axes.set_xticks(
            range(len(band)), [columns[at] for at in band.tolist()], rotation=0 if is_level else 90
        )
        axes.set_yticks(range(len(rows)), rows, linespacing=1)
        axes.set_xlim(-0.5, len(bands[0]) - 0.5)
        axes.tick_params(length=0)
        axes.grid(False)
        axes.spines[:].set_visible(False)
        for row, row_texts in enumerate(texts or ()):
            for place, column in enumerate(band):
                _write_in_cell(
                    axes, row, place, row_texts[column], values[row, column] > 0.62 * colours["vmax"]
                )
    return figure


def _write_in_cell(axes: Axes, row: int, column: int, text: str, is_dark: bool) -> None:
    if text:
        place: dict[str, Any] = {"ha": "center", "va": "center_baseline", "in_layout": False}
        axes.text(column, row, text, fontsize=_CELL_SIZE, color="white" if is_dark else "black", **place)
