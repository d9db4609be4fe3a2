"""Whether two variants put the same wordings in the same order."""

from dataclasses import replace

from lab.analysis.families import rival_groups
from lab.analysis.study import Agreement
from lab.report.chart import Chart, line_style, styled, widen
from lab.report.context import Report
from lab.report.lettering import add_legend
from lab.report.plots import labelled_rows
from lab.report.section import (
    ReportItem,
    Section,
    numbered,
    register_figure,
    register_section,
    register_table,
)
from lab.report.sections.differences import MOST_ROWS
from lab.report.style import COLUMN
from lab.report.table import Label, Table, with_best_in_bold
from lab.report.words import chance, signed

_MOST_PAIRS = 4
_NOTE = "The interval and the test count the wordings as independent, though those of one template are akin."


@register_section("Do the variants rank the wordings alike?")
def agreement(report: Report, section: Section) -> None:
    for number, pair in enumerate(rival_groups(report.analysis.groups)[:_MOST_PAIRS], 1):
        with report.optional(f"Whether {pair[0].name} and {pair[1].name} rank the wordings alike"):
            found = report.analysis.agreement(*pair)
            section.add(agreement_summary(found))
            for item, show in (
                (agreement_figure(report, found), section.add),
                (agreement_table(report, found), section.fold),
            ):
                show(item and replace(item, name=numbered(item.name, number)))


def agreement_summary(found: Agreement) -> str:
    concordance, (first, second) = found.concordance, found.names
    wordings = f"the {len(concordance.wordings)} wordings"
    if concordance.is_significant:
        order = "in a similar order" if concordance.correlation > 0 else "in opposite orders"
        verdict = f"Both {first} and {second} tried {wordings}, and rank them {order}"
    else:
        verdict = f"Nothing shows that {first} and {second} rank {wordings} alike"
    low, high = map(signed, concordance.interval)
    correlation = f"{signed(concordance.correlation)} ({low} to {high}, {chance(concordance.p)})"
    line = f"{verdict}: Spearman's ρ is {correlation}."
    noisy = [
        name
        for name, effect in zip(found.names, found.effects, strict=True)
        if not (effect.covers_seeds and effect.variation and effect.variation.is_significant)
    ]
    return line + (f" The order under {' and '.join(noisy)} may be mere noise." if noisy else "")


def _first_agreement(report: Report) -> Agreement | None:
    pairs = [
        pair for pair in rival_groups(report.analysis.groups) if all(report.shown(each.real) for each in pair)
    ]
    return report.analysis.agreement(*pairs[0]) if pairs else None


def _caption(report: Report, found: Agreement) -> str:
    return report.style.say(
        "{score} of each wording under both variants. Spearman's ρ is {correlation}.",
        score=report.style.score(report.study.objective, "dev"),
        correlation=signed(found.concordance.correlation),
    )


def _ordered(found: Agreement) -> list[str]:
    return sorted(found.concordance.wordings, key=lambda name: -found.scores[0][name])


@register_table("agreement")
def agreement_table(report: Report, found: Agreement | None = None) -> ReportItem | None:
    if not (found := found or _first_agreement(report)):
        return None
    names = _ordered(found)
    table = Table(
        ["Wording", *map(Label, found.names)],
        [[Label(name), *(scores[name] for scores in found.scores)] for name in names],
    )
    return ReportItem(
        "agreement", with_best_in_bold(table, [1, 2], range(len(names))), _caption(report, found)
    )


@register_figure("agreement")
@styled()
def agreement_figure(report: Report, found: Agreement | None = None) -> ReportItem | None:
    if not (found := found or _first_agreement(report)):
        return None
    style, names, marks = report.style, _ordered(found)[:MOST_ROWS], {}
    figure, [axes] = labelled_rows([style.setting(name) for name in names], style.inches(COLUMN))
    for number, (variant, scores) in enumerate(zip(found.names, found.scores, strict=True)):
        means = [scores[name] for name in names]
        (marks[style.setting(variant)],) = axes.plot(means, range(len(names)), **line_style(number))
    axes.set(xlim=widen(axes.get_xlim()), xlabel=style.score(report.study.objective, "dev"))
    add_legend(figure, marks)
    return ReportItem("agreement", Chart(figure), _caption(report, found), _NOTE)
