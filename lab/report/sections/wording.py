"""The wordings beside their controls, their lengths and the types that each wins."""

from contextlib import suppress
from dataclasses import replace

from matplotlib.lines import Line2D

from lab.analysis.families import Wordings
from lab.analysis.trials import control_kind
from lab.analysis.wording import ControlTest, WordingEffect
from lab.errors import LabError
from lab.report.chart import COLOURS, GREY, Chart, styled, widen
from lab.report.context import Report
from lab.report.lettering import add_legend
from lab.report.plots import labelled_rows, write_beside
from lab.report.section import (
    ReportItem,
    Section,
    numbered,
    only_first,
    register_figure,
    register_section,
    register_table,
)
from lab.report.sections.differences import MOST_ROWS, draw_standing, gap_cells
from lab.report.sections.ranking import WORSE, legend, surely_worse, worse_among
from lab.report.style import PAGE
from lab.report.table import Cell, Heading, Label, Place, Table, with_best_in_bold
from lab.report.words import between, chance, listed, score_name
from lab.study.results import TrialResult

_MOST_GROUPS = 4
_DOUBT = ", which may be chance"
_ALTERATIONS = {
    "swapped": "Swapping the questions of {} between the types",
    "empty": "Emptying the questions of {}",
    "padded": "Padding the questions of {} with filler",
    "absent_terms": "Replacing the terms of {} by ones that no dev mention has",
}


@register_section("Does the wording matter?")
def wording(report: Report, section: Section) -> None:
    report = report.on("dev")
    groups = compared_groups(report)
    for number, group in enumerate(groups[:_MOST_GROUPS], 1):
        where = f"{report.style.setting(group.name)}. " if group.name else ""
        with report.optional(f"{where}Whether the wording mattered"):
            for split in report.splits:
                effect = report.analysis.effect(group, split)
                lines = [_variation(effect), *(_control(report, test) for test in effect.controls)]
                section.add(where + ("On test: " if split == "test" else "") + " ".join(filter(None, lines)))
            figure = wording_figure(report, group) if group.controls else None
            for item in filter(None, [figure, wording_table(report, group), controls_table(report, group)]):
                section.add(replace(item, name=numbered(item.name, number), caption=where + item.caption))
    tested = {control.label for group in groups for control in group.controls if group.counterpart(control)}
    if untested := [each.label for each in report.trials if control_kind(each) and each.label not in tested]:
        report.left_out.append(
            f"Tests of {listed(untested)}. No setting differs from them in the control alone."
        )
    section.add(only_first(_MOST_GROUPS, len(groups), "groups of wordings"))
    section.gist = "the controls, each wording's length, and the types that it wins"


def compared_groups(report: Report) -> list[Wordings]:
    """Those with something to compare, the winner's first."""
    groups = [group for group in report.analysis.groups if group.real[1:] or group.controls]
    places = {trial.label: at for at, trial in enumerate(report.trials)}
    groups = [group for group in groups if report.real.leaders and report.shown(group.real)]
    return sorted(groups, key=lambda group: min(places.get(trial.label, len(places)) for trial in group.real))


def leading_group(report: Report) -> Wordings | None:
    return next(iter(compared_groups(report)), None)


def meaning_summary(report: Report) -> str | None:
    group = leading_group(report)
    tests = report.analysis.effect(group).controls if group and group.controls else []
    if not (test := next((test for test in tests if test.kind == "swapped"), None)):
        return None
    gap, lead = test.gap, "Nothing shows that the questions' meaning matters"
    if gap.is_significant and gap.points > 0:
        lead = f"{'The' if gap.covers_seeds else 'On this seed the'} questions' meaning matters"
    side, doubt = "lower" if gap.points >= 0 else "higher", "" if gap.is_significant else _DOUBT
    return (
        f"{lead}: with its questions swapped between the types, {report.style.quoted(test.against)} scores "
        f"{abs(gap.points):.1f} points {side} than with its own{doubt}."
    )


def _control(report: Report, test: ControlTest) -> str:
    alteration = _ALTERATIONS.get(test.kind, "Altering the questions of {}")
    gap, verb = test.gap, "costs" if test.gap.points >= 0 else "gains"
    doubt = ("" if gap.covers_seeds else " on this seed") if gap.is_significant else _DOUBT
    interval = gap.interval if gap.points >= 0 else (-gap.interval[1], -gap.interval[0])
    sentence = (
        f"{alteration.format(report.style.quoted(test.against))} {verb} {abs(gap.points):.1f} points "
        f"({between(interval)}){doubt}."
    )
    if test.kind == "empty":
        return (
            f"{sentence} An empty question can't even tell the types apart, so that says nothing of meaning."
        )
    return sentence


def _variation(effect: WordingEffect) -> str | None:
    if not (variation := effect.variation):
        return None
    verdict = "more than chance explains" if variation.is_significant else "which chance could explain"
    seeds = "" if effect.covers_seeds else ", leaving out the seed's luck"
    span = f"The {len(effect.wordings)} wordings span {variation.range:.1f} points"
    return f"{span}, {verdict} ({chance(variation.p)}{seeds})."


def _label(group: Wordings, trial: TrialResult) -> str:
    return trial.label if control_kind(trial) else group.name_of(trial)


@register_table("wording")
def wording_table(report: Report, group: Wordings | None = None) -> ReportItem | None:
    if not (group := group or leading_group(report)):
        return None
    real, analysis = report.shown(group.real), report.analysis
    trials, metrics = (
        [*real, *report.shown(group.controls)],
        list(dict.fromkeys([report.metric, *analysis.metrics])),
    )
    wins: dict[str, int] = {}
    with suppress(LabError):  # a score that is no average over types
        wins = analysis.type_wins(group.real, report.metric, report.split) if group.real[1:] else {}
    rows: list[list[Cell]] = [
        [
            Label(_label(group, trial)),
            *(trial.score(metric, report.split) for metric in metrics),
            None if (pieces := analysis.pieces(trial)) is None else round(pieces),
            wins.get(trial.label),
        ]
        for trial in trials
    ]
    scores = [Heading(report.split, score_name(metric), metric) for metric in metrics]
    marks: dict[Place, str] = {}
    for column, metric in enumerate(metrics, 1):
        # One that is behind only a setting outside this table gets no mark in it.
        worse = surely_worse(report, metric, report.split) & worse_among(
            report, group.real, metric, report.split
        )
        marks |= {(row, column): WORSE for row, trial in enumerate(real) if trial.label in worse}
    table = Table(
        ["Wording", *scores, "Length", "Types won"], rows, marks=marks, rules=frozenset([len(real)])
    )
    table = with_best_in_bold(table, range(1, len(metrics) + 1), range(len(real))).without_empty_columns()
    title = report.style.say(
        "The wordings, their mean length in the encoder's pieces, and the types on which each is highest."
    )
    return ReportItem("wording", table, f"{title} {legend(report, table)}")


@register_table("controls")
def controls_table(report: Report, group: Wordings | None = None) -> ReportItem | None:
    if not (group := group or leading_group(report)) or not group.controls:
        return None
    rows: list[list[Cell]] = [
        [Label(test.standing.name), Label(test.against), *gap_cells(test.gap)]
        for test in report.analysis.effect(group, report.split).controls
    ]
    table = Table(["Control", "Wording", "Points", "95% low", "95% high", "Adjusted p"], rows)
    caption = report.style.say(
        "{score}: each control's own wording minus the control.", score=report.score_title
    )
    return (
        ReportItem("controls", table, caption, "The tests are paired, and corrected by Holm's method.")
        if rows
        else None
    )


@register_figure("wording")
@styled()
def wording_figure(report: Report, group: Wordings | None = None) -> ReportItem | None:
    if not (group := group or leading_group(report)):
        return None
    style, effect = report.style, report.analysis.effect(group, report.split)
    wordings = {standing.name: standing for standing in effect.wordings}
    controls = {test.standing.name: test.standing for test in effect.controls}
    real = report.shown(group.real)[:MOST_ROWS]
    rows = [(trial, wordings[group.name_of(trial)]) for trial in real]
    rows += [
        (trial, controls[trial.label]) for trial in report.shown(group.controls) if trial.label in controls
    ]
    figure, [axes] = labelled_rows([style.setting(standing.name) for _, standing in rows], style.inches(PAGE))
    marks: dict[str, Line2D] = {}
    for row, (trial, standing) in enumerate(rows):
        marks = draw_standing(axes, row, standing, COLOURS[1] if control_kind(trial) else COLOURS[0]) | marks
    if rows[len(real) :]:
        axes.axhline(len(real) - 0.4, color=GREY, linewidth=0.6)
    lengths = [report.analysis.pieces(trial) for trial, _ in rows]
    if any(lengths):
        write_beside(
            axes, ["–" if pieces is None else f"{pieces:.0f}" for pieces in lengths], style.say("Length")
        )
    axes.set(xlim=widen(axes.get_xlim()), xlabel=style.score(effect.metric, effect.split))
    add_legend(figure, {style.say(name): mark for name, mark in marks.items()})
    caption = style.say(
        "{score} of each wording and of the controls.", score=style.score(effect.metric, effect.split)
    )
    note = "The intervals hold what a seed or a document does to all alike, which the paired tests leave out."
    return ReportItem(
        "wording", Chart(figure), caption, f"{note} {only_first(MOST_ROWS, len(group.real), 'wordings')}"
    )
