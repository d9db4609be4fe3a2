"""Figures and tables of the wordings, their controls, and a mix of them."""

from collections.abc import Mapping
from statistics import fmean

import numpy as np
from matplotlib.lines import Line2D

from lab.analysis.labels import CONTROL_MARK
from lab.analysis.mix import Mix
from lab.analysis.study import Agreement
from lab.analysis.wording import WordingEffect
from lab.report import chart
from lab.report.chart import COLOURS, COLUMN, GREY, PAGE, Chart, new_figure, short, styled
from lab.report.figures import MOST_SCORES, draw_standing
from lab.report.names import SCORE_NAMES, signed
from lab.report.table import Cell, Chance, Signed, Table

MOST_PANELS = 4


@styled()
def wording_figure(effects: Mapping[str, WordingEffect]) -> Chart:
    """A panel for each group, with its wordings in the same rows and its controls beneath them."""
    shown = dict(list(effects.items())[:MOST_PANELS])
    panels = [
        {each.name: each for each in effect.wordings[:MOST_SCORES]}
        | {each.kind + CONTROL_MARK: each.standing for each in effect.controls}
        for effect in shown.values()
    ]
    wordings = dict.fromkeys(each.name for effect in shown.values() for each in effect.wordings[:MOST_SCORES])
    rows = list(wordings | dict.fromkeys(name for panel in panels for name in panel))
    figure = new_figure(PAGE, 1.05 + 0.2 * len(rows))
    all_axes = figure.subplots(1, len(shown), sharex=True, sharey=True, squeeze=False)[0]
    key: dict[str, Line2D] = {}
    for axes, (name, effect), panel in zip(all_axes, shown.items(), panels, strict=True):
        for label, standing in panel.items():
            drawn = draw_standing(axes, rows.index(label), standing, COLOURS[label not in wordings])
            key = drawn | key
        axes.axvline(fmean(each.mean for each in effect.wordings), color=GREY, linewidth=0.7, linestyle=":")
        axes.axhline(len(wordings) - 0.4, color=GREY, linewidth=0.6)
        axes.set(title=short(name, 96 // len(shown) - 4), ylim=(len(rows) - 0.4, -0.6))
        axes.set_xlabel(f"{effect.split.title()} {SCORE_NAMES[effect.metric]}", wrap=True)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    key["mean of the real wordings"] = axes.lines[-2]
    axes.set_yticks(range(len(rows)), [short(each, 44) for each in rows])
    axes.set_xlim(chart.widen(axes.get_xlim()))
    figure.legend(list(key.values()), list(key), loc="outside upper right", ncols=3, handletextpad=0.3)
    return Chart(figure)


def wording_table(effects: Mapping[str, WordingEffect]) -> Table:
    rows: list[list[Cell]] = []
    for name, effect in effects.items():
        for test in effect.controls:
            gap = test.gap
            numbers = [*map(Signed, (gap.points, *gap.interval)), Chance(gap.p)]
            rows.append([name, f"{test.against} minus {test.kind}", *numbers, _shown(gap.is_significant)])
        if variation := effect.variation:
            cells: list[Cell] = [variation.range, None, None, Chance(variation.p)]
            label = f"range of {len(effect.wordings)} wordings"
            rows.append([name, label, *cells, _shown(variation.is_significant)])
    first = 0 if any(effects) else 1
    header = ["Group", "Test", "Points", "95% low", "95% high", "Adjusted p", "Verdict"]
    return Table(header[first:], [row[first:] for row in rows])


def _shown(is_significant: bool) -> str:
    return "differ" if is_significant else "not told apart"


def agreement_table(agreement: Agreement) -> Table:
    """Numbered as the figure's points are."""
    return Table(
        ["Point", "Wording", *agreement.names],
        [
            [at, name, *(scores[name] for scores in agreement.scores)]
            for at, name in enumerate(agreement.concordance.wordings, 1)
        ],
    )


@styled()
def agreement_figure(agreement: Agreement) -> Chart:
    """Each wording's mean under one variant against its mean under the other."""
    found, effect = agreement.concordance, agreement.effects[0]
    is_named = len(found.wordings) <= 20
    figure = new_figure(PAGE if is_named else COLUMN, 2.9)
    axes, *rest = figure.subplots(1, 1 + is_named, squeeze=False)[0]
    points = np.array([[scores[name] for scores in agreement.scores] for name in found.wordings])
    axes.plot(*points.T, "o", color=COLOURS[0])
    for key in rest:
        key.axis("off")
        for at, (name, point, offset) in enumerate(
            zip(found.wordings, points, _offsets(points), strict=True), 1
        ):
            axes.annotate(
                str(at), point, offset, textcoords="offset points", fontsize=7, ha="center", va="center"
            )
            height = 1 - (at - 1) / max(len(found.wordings), 14)
            key.text(0.07, height, str(at), fontsize=7, ha="right", va="top")
            key.text(0.1, height, short(name), fontsize=7, va="top")
    score = f"{effect.split} {SCORE_NAMES[effect.metric]}"
    across, up = (f"{short(name, 20)}, {score}" for name in agreement.names)
    low, high = map(signed, found.interval)
    axes.margins(0.1)
    axes.set(xlabel=across, ylabel=up, title=f"ρ = {signed(found.correlation)} ({low} to {high})")
    axes.set(xlim=chart.widen(axes.get_xlim()), ylim=chart.widen(axes.get_ylim()))
    return Chart(figure)


def _offsets(points: np.ndarray) -> np.ndarray:
    """For each point's label, the side away from its nearest neighbour."""
    away = (points[:, None] - points) / np.ptp(points, axis=0).clip(min=5)
    distances = np.linalg.norm(away, axis=-1) + np.diag(np.full(len(points), np.inf))
    across, up = away[np.arange(len(points)), distances.argmin(1)].T
    angles = np.arctan2(up, across)
    return 7 * np.column_stack([np.cos(angles), np.sin(angles)])


def mix_table(mix: Mix) -> Table:
    return Table(
        ["Type", "Dev mentions", "F1 with the shared wording", "Highest wording", "Its F1", "Choice"],
        [
            [
                name,
                each.mentions,
                each.shared_f1,
                each.highest,
                each.highest_f1,
                "change"
                if each.is_taken
                else "keep"
                if each.highest == mix.shared
                else "keep: no clear lead",
            ]
            for name, each in mix.types.items()
        ],
        leaders=tuple(at for at, each in enumerate(mix.types.values()) if each.is_taken),
    )
