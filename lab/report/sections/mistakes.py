"""The best setting's mistakes: by kind, ambiguity, frequency, depth and length."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np

from lab.analysis.mistakes import NO_MENTION, Mistakes, analyse_mistakes
from lab.analysis.outputs import Outputs
from lab.analysis.overlap import Share
from lab.analysis.trials import trial_outputs
from lab.errors import LabError
from lab.report.chart import COLOURS, Chart, new_figure, styled
from lab.report.context import Report
from lab.report.lettering import add_legend
from lab.report.plots import heat_map, labelled_rows, write_beside
from lab.report.section import ReportItem, Section, register_figure, register_section, register_table
from lab.report.spans_page import spans_page
from lab.report.style import COLUMN, PAGE, PLAIN, Style
from lab.report.table import Cell, Table
from lab.scoring import TypeScores

_MOST_TYPES, _MOST_TYPES_IN_A_COLUMN = 30, 10
_MOST_OTHERS_BROWSED = 3
_KIND_COLOURS = {
    "correct": "#c9d3dc",
    "wrong span": COLOURS[4],
    "wrong type": COLOURS[3],
    "missed": COLOURS[1],
    "spurious": COLOURS[0],
}
_FIGURE_CAPTIONS = {
    "breakdown": "What became of the gold and the predicted mentions.",
    "difficulty": "What makes a mention hard. In brackets are the numbers of gold mentions.",
    "confusion": "The most frequent gold types against the types predicted for the same span.",
}
_TABLE_CAPTIONS = {
    "mistakes": "The outcomes, as counts.",
    "groups": "Micro scores for the types that make up the first 80%, the next 15% and the last 5% of train.",
    "grain": "The same predictions under less exact types.",
    "entropy": "Gold mentions not found, by the normalised entropy of their text's types in train.",
    "depth": "Scores by depth. A span that no gold mention encloses has depth 1.",
    "length": "Scores by length in words.",
    "confusion": "The confusion matrix, as counts. Columns are the predicted types.",
}
_NOTES = {
    "breakdown": "A wrong span overlaps an unfound mention of its type; a wrong type has one's very span.",
    "confusion": "A wrong span counts under (none), whose row has the predictions with no gold span.",
    "grain": "Coarse types are the glossary's groups, where it has any.",
}


@register_section("Mistakes")
def mistakes(report: Report, section: Section) -> None:
    if not report.real.leaders:
        return
    best, outputs = report.best, best_outputs(report)
    found = analyse_mistakes(outputs)
    section.gist = f"of {report.style.quoted(best.label)}"
    section.add(whose(report))
    if report.settings(best).model.asked != "all" and not report.study.type_folds:
        section.add("Its gold has only the types that it asks, so depth and confusion ignore the others.")
    if report.with_text:
        others = [trial for trial in report.real_trials if trial.label != best.label][:_MOST_OTHERS_BROWSED]
        browsed = {report.name(best): outputs}
        browsed |= {report.name(trial): trial_outputs(trial, report.split) for trial in others}
        text = "Browse the mistakes" + (", and what each setting fixed or broke" if others else "")
        section.link("mistakes/spans.html", text, spans_page(browsed))
    for name, figure in mistake_figures(found, report.style).items():
        section.add(ReportItem(name, figure, _FIGURE_CAPTIONS[name], _NOTES.get(name, "")))
    for name, table in mistake_tables(found).items():
        section.fold(ReportItem(name, table, _TABLE_CAPTIONS[name], _NOTES.get(name, "")))


def best_outputs(report: Report) -> Outputs:
    """With the training sets, where the corpus is at hand."""
    with suppress(LabError):
        return trial_outputs(report.best, report.split, report.results)
    return trial_outputs(report.best, report.split)


def whose(report: Report) -> str:
    text = report.style.say(
        "For {setting} on {split}.", setting=report.style.quoted(report.best.label), split=report.split
    )
    return (
        f"{text} {report.style.say('Counts are sums over its seeds.')}" if report.best.repeats[1:] else text
    )


def _figure_item(name: str, report: Report) -> ReportItem:
    found = analyse_mistakes(best_outputs(report))
    draw = _FIGURES[name]
    figure = (
        confusion_figure(found, report.style, report.types)
        if name == "confusion"
        else draw(found, report.style)
    )
    return ReportItem(name, figure, f"{report.style.say(_FIGURE_CAPTIONS[name])} {whose(report)}")


def _table_item(name: str, report: Report) -> ReportItem | None:
    if not (table := mistake_tables(analyse_mistakes(best_outputs(report))).get(name)):
        return None
    if name == "confusion" and report.types:
        names = [*report.chosen_types(table.header), table.header[-1]]
        table = table.with_rows(names).with_columns(names)
    return ReportItem(name, table, f"{report.style.say(_TABLE_CAPTIONS[name])} {whose(report)}")


def mistake_tables(found: Mistakes) -> dict[str, Table]:
    """By file name, without those that had nothing to go on."""
    sizes = Counter(found.groups.values())
    groups = _score_table("Group", found.by_group)
    groups = Table(
        ["Group", "Types", *groups.header[1:]],
        [[name, sizes[str(name)], *rest] for name, *rest in groups.cells],
    )
    tables = {
        "mistakes": Table(["Outcome", "Mentions"], [[kind, count] for kind, count in found.kinds.items()]),
        "groups": groups,
        "grain": _score_table("Scored on", found.by_grain),
        "entropy": share_table(
            {name: share for name, share in found.missed_by_entropy.items() if share.whole},
            ["Entropy in train", "Gold", "Not found", "Error rate"],
        ),
        "depth": _score_table("Depth", found.by_depth),
        "length": _score_table("Words", found.by_length),
        "confusion": confusion_table(found),
    }
    return {name: table for name, table in tables.items() if table.cells}


def confusion_table(found: Mistakes) -> Table:
    matrix = found.confusion
    types = [
        *sorted({*matrix, *(name for row in matrix.values() for name in row)} - {NO_MENTION}),
        NO_MENTION,
    ]
    rows: list[list[Cell]] = [
        [gold or "(none)", *(matrix.get(gold, {}).get(predicted, 0) for predicted in types)] for gold in types
    ]
    return Table(["Gold type", *(name or "(none)" for name in types)], rows)


def share_table(shares: Mapping[str, Share], header: list[str]) -> Table:
    return Table(header, [[name, share.whole, share.part, share.percent] for name, share in shares.items()])


def _score_table(title: str, groups: Mapping[str, TypeScores]) -> Table:
    rows: list[list[Cell]] = [
        [name, scores.gold, scores.predicted, scores.precision, scores.recall, scores.f1]
        for name, scores in groups.items()
    ]
    return Table([title, "Gold", "Predicted", "Precision", "Recall", "F1"], rows)


def mistake_figures(found: Mistakes, style: Style = PLAIN) -> dict[str, Chart]:
    """By file name."""
    return {name: draw(found, style) for name, draw in _FIGURES.items()}


@styled()
def breakdown_figure(found: Mistakes, style: Style = PLAIN) -> Chart:
    """What became of the gold and of the predictions, as in Figure 5 of Buaphet et al."""
    figure = new_figure(style.inches(COLUMN), 1.15)
    axes, ends, marks = figure.subplots(), np.zeros(2), {}
    for kind, count in found.kinds.items():
        widths = np.array([kind != "spurious", kind != "missed"]) * count
        bars = axes.barh([0, 1], widths, 0.65, left=ends, color=_KIND_COLOURS[kind])
        marks[f"{style.say(kind)}: {count:,}"], ends = bars[0], ends + widths
    axes.set_yticks(
        [0, 1],
        [f"{style.say(side)}\n{end:,.0f}" for side, end in zip(("Gold", "Predicted"), ends, strict=True)],
    )
    axes.set(xlabel=style.say("Mentions"), ylim=(1.5, -0.5), xlim=(0, max(*ends, 1)))
    axes.locator_params(axis="x", nbins=3, integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(False)
    add_legend(figure, marks)
    return Chart(figure)


@styled()
def difficulty_figure(found: Mistakes, style: Style = PLAIN) -> Chart:
    """F1 by depth and by length, and recall by ambiguity."""
    bars: list[tuple[str, float, str]] = []
    for title, groups in ("depth {name}", found.by_depth), ("words: {name}", found.by_length):
        bars += [
            (f"{style.say(title, name=name)} ({scores.gold:,})", scores.f1, "F1")
            for name, scores in groups.items()
            if scores.gold
        ]
    bars += [
        (
            f"{style.say('entropy: {name}', name=style.say(name))} ({share.whole:,})",
            share.percent,
            "Not found, %",
        )
        for name, share in found.missed_by_entropy.items()
        if share.percent is not None
    ]
    figure, [axes] = labelled_rows(
        [label for label, _, _ in bars] or [""], style.inches(COLUMN), row_height=0.14
    )
    marks = {}
    for row, (_, value, measure) in enumerate(bars):
        (marks[style.say(measure)],) = axes.barh(
            row, value, 0.7, color=COLOURS[0] if measure == "F1" else COLOURS[1]
        )
    write_beside(axes, [f"{value:.0f}" for _, value, _ in bars], "")
    axes.set_xlim(0, 100)
    add_legend(figure, marks)
    return Chart(figure)


@styled()
def confusion_figure(found: Mistakes, style: Style = PLAIN, types: list[str] | None = None) -> Chart:
    """Each row in percent of its gold type, for these types or the most frequent."""
    table = confusion_table(found)
    names, counts = table.header[1:], np.array([row[1:] for row in table.cells], dtype=float)
    width = style.inches(PAGE if len(names) > _MOST_TYPES_IN_A_COLUMN else COLUMN)
    most = _MOST_TYPES if width > COLUMN else _MOST_TYPES_IN_A_COLUMN - 1
    shown = sorted(np.argsort(-counts[:-1].sum(1), kind="stable")[:most])
    shown = [*([names.index(name) for name in types if name in names] if types else shown), len(names) - 1]
    shares = (100 * counts / counts.sum(1, keepdims=True).clip(min=1))[np.ix_(shown, shown)]
    labels = [style.name(names[at]) for at in shown]
    texts = [[f"{share:.0f}" if share >= 0.5 else "" for share in row] for row in shares]
    figure = heat_map(shares, labels, labels, width, texts, vmax=100)
    for axes, line in product(figure.axes, np.arange(0.5, len(shown) - 1)):  # to lead the eye to the labels
        axes.axhline(line, color="#dde3e9", linewidth=0.3)
    figure.axes[0].set_ylabel(style.say("Gold"))
    figure.axes[-1].set_xlabel(style.say("Predicted, % of the row"))
    return Chart(figure)


_FIGURES = {"breakdown": breakdown_figure, "difficulty": difficulty_figure, "confusion": confusion_figure}
for _name in _FIGURES:
    register_figure(_name)(partial(_figure_item, _name))
for _name in _TABLE_CAPTIONS:
    register_table(_name)(partial(_table_item, _name))
