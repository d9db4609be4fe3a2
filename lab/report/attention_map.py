"""The heat map of a sentence's attention to one question, or to several wordings of it."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle

from lab.analysis.attention import Excerpt, Heads, full_colour
from lab.report.chart import COLOURS, Chart, new_figure, styled
from lab.report.lettering import LINE, add_legend, text_width, wrapped
from lab.report.style import COLUMN, PAGE, PLAIN, Style
from lab.report.words import capitalised

_MENTION = COLOURS[1]
_LEAST_PANEL, _LONGEST_LABEL, _ROW = 1.2, 1.35, LINE + 0.015  # inches
_BOLD = 1.2  # how much wider it is


@styled()
def attention_figure(excerpts: Excerpt | Sequence[Excerpt], style: Style = PLAIN) -> Chart:
    """Figure 1 of Rozhkov and Loukachevitch, with the text in rows and the question in columns.

    Several wordings share a scale. They stand side by side where they fit, and else one above another,
    as do the parts of a long question.
    """
    excerpts = [excerpts] if isinstance(excerpts, Excerpt) else excerpts
    margin = 0.2 + _BOLD * _widest([word for excerpt in excerpts for word in excerpt.text])
    widths = [max(_LEAST_PANEL, LINE * len(excerpt.question)) for excerpt in excerpts]
    needed = sum(widths) + len(excerpts) * margin
    width = style.inches(COLUMN if needed <= COLUMN else PAGE)
    is_side_by_side, most_columns = needed <= width, int((width - margin) / LINE)
    panels = [
        (excerpt, band)
        for excerpt in excerpts
        for band in np.array_split(range(len(excerpt.question)), ceil(len(excerpt.question) / most_columns))
    ]
    heights = [max(0.5, _ROW * len(excerpt.text)) for excerpt, _ in panels]
    around = [0.65 + _widest([excerpt.question[column] for column in band]) for excerpt, band in panels]
    figure = new_figure(width, 0.5 + (max if is_side_by_side else sum)(np.add(heights, around)))
    if is_side_by_side:
        grid = figure.subplots(1, len(panels), squeeze=False, width_ratios=widths)
    else:
        grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)

    darkest = max(full_colour(excerpt.weights) for excerpt in excerpts)
    for axes, (excerpt, band) in zip(grid.flat, panels, strict=True):
        image = _draw(axes, excerpt, band, darkest)
        if band[0] == 0:
            axes.set_title(_title(excerpt, style))
        if band[-1] == len(excerpt.question) - 1:
            axes.set_xlabel(style.say("Question for {type}", type=style.name(excerpt.type)))
    scale = style.say("Attention per piece, %")
    bar = figure.colorbar(
        image,
        ax=figure.axes,
        label=scale,
        location="bottom",
        fraction=0.1 / figure.get_figheight(),
        aspect=20,
    )
    bar.outline.set_visible(False)
    is_marked = any(any(excerpt.is_mention) for excerpt in excerpts)
    key = style.say(excerpts[0].marks) if is_marked else style.say("the model finds nothing")
    add_legend(figure, {capitalised(key): _outline(0, 1, 1, is_marked)})
    return Chart(figure)


def heads_name(heads: Heads | None, style: Style = PLAIN) -> str:
    if heads is None:
        return style.say("The reader's own attention")
    layer = style.say("All layers") if heads.layer is None else f"{style.say('Layer')} {heads.layer}"
    numbers = ", ".join(map(str, sorted(heads.heads)))
    phrase = {0: "all heads", 1: "head {numbers}"}.get(len(heads.heads), "heads {numbers}")
    return f"{layer}, {style.say(phrase, numbers=numbers)}"


def _title(excerpt: Excerpt, style: Style) -> str:
    name = heads_name(excerpt.heads, style)
    return f"{name}: {style.say('nearly even')}" if excerpt.is_nearly_even else name


def _draw(axes: Axes, excerpt: Excerpt, band: np.ndarray, darkest: float) -> AxesImage:
    image = axes.imshow(
        100 * excerpt.weights[:, band], aspect="auto", interpolation="none", vmin=0, vmax=100 * darkest
    )
    words = [_label(excerpt.question[column]) for column in band]
    axes.set_xticks(
        range(len(band)), words, rotation=0 if len(words) * (_widest(words) + 0.05) < _LEAST_PANEL else 90
    )
    axes.set_yticks(range(len(excerpt.text)), list(map(_label, excerpt.text)))
    axes.tick_params(length=0)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    for label, is_mention in zip(axes.get_yticklabels(), excerpt.is_mention, strict=True):
        if is_mention:
            label.set(color=_MENTION, fontweight="bold")
    for first, end in np.flatnonzero(np.diff([False, *excerpt.is_mention, False])).reshape(-1, 2):
        axes.add_patch(_outline(first, end - first, len(band)))
    return image


def _outline(row: int, rows: int, columns: int, is_visible: bool = True) -> Rectangle:
    colour = _MENTION if is_visible else "none"
    return Rectangle((-0.5, row - 0.5), columns, rows, fill=False, edgecolor=colour, clip_on=False)


def _label(word: str) -> str:
    return wrapped(word, _LONGEST_LABEL, most_lines=1)


def _widest(words: Sequence[str]) -> float:
    return max(text_width(_label(word)) for word in words)
