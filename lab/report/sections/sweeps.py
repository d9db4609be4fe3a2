"""The score against one searched count: the shots, or a question's terms."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from math import log1p
from typing import Any

import numpy as np

from lab.analysis.labels import CONTROL_MARK, ignored_paths, variant_name
from lab.analysis.trials import SHOTS, N, control_kind
from lab.errors import LabError
from lab.report.chart import GREY, Chart, line_style, new_figure, styled, widen
from lab.report.context import Report
from lab.report.lettering import add_legend
from lab.report.section import (
    ReportItem,
    Section,
    only_first,
    register_figure,
    register_section,
    register_table,
)
from lab.report.sections.ranking import WORSE
from lab.report.style import COLUMN
from lab.report.table import Cell, Label, Place, Table, with_best_in_bold
from lab.report.words import listed, score_name, signed
from lab.study.results import Summary, TrialResult, objective_of
from lab.study.space import describe

_MOST_LINES, _MOST_RIVALS, _MOST_TICKS = 8, 2, 8
_LETTERS = {N: "N", SHOTS: "k"}
_AXES = {N: "Terms in the question, N", SHOTS: "Mentions of each few-shot type, k"}
_FLAT = "flat"  # in place of a value, for a setting that ignores the path

Line = dict[Any, TrialResult]  # by the path's value


@register_section("Learning curve")
def shots(report: Report, section: Section) -> None:
    section.gist = "the score against the number of shots"
    for split in report.splits:
        section.add(sweep_item(report.on(split), SHOTS), sweep_table(report.on(split), SHOTS))


@register_section("Number of terms")
def terms(report: Report, section: Section) -> None:
    section.gist = "the score against N"
    section.add(sweep_item(report, N))


def sweep(report: Report, path: str) -> dict[str, Line]:
    """By label, the trials that differ in `path` alone, the best first. Empty unless one is a true curve."""
    lines: dict[str, Line] = defaultdict(dict)
    variants = {result.trial.variant for result in report.trials if path in result.trial.values}
    for result in report.trials:
        trial, ignored = result.trial, ignored_paths(result)
        if path in trial.values:
            others = {key: value for key, value in trial.values.items() if key not in (path, *ignored)}
            variant = variant_name(report.results, trial.variant) if len(variants) > 1 else ""
            label = ": ".join(filter(None, (variant, describe(others, trial.values))))
            label += CONTROL_MARK if control_kind(result) else ""
            lines[label][_FLAT if path in ignored else trial.values[path]] = result
    return dict(lines) if any(len(line) > 1 and not _is_control(line) for line in lines.values()) else {}


def _is_control(line: Line) -> bool:
    return any(map(control_kind, line.values()))


def _values(lines: dict[str, Line]) -> list[Any]:
    """In order. None, which is no limit, comes last."""
    values = {value for line in lines.values() for value in line} - {_FLAT}
    return sorted(values, key=lambda value: float("inf") if value is None else value)


def _written(value: Any, report: Report) -> str:
    return report.style.say("all") if value is None else str(value)


def is_learning_curve(report: Report) -> bool:
    """More shots are no setting to choose, so such a study's answer is a curve."""
    return report.study.sampler.kind == "grid" and bool(sweep(report, SHOTS))


def learning_curve_summary(report: Report) -> list[str]:
    lines = {label: line for label, line in sweep(report, SHOTS).items() if not _is_control(line)}
    values = [value for value in _values(lines) if any(value in line for line in lines.values())]

    def mean(trial: TrialResult) -> float:
        return objective_of(report.study, trial) or 0

    def highest(value: Any) -> str:
        return max(
            (label for label in lines if value in lines[label]), key=lambda label: mean(lines[label][value])
        )

    winners = [highest(value) for value in values]
    leader = max(lines, key=winners.count)
    own = [value for value in values if value in lines[leader]]
    course = _by_shots({_written(value, report): f"{mean(lines[leader][value]):.1f}" for value in own})
    score = f"dev {score_name(report.metric)}"
    if len(lines) == 1:
        return [f"With k shots, the {score} is {course}."]
    wins = [
        _written(value, report) for value, winner in zip(values, winners, strict=True) if winner == leader
    ]
    where = "every number of shots" if len(wins) == len(values) else f"{listed(wins, _MOST_TICKS)} shots"
    sentences = [f"{report.style.quoted(leader)} is highest at {where}: its {score} is {course}."]
    for rival in [label for label in lines if label != leader][:_MOST_RIVALS]:
        shared = [value for value in own if value in lines[rival]]
        with suppress(LabError):
            gaps = {value: report.analysis.gap(lines[leader][value], lines[rival][value]) for value in shared}
            leads = {_written(value, report): signed(gap.points, 1) for value, gap in gaps.items()}
            unsure = [
                _written(value, report)
                for value, gap in gaps.items()
                if not (gap.is_significant and gap.covers_seeds)
            ]
            doubt = (
                f"; at {listed(unsure, _MOST_TICKS)} that may be chance"
                if unsure
                else ", all clear of chance"
            )
            if leads:
                sentences.append(f"Its lead over {report.style.quoted(rival)} is {_by_shots(leads)}{doubt}.")
    return sentences


def _by_shots(numbers: dict[str, str]) -> str:
    """`12.0 at k = 0, 25.1 at 1 and 40.3 at 5`."""
    parts = [f"{number} at {shots}" for shots, number in numbers.items()]
    return listed(parts, len(parts)).replace(" at ", " at k = ", 1)


def _name(report: Report, path: str) -> str:
    return f"{'test-' if report.split == 'test' else ''}score-by-{_LETTERS[path].lower()}"


def _title(report: Report, path: str) -> str:
    return report.style.say("{score} against {letter}.", score=report.score_title, letter=_LETTERS[path])


@styled()
def sweep_item(report: Report, path: str) -> ReportItem | None:
    if not (lines := sweep(report, path)):
        return None
    style, values = report.style, _values(lines)
    counts = [value for value in values if value is not None]
    places = {value: log1p(value) if path == SHOTS else value for value in counts}  # log1p has room for 0
    places[None] = log1p(3 * counts[-1] + 2)
    figure = new_figure(style.inches(COLUMN), 2.2)
    axes, marks = figure.subplots(), {}
    for number, (label, line) in enumerate(list(lines.items())[:_MOST_LINES]):
        look = line_style(number, color=GREY, linestyle=":") if _is_control(line) else line_style(number)
        if _FLAT in line:
            line = dict.fromkeys(values, line[_FLAT])
            look.update(marker="", linestyle="--")
        shown = [value for value in values if value in line]
        means, spreads = np.array(
            [_band(line[value].score(report.metric, report.split)) for value in shown]
        ).T
        across = [places[value] for value in shown]
        (marks[style.setting(label)],) = axes.plot(across, means, clip_on=False, **look)
        axes.fill_between(
            across, means - spreads, means + spreads, color=look["color"], alpha=0.1, linewidth=0
        )
    ticks = _spaced({value: places[value] for value in values})
    axes.set_xticks([places[value] for value in ticks], [_written(value, report) for value in ticks])
    axes.set(xlabel=style.say(_AXES[path]), ylabel=report.score_title, ylim=widen(axes.get_ylim()))
    if len(marks) > 1:
        add_legend(figure, marks)
    caption = [_title(report, path)]
    if report.has_seeds:
        caption.append(style.say("Bands are ± one standard deviation over seeds."))
    if any(_FLAT in line for line in lines.values()):
        caption.append(style.say("A line without marks doesn't depend on it."))
    note = only_first(_MOST_LINES, len(lines), "lines")
    if report.split == "dev" and report.analysis.differs_in("dev"):
        note += " The points are on different dev sets, so score test for a fair curve."
    return ReportItem(_name(report, path), Chart(figure), " ".join(caption), note)


def _spaced(places: dict[Any, float]) -> list[Any]:
    """The values whose labels have room."""
    first, *others = places
    least, kept = (max(places.values()) - places[first]) / (_MOST_TICKS + 2), [first]
    for value in others:
        if places[value] - places[kept[-1]] >= least:
            kept.append(value)
    return kept


def _band(score: Summary | None) -> tuple[float, float]:
    return (score.mean, score.spread or 0) if score else (np.nan, 0)


def sweep_table(report: Report, path: str) -> ReportItem | None:
    if not (lines := sweep(report, path)):
        return None
    values = _values(lines)
    trials = [[line.get(value, line.get(_FLAT)) for value in values] for line in lines.values()]
    rows: list[list[Cell]] = [
        [
            Label(label or report.study.name),
            *(trial.score(report.metric, report.split) if trial else None for trial in row),
        ]
        for label, row in zip(lines, trials, strict=True)
    ]
    real = [row for row, line in enumerate(lines.values()) if not _is_control(line)]
    marks: dict[Place, str] = {}
    for column in range(len(values)):
        rivals = {row: trial for row in real if (trial := trials[row][column])}
        with suppress(LabError):
            if len(rivals) > 1 and report.has_seeds:
                worse = report.analysis.compare(list(rivals.values()), report.metric, report.split).worse
                names = {standing.name for standing in worse}
                marks |= {(row, column + 1): WORSE for row, trial in rivals.items() if trial.label in names}
    header = ["Setting", *(f"{_LETTERS[path]}={_written(value, report)}" for value in values)]
    table = replace(
        with_best_in_bold(Table(header, rows, digits=1), range(1, len(header)), real), marks=marks
    )
    say, caption = report.style.say, [_title(report, path)]
    caption += [say("Mean ± standard deviation over seeds.")] * report.has_seeds
    caption += [say("The best is in bold.")] * bool(table.bold)
    caption += [say("† marks a score significantly below that of dev's best (p < 0.05, corrected).")] * bool(
        marks
    )
    return ReportItem(_name(report, path), table, " ".join(caption))


register_figure("score-by-k")(lambda report: sweep_item(report, SHOTS))
register_figure("score-by-n")(lambda report: sweep_item(report, N))
register_table("score-by-k")(lambda report: sweep_table(report, SHOTS))
register_table("score-by-n")(lambda report: sweep_table(report, N))
