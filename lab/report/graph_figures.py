"""Figures 1 and 2 of Abrosimov and Mosyagina (2022): a sentence's adjacency matrix and its entity graph."""

from typing import TYPE_CHECKING

from matplotlib.patches import FancyArrowPatch

from lab.report.chart import COLOURS, GREY, Chart, new_figure, styled
from lab.report.lettering import add_legend, wrapped
from lab.report.plots import heat_map
from lab.report.style import COLUMN, PAGE, PLAIN, Style

if TYPE_CHECKING:
    from lab.models.model import EntityGraph

_LINES = {"overlapping": (GREY, "--"), "succession": (COLOURS[1], "-")}


def graph_figures(graph: "EntityGraph", style: Style = PLAIN) -> dict[str, Chart]:
    """By file name."""
    return {"adjacency": adjacency_figure(graph, style), "entity-graph": entity_figure(graph, style)}


@styled()
def adjacency_figure(graph: "EntityGraph", style: Style = PLAIN) -> Chart:
    width = style.inches(COLUMN if len(graph.words) <= 14 else PAGE)
    return Chart(heat_map(graph.adjacency, graph.words, graph.words, width, vmax=1.2))


@styled()
def entity_figure(graph: "EntityGraph", style: Style = PLAIN) -> Chart:
    """A row for each fragment, and an arc for each relation."""
    rows = max(1, len(graph.fragments))
    figure = new_figure(style.inches(COLUMN), 0.2 + 0.3 * rows)
    axes = figure.subplots()
    axes.set(xlim=(-1, 4), ylim=(rows - 0.5, -0.5))
    axes.axis("off")
    for row, (first, last, type) in enumerate(graph.fragments):
        axes.plot(0, row, "o", color=COLOURS[0], zorder=3)
        label = "\n".join(
            wrapped(line, 2.1, most_lines=1)
            for line in (" ".join(graph.words[first : last + 1]), style.name(type))
        )
        axes.text(0.15, row, label, va="center", fontsize=7, in_layout=False)
    if not graph.fragments:
        axes.text(1.5, 0, style.say("No mention was found"), ha="center")
    for one, other, relation in graph.relations:
        (low, high), (colour, line) = sorted((one, other)), _LINES[relation]
        bend = f"arc3,rad={min(0.8, 2.5 / (high - low))}"
        axes.add_patch(
            FancyArrowPatch(
                (0, low), (0, high), arrowstyle="-", connectionstyle=bend, color=colour, linestyle=line
            )
        )
    marks = {name: axes.plot([], color=colour, linestyle=line)[0] for name, (colour, line) in _LINES.items()}
    add_legend(figure, {style.say(name): mark for name, mark in marks.items()})
    return Chart(figure)
