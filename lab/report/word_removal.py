"""Tables and figures of what removing each word of a question does."""

import numpy as np

from lab.analysis.word_removal import CorpusRemoval, SentenceRemoval
from lab.report.chart import Chart, styled
from lab.report.plots import gap_rows, heat_map
from lab.report.style import COLUMN, PLAIN, Style
from lab.report.table import Cell, Chance, Signed, Table

_WHOLE = "(nothing)"


def removal_table(removal: SentenceRemoval | CorpusRemoval) -> Table:
    rows: list[list[Cell]]
    if isinstance(removal, SentenceRemoval):
        rows = [[word, *row] for word, row in zip([_WHOLE, *removal.words], removal.confidence, strict=True)]
        return Table(["Removed", *removal.answers], rows, digits=1)
    whole = removal.average_precision
    rows = [
        [word, whole + gap.points, Signed(gap.points), *map(Signed, gap.interval), Chance(gap.p)]
        for word, gap in zip(removal.words, removal.changes, strict=True)
    ]
    header = ["Removed", "AP", "Change", "95% low", "95% high", "p"]
    return Table(header, [[_WHOLE, whole, None, None, None, None], *rows], digits=1)


@styled()
def removal_figure(removal: SentenceRemoval | CorpusRemoval, style: Style = PLAIN) -> Chart:
    if isinstance(removal, SentenceRemoval):
        texts = [[f"{confidence:.0f}" for confidence in row] for row in removal.confidence]
        rows = [style.say(_WHOLE), *removal.words]
        change = abs(np.subtract(removal.confidence, removal.confidence[0]))
        figure = heat_map(change, rows, removal.answers, style.inches(COLUMN), texts, vmax=100)
        measure = "Confidence as {type}, %, shaded by its change"
    else:
        # A word may come twice.
        gaps = {
            f"{place}. {word}": gap
            for place, (word, gap) in enumerate(zip(removal.words, removal.changes, strict=True), 1)
        }
        figure, measure = gap_rows(gaps, style, COLUMN), "Change in average precision of {type}, points"
        low, high = figure.axes[0].get_xlim()
        figure.axes[0].set_xlim(min(low, -2.5), max(high, 2.5))  # or a change of nothing would look large
    figure.axes[0].set_ylabel(style.say("Removed"))
    figure.axes[-1].set_xlabel(style.say(measure, type=style.name(removal.type)))
    return Chart(figure)
