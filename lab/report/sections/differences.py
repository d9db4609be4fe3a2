"""Which settings might be the best, and which are surely worse."""

from contextlib import suppress
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from lab.analysis.comparison import Comparison, Gap, Standing
from lab.errors import LabError
from lab.report.chart import COLOURS, GREY, Chart, styled, widen
from lab.report.context import Report
from lab.report.lettering import add_legend
from lab.report.plots import labelled_rows, write_beside
from lab.report.section import (
    ReportItem,
    Section,
    register_figure,
    register_section,
    register_table,
)
from lab.report.style import COLUMN, PAGE, PLAIN, Style
from lab.report.table import Cell, Chance, Heading, Label, Signed, Table, with_best_in_bold
from lab.report.words import listed, score_name, signed
from lab.study.results import Summary

MOST_ROWS = 20  # of a figure
_MOST_FAMILY_FIGURES = 4
_LOOKS = {
    "best": (COLOURS[0], "D"),
    "tied": (COLOURS[0], "o"),
    "surely worse": (COLOURS[1], "s"),
    "surely better": (COLOURS[2], "^"),
    "differs on this seed": (GREY, "s"),
}


@register_section("Which differences are real")
def differences(report: Report, section: Section) -> None:
    if len(report.real.ranked) < 2 or not report.real.leaders:
        return
    families = report.analysis.families
    if families[1:]:
        section.add(
            f"The settings fall into {len(families)} families, by variant, shots and dev set, which are "
            "tested apart. First comes the best of each: the best of many has an edge over the best of few."
        )
    for split in report.splits:
        with report.optional(f"The tests on {split}"):
            _show(report, section, report.analysis.overall(split), "", "")
    searched = [family for family in families if families[1:] and family.results.ranked[1:]]
    for number, family in enumerate(searched, 1):
        where = f"Within {report.style.setting(family.name)}. "
        for split in report.splits:
            with report.optional(f"{where}The tests on {split}"):
                comparison = report.analysis.within(family, split)
                _show(report, section, comparison, f"-{number}", where, number <= _MOST_FAMILY_FIGURES)
    if not report.has_seeds:
        section.gist = "as trained on this one seed"
    elif families[1:]:
        section.gist = f"within and between {len(families)} families of settings"
    else:
        with suppress(LabError):
            overall = report.analysis.overall()
            section.gist = f"{len(overall.might_be_best)} of {len(overall.systems)} might be the best"


def _show(
    report: Report, section: Section, comparison: Comparison, suffix: str, where: str, is_drawn: bool = True
) -> None:
    on_test = "On test: " if comparison.split == "test" else ""
    section.add(where + on_test + " ".join(verdicts(comparison, report.style)))
    if is_drawn:
        figure = scores_item(report, comparison)
        section.add(replace(figure, name=figure.name + suffix, caption=where + figure.caption))
    table = _comparison_item(report, comparison)
    table = replace(table, name=table.name + suffix, caption=where + table.caption)
    (section.fold if suffix or len(comparison.systems) > MOST_ROWS else section.add)(table)


def leading_comparison(report: Report) -> Comparison | None:
    """Of the highest setting with its own family, or if it is alone there, with the best of the others."""
    if len(report.real.ranked) < 2:
        return None
    if report.analysis.families[1:] and report.leading_family.results.ranked[1:]:
        return report.analysis.within(report.leading_family, report.split, report.metric)
    return report.analysis.overall(report.split, report.metric)


def overall_table(report: Report) -> Table | None:
    """The comparison on dev, which a report always keeps for programs to read."""
    with suppress(LabError):
        return comparison_table(report.analysis.overall()) if report.real.leaders else None
    return None


def _shown_comparison(report: Report) -> Comparison:
    """A paper's rows keep the verdicts that they got among all the settings."""
    comparison = report.analysis.compare(report.real.ranked, report.metric, report.split)
    standings = {standing.name: standing for standing in comparison.systems}
    if report.chosen is None:
        return comparison
    return replace(comparison, systems=[standings[trial.label] for trial in report.real_trials])


@register_figure("scores")
def _scores(report: Report) -> ReportItem | None:
    return scores_item(report, _shown_comparison(report)) if report.real_trials else None


@register_table("comparison")
def _comparison(report: Report) -> ReportItem | None:
    return _comparison_item(report, _shown_comparison(report)) if report.real_trials else None


def scores_item(report: Report, comparison: Comparison) -> ReportItem:
    caption = report.style.say(
        "{score}, and each setting's gap to dev's best with its 95% interval.",
        score=report.style.score(comparison.metric, comparison.split),
    )
    count = len(comparison.systems)
    note = (
        f"Of {count} settings, the first {MOST_ROWS - 1} and the last are shown." if count > MOST_ROWS else ""
    )
    name = "scores" if comparison.split == "dev" else f"{comparison.split}-scores"
    return ReportItem(name, scores_figure(comparison, report.style), caption, note)


def _comparison_item(report: Report, comparison: Comparison) -> ReportItem:
    caption = report.style.say(
        "{score} and the gap to dev's best, with 95% intervals and corrected p-values.",
        score=report.style.score(comparison.metric, comparison.split),
    )
    return ReportItem(
        f"{comparison.split}-comparison", comparison_table(comparison), caption, method(comparison)
    )


def comparison_table(comparison: Comparison) -> Table:
    score = Heading(comparison.split, score_name(comparison.metric), comparison.metric)
    gaps = ["Gap to best", "Gap low", "Gap high", "Adjusted p", "Verdict"]
    rows: list[list[Cell]] = [
        [
            Label(standing.name),
            len(standing.scores),
            Summary(standing.mean, standing.spread),
            *standing.interval,
            *_verdict_cells(standing, comparison.chosen_on),
        ]
        for standing in comparison.systems
    ]
    table = Table(["Setting", "Seeds", score, "95% low", "95% high", *gaps], rows)
    return with_best_in_bold(table, [2], range(len(rows)))


def _verdict_cells(standing: Standing, chosen_on: str) -> list[Cell]:
    if (gap := standing.gap) is None:
        return [None, None, None, None, f"best on {chosen_on}"]
    verdict = "not told apart"
    if gap.is_significant:
        verdict = ("worse" if gap.points < 0 else "better") + ("" if gap.covers_seeds else " on this seed")
    return [*gap_cells(gap), "control" if standing.is_control and not standing.is_worse else verdict]


def gap_cells(gap: Gap) -> list[Cell]:
    """The points, both ends of the interval, and p."""
    return [*map(Signed, (gap.points, *gap.interval)), Chance(gap.p)]


@styled()
def scores_figure(comparison: Comparison, style: Style = PLAIN) -> Chart:
    """Each setting's paired gap to the best. A wide figure also has its seeds, mean and interval."""
    systems = comparison.systems
    if len(systems) > MOST_ROWS:
        systems = [*systems[: MOST_ROWS - 1], systems[-1]]
    width, has_gaps = style.inches(PAGE), any(standing.gap for standing in systems)
    has_scores = width > COLUMN or not has_gaps
    figure, panels = labelled_rows(
        [style.setting(each.name) for each in systems], width, has_scores + has_gaps
    )
    marks: dict[str, Line2D] = {}
    for row, standing in enumerate(systems):
        if has_scores:
            marks |= draw_standing(panels[0], row, standing, GREY if has_gaps else COLOURS[0])
        if has_gaps:
            colour, marker = _LOOKS[verdict := _verdict(standing.gap)]
            if standing.gap:
                panels[-1].plot(standing.gap.interval, [row, row], color=colour)
            (marks[verdict],) = panels[-1].plot(
                standing.gap.points if standing.gap else 0, row, marker, color=colour
            )
    if has_scores:
        panels[0].set(
            xlim=widen(panels[0].get_xlim()), xlabel=style.score(comparison.metric, comparison.split)
        )
    if has_gaps:
        panels[-1].axvline(0, color="black", linewidth=0.7, zorder=1)
        panels[-1].set_xlabel(style.say("Gap to the best"))
    write_beside(panels[-1], [f"{standing.mean:.1f}" for standing in systems], style.say("Mean"))
    add_legend(figure, {style.say(name): mark for name, mark in marks.items()})
    return Chart(figure)


def _verdict(gap: Gap | None) -> str:
    if gap is None or not gap.is_significant:
        return "tied" if gap else "best"
    if not gap.covers_seeds:
        return "differs on this seed"
    return "surely worse" if gap.points < 0 else "surely better"


def draw_standing(axes: Axes, row: int, standing: Standing, colour: str) -> dict[str, Line2D]:
    """A setting's mean, interval and seeds. Gives the marks, for a legend."""
    axes.plot(standing.interval, [row, row], color=colour)
    marks = {"mean and 95% interval": axes.plot(standing.mean, row, "D", color=colour, clip_on=False)[0]}
    if len(seeds := list(standing.scores.values())) > 1:
        (marks["one seed"],) = axes.plot(seeds, [row + 0.28] * len(seeds), "o", color=GREY, markersize=1.8)
    return marks


def verdicts(comparison: Comparison, style: Style = PLAIN) -> list[str]:
    """Which systems are tied with the best, and which are not."""
    if not any(standing.mean for standing in comparison.systems):
        return [f"No winner: every system has a {score_name(comparison.metric)} of 0."]
    best, groups = style.quoted(comparison.systems[0].name), dict[str, list[str]]()
    for standing in comparison.systems:
        if standing.gap:
            entry = f"{style.quoted(standing.name)} ({signed(standing.gap.points, 1)})"
            groups.setdefault(_verdict(standing.gap), []).append(entry)
    openings = {
        "tied": f"Can't be told apart from the best ({best})",
        "surely worse": f"Surely worse than {best}",
        "surely better": f"Surely better than {best}",
        "differs on this seed": f"As trained on this seed, surely different from {best}",
    }
    lines = [f"{openings[verdict]}: {listed(names)}." for verdict, names in groups.items()]
    if any(standing.gap and not standing.gap.covers_seeds for standing in comparison.systems):
        lines.insert(0, "With one seed, a better setting can't be told from a luckier run.")
    return lines


def method(comparison: Comparison) -> str:
    """How the intervals and tests were made."""
    text = f"The 95% intervals allow for other documents (a jackknife over {comparison.documents:,})"
    if all(len(standing.scores) > 1 for standing in comparison.systems):
        text += " and other seeds" + (
            ", whose variance is pooled over the settings." if comparison.is_pooled else "."
        )
    else:
        text += ", but with a single run not for the seed's luck."
    if not comparison.pairs:
        return text
    if comparison.split == comparison.chosen_on:
        text += " The verdicts keep the chance of calling a truly best setting worse at 5% (step-down max-t)."
    else:
        text += " The verdicts are corrected by Holm's method."
    return (
        f"{text} Each gap's interval is for that pair alone, so it may exclude 0 where the verdict is a tie."
    )
