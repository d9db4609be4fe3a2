"""A study's figures."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from lab.analysis.comparison import Comparison, Standing
from lab.analysis.labels import marked, variant_name
from lab.analysis.mistakes import FREQUENCY_GROUPS, frequency_groups
from lab.report import chart
from lab.report.chart import COLOURS, COLUMN, GREY, MARKERS, PAGE, Chart, new_figure, short, styled
from lab.report.names import SCORE_NAMES, counted
from lab.report.tables import TYPE_COLUMNS, type_table
from lab.study.results import Split, StudyResults, objective_of

MOST_SCORES, MOST_TYPES, MOST_CURVES = 25, 40, len(COLOURS)
_MOST_HEAT_ROWS, _MOST_HEAT_COLUMNS, _FEW_TYPES = 40, 12, 12


def draw_standing(axes: Axes, row: int, standing: Standing, colour: str = COLOURS[0]) -> dict[str, Line2D]:
    """A setting's mean, interval and seeds. Gives the marks, for a legend."""
    axes.plot(standing.interval, [row, row], color=colour)
    key = {"mean and 95% interval": axes.plot(standing.mean, row, "D", color=colour, clip_on=False)[0]}
    if len(seeds := list(standing.scores.values())) > 1:
        (key["one seed"],) = axes.plot(seeds, [row + 0.28] * len(seeds), "o", color=GREY, markersize=1.8)
    return key


@styled()
def scores_figure(comparison: Comparison) -> Chart:
    """Each setting's seeds, mean and interval, and beside them its paired gap to the best."""
    systems = comparison.systems[:MOST_SCORES]
    figure = new_figure(PAGE, 0.95 + 0.2 * len(systems))
    axes, *rest = figure.subplots(1, 2 if comparison.pairs else 1, sharey=True, squeeze=False)[0]
    key: dict[str, Line2D] = {}
    for row, each in enumerate(systems):
        key |= draw_standing(axes, row, each)
        if gap := each.gap:
            name, colour, marker = (
                ("differs, after correction", COLOURS[1], "s")
                if gap.is_significant
                else ("not told apart", GREY, "o")
            )
            name = name if gap.covers_seeds or not gap.is_significant else "differs on this seed"
            rest[0].plot(gap.interval, [row, row], color=colour)
            (key[name],) = rest[0].plot(gap.points, row, marker, color=colour)
    axes.set_yticks(range(len(systems)), [short(each.name, 44) for each in systems])
    axes.set(ylim=(len(systems) - 0.4, -0.6), xlim=chart.widen(axes.get_xlim()))
    axes.set_xlabel(f"{comparison.split.title()} {SCORE_NAMES[comparison.metric]}")
    for gaps in rest:
        gaps.axvline(0, color="black", linewidth=0.7)
        gaps.set_xlabel(f"Gap to {comparison.chosen_on}'s best, in points")
    for each_axes in axes, *rest:
        each_axes.tick_params(axis="y", length=0)
        each_axes.spines["left"].set_visible(False)
    figure.legend(list(key.values()), list(key), loc="outside upper right", ncols=4, handletextpad=0.1)
    return Chart(figure)


def most_heat_settings(results: StudyResults, split: Split) -> int:
    """With few types, the settings take the rows, where more of them fit."""
    return (
        _MOST_HEAT_ROWS if len(type_table(results.ranked, split).cells) <= _FEW_TYPES else _MOST_HEAT_COLUMNS
    )


@styled()
def types_figure(results: StudyResults, split: Split = "dev") -> Chart:
    """F1 by setting and type. Few-shot types come first, then the most frequent in the split."""
    most = most_heat_settings(results, split)
    trials = marked(results).ranked[:most]
    rows = sorted(
        type_table(trials, split).cells, key=lambda row: (row[1] == "few-shot", row[3]), reverse=True
    )
    rows = rows[:MOST_TYPES]
    values = np.array([[getattr(cell, "mean", np.nan) for cell in row[TYPE_COLUMNS:]] for row in rows])
    down = [f"{short(str(row[0]), 22)}{'*' * (row[1] == 'few-shot')} ({row[3]:,})" for row in rows]
    across = [short(trial.label, 48) for trial in trials]
    if most == _MOST_HEAT_ROWS:
        values, down, across = values.T, across, down
    margin, longest = 0.2 + 0.058 * max(map(len, down)), max(map(len, across))  # in inches, and in letters
    width = COLUMN if margin + 0.3 * len(across) < COLUMN else PAGE
    is_level = margin + 0.065 * longest * len(across) < width
    figure = new_figure(width, 0.55 + 0.04 * longest * (not is_level) + 0.135 * len(down))
    axes = figure.subplots()
    chart.heat_map(axes, values, down, across, vmin=0, vmax=100)
    if is_level:
        axes.tick_params(axis="x", rotation=0)
    else:
        axes.set_xticks(range(len(across)), across, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_title(f"{split.title()} F1")
    for (row, column), value in np.ndenumerate(values):
        chart.write_in_cell(axes, row, column, "–" if np.isnan(value) else f"{value:.0f}", value > 62)
    return Chart(figure)


@styled()
def curves_figure(results: StudyResults) -> Chart:
    """The objective and the loss by epoch for the best settings: the mean over seeds, and their range."""
    objective = results.study.objective
    trials = results.ranked[:MOST_CURVES]
    figure = new_figure(PAGE, 2.2 + 0.07 * len(trials))
    score_axes, loss_axes = figure.subplots(1, 2)
    lines = []
    for trial, colour, marker in zip(trials, COLOURS, MARKERS, strict=False):
        # Only the epochs that every seed reached.
        epochs = list(zip(*(record.history for record in trial.records), strict=False))
        numbers = [seeds[0].epoch for seeds in epochs]
        for axes, values in (
            (score_axes, [[each.dev[objective] for each in seeds] for seeds in epochs]),
            (loss_axes, [[each.loss for each in seeds] for seeds in epochs]),
        ):
            (line,) = axes.plot(numbers, list(map(fmean, values)), color=colour, marker=marker)
            low, high = list(map(min, values)), list(map(max, values))
            axes.fill_between(numbers, low, high, color=colour, alpha=0.12, linewidth=0)
        lines.append(line)
    for axes, name in ((score_axes, f"Dev {SCORE_NAMES[objective]}"), (loss_axes, "Training loss")):
        axes.set(xlabel="Epoch", ylabel=name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    score_axes.set_ylim(chart.widen(score_axes.get_ylim()))
    loss_axes.set_ylim(bottom=0)
    figure.legend(lines, [short(trial.label) for trial in trials], loc="outside lower center", ncols=2)
    return Chart(figure)


@styled()
def classes_figure(train_mentions: Mapping[str, int]) -> Chart:
    """Training mentions by type, in head, body and tail."""
    groups = frequency_groups(train_mentions)
    is_named = len(groups) <= MOST_TYPES
    figure = new_figure(PAGE if len(groups) > 12 else COLUMN, 2.7 if is_named else 2)
    axes = figure.subplots()
    for group, colour in zip(FREQUENCY_GROUPS, COLOURS, strict=False):
        if bars := {
            rank: train_mentions[name] for rank, name in enumerate(groups, 1) if groups[name] == group
        }:
            axes.bar(
                list(bars), list(bars.values()), color=colour, label=f"{group}, {counted(len(bars), 'type')}"
            )
    axes.set(yscale="log", ylabel="Training mentions, log scale", xlim=(0.3, len(groups) + 0.7))
    axes.set_ylim(0.7, max(10, 1.5 * max(train_mentions.values())))
    axes.yaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_locator=NullLocator())
    axes.grid(False, axis="x")
    if is_named:
        axes.set_xticks(range(1, len(groups) + 1), [short(name, 22) for name in groups], rotation=90)
    else:
        axes.set_xlabel("Types, by frequency")
    figure.legend(loc="outside upper right", ncols=3, handlelength=0.8, columnspacing=0.8, handletextpad=0.4)
    return Chart(figure)


@styled()
def history_figure(results: StudyResults) -> Chart:
    """Each variant's trials in the order of the search, and the best so far."""
    study, figure = results.study, new_figure(COLUMN, 2.1)
    axes = figure.subplots()
    lines = {}
    variants = dict.fromkeys(each.trial.variant for each in results.trials)
    for variant, colour, marker in zip(variants, COLOURS, MARKERS, strict=False):
        trials = enumerate((each for each in results.trials if each.trial.variant == variant), 1)
        if scores := {at: score for at, each in trials if (score := objective_of(study, each)) is not None}:
            (lines[variant],) = axes.plot(
                list(scores), list(scores.values()), marker, color=colour, clip_on=False
            )
            axes.step(
                list(scores), list(accumulate(scores.values(), max)), where="post", color=colour, alpha=0.5
            )
    axes.set(xlabel="Trial", ylabel=f"Dev {SCORE_NAMES[study.objective]}", ylim=chart.widen(axes.get_ylim()))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    if len(lines) > 1:
        figure.legend(
            list(lines.values()),
            [short(variant_name(results, name), 14) for name in lines],
            loc="outside upper right",
            ncols=3,
        )
    return Chart(figure)


@styled()
def importances_figure(shares: Sequence[tuple[str, float]]) -> Chart:
    figure = new_figure(COLUMN, 0.6 + 0.22 * len(shares))
    axes = figure.subplots()
    bars = axes.barh(range(len(shares)), [100 * share for _, share in shares], 0.6, color=COLOURS[0])
    axes.bar_label(bars, fmt="%.0f", padding=2, fontsize=7)
    axes.set_yticks(range(len(shares)), [short(name, 26) for name, _ in shares])
    axes.set(xlabel="Importance, %", xlim=(0, 112), ylim=(len(shares) - 0.4, -0.6))
    axes.grid(False, axis="y")
    return Chart(figure)
