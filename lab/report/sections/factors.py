"""What each searched factor does, with the others held equal."""

from dataclasses import replace

from lab.analysis.factors import ADDED_SLOT, FactorEffect
from lab.analysis.families import Family
from lab.report.chart import Chart, styled
from lab.report.context import Report
from lab.report.plots import gap_rows
from lab.report.section import (
    ReportItem,
    Section,
    numbered,
    register_figure,
    register_section,
    register_table,
)
from lab.report.sections.differences import MOST_ROWS, gap_cells
from lab.report.style import PAGE, Style
from lab.report.table import Cell, Table
from lab.report.words import listed, signed

_MOST_FAMILIES = 4
_NOTE = "Each is the mean over pairs of settings that differ in nothing else, with Holm's correction."


@register_section("What each factor does")
def factors(report: Report, section: Section) -> None:
    report = report.on("dev")
    families = [
        family for family in report.analysis.families if report.real.leaders and _effects(report, family)
    ]
    for number, family in enumerate(families[:_MOST_FAMILIES], 1):
        where = f"Within {report.style.setting(family.name)}. " if family.name else ""
        clear = sorted(
            (each for each in _effects(report, family) if each.gap.is_significant),
            key=lambda each: -abs(each.gap.points),
        )
        named = [f"{_contrast(effect, report.style)} ({signed(effect.gap.points, 1)})" for effect in clear]
        lead = "Clear effects" if report.has_seeds else "Effects on this one seed"
        section.add(
            where + (f"{lead}, in points: {listed(named)}." if named else "No effect is clear of chance.")
        )
        section.gist = section.gist or (f"most of all {named[0]}" if named else "no clear effect")
        for item, show in (
            (factors_figure(report, family), section.add),
            (factors_table(report, family), section.fold),
        ):
            show(item and replace(item, name=numbered(item.name, number), caption=where + item.caption))


def _effects(report: Report, family: Family | None) -> list[FactorEffect]:
    """None where each rests on one pair, since the comparison then says it all."""
    effects = report.analysis.factor_effects(family or report.leading_family, report.split, report.metric)
    return effects if any(effect.pairs > 1 for effect in effects) else []


def _contrast(effect: FactorEffect, style: Style) -> str:
    level, reference = (style.name(str(value)) for value in (effect.level, effect.reference))
    factor = "" if effect.factor in ("template", ADDED_SLOT) else f"{style.name(effect.factor)}="
    return style.say("{first} against {second}", first=factor + level, second=factor + reference)


def _caption(report: Report) -> str:
    return report.style.say(
        "{score}: the effect of each searched factor, with its 95% interval.", score=report.score_title
    )


@register_table("factors")
def factors_table(report: Report, family: Family | None = None) -> ReportItem | None:
    rows: list[list[Cell]] = [
        [_contrast(effect, report.style), effect.pairs, *gap_cells(effect.gap)]
        for effect in _effects(report, family)
    ]
    table = Table(["Change", "Pairs", "Points", "95% low", "95% high", "Adjusted p"], rows)
    return ReportItem("factors", table, _caption(report), _NOTE) if rows else None


@register_figure("factors")
@styled()
def factors_figure(report: Report, family: Family | None = None) -> ReportItem | None:
    gaps = {_contrast(effect, report.style): effect.gap for effect in _effects(report, family)[:MOST_ROWS]}
    if not gaps:
        return None
    return ReportItem("factors", Chart(gap_rows(gaps, report.style, PAGE)), _caption(report), _NOTE)
