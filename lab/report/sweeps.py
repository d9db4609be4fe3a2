"""Curves of the objective against one searched count: a question's terms, or the shots."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.ticker import FixedLocator, NullLocator

from lab.analysis.labels import CONTROL_MARK, variant_name
from lab.analysis.trials import SHOTS, N, control_kind
from lab.report import chart
from lab.report.chart import COLOURS, COLUMN, GREY, MARKERS, PAGE, Chart, new_figure, short, styled
from lab.report.names import SCORE_NAMES
from lab.study.results import Split, StudyResults, Summary, TrialResult
from lab.study.space import describe

MOST_LINES, MOST_PANELS = len(COLOURS), 3
_AXES = {N: "Terms in the question, N", SHOTS: "Mentions of each few-shot type, k"}
_FLAT = "flat"  # in place of a value, for a setting that ignores the path

Series = dict[Any, TrialResult]  # by the path's value


def sweep(results: StudyResults, path: str) -> dict[str, dict[str, Series]]:
    """By variant and then by label, the trials that differ in `path` alone. The best come first.

    A control that searched `path` goes with the variant that it spoils. A variant needs one true curve.
    """
    panels: dict[str, dict[str, Series]] = defaultdict(lambda: defaultdict(dict))
    for each in results.ranked:
        trial, kind = each.trial, control_kind(each)
        spoils = results.study.variants[trial.variant].control_of
        if path in trial.values:
            others = {key: value for key, value in trial.values.items() if key not in (path, *trial.ignores)}
            label = ", ".join(filter(None, (spoils and kind, describe(others, trial.values))))
            at = _FLAT if path in trial.ignores else trial.values[path]
            panels[spoils or trial.variant][label + CONTROL_MARK * bool(kind)][at] = each
    return {
        variant: panels[variant]
        for variant in results.study.variants
        if any(len(points) > 1 and not _is_control(points) for points in panels[variant].values())
    }


def _is_control(points: Series) -> bool:
    return any(map(control_kind, points.values()))


@styled()
def sweep_figure(results: StudyResults, path: str, split: Split = "dev") -> Chart:
    """A panel for each variant, with a band of one standard deviation over seeds."""
    objective, panels = results.study.objective, dict(list(sweep(results, path).items())[:MOST_PANELS])
    every = [(label, points) for panel in panels.values() for label, points in panel.items()]
    styles = _styles(every)
    values = {at for _, points in every for at in points} - {_FLAT}
    places = {at: at for at in sorted(values - {None})}
    places |= {None: 2.5 * max(places)} if None in values else {}  # no limit on the shots
    columns = min(2, len(panels))
    figure = new_figure(PAGE if len(panels) > 1 else COLUMN, 2.4 + 0.14 * len(styles) / columns)
    all_axes, lines = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], {}
    for axes, (variant, panel) in zip(all_axes, panels.items(), strict=True):
        for label, points in ((label, points) for label, points in panel.items() if label in styles):
            (colour, style), is_flat = styles[label], _FLAT in points
            shown = [at for at in places if is_flat or at in points]
            scores = [points[_FLAT if is_flat else at].score(objective, split) for at in shown]
            means, spreads = np.array([_band(each) for each in scores]).T
            across = [places[at] for at in shown]
            style = "--" if is_flat and colour != GREY else style
            (lines[label],) = axes.plot(across, means, style, color=colour)
            axes.fill_between(across, means - spreads, means + spreads, color=colour, alpha=0.1, linewidth=0)
        axes.set(xlabel=_AXES[path], xscale="log" if path == SHOTS else "linear")
        axes.xaxis.set(major_locator=FixedLocator(list(places.values()), 8), minor_locator=NullLocator())
        axes.xaxis.set_major_formatter(lambda at, _: f"{at:g}" if at in values else "all")
        if len(panels) > 1:
            axes.set_title(short(variant_name(results, variant), 30))
    all_axes[0].set(ylabel=f"{split.title()} {SCORE_NAMES[objective]}", ylim=chart.widen(axes.get_ylim()))
    if named := [label for label in styles if label and label in lines]:
        labels = [short(label, 44) for label in named]
        figure.legend([lines[label] for label in named], labels, loc="outside lower center", ncols=columns)
    return Chart(figure)


def _styles(every: list[tuple[str, Series]]) -> dict[str, tuple[str, str]]:
    """Colours and line styles for the labels that are drawn, the same in each panel."""
    real = dict.fromkeys(label for label, points in every if not _is_control(points))
    controls = dict.fromkeys(label for label, points in every if _is_control(points))
    coloured = ((colour, f"-{marker}") for colour, marker in zip(COLOURS, MARKERS, strict=True))
    grey = ((GREY, style) for style in (":", "-."))
    return dict(zip(real, coloured, strict=False)) | dict(zip(controls, grey, strict=False))


def _band(score: Summary | None) -> tuple[float, float]:
    return (score.mean, score.spread or 0) if score else (np.nan, 0)
