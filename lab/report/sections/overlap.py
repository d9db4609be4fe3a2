"""How much of the mentions the questions give away, and whether that helps to find them."""

from collections.abc import Mapping
from dataclasses import replace

from lab.analysis.overlap import SIZES, Overlap, Share, overlap_by_size, recall_by_familiarity
from lab.analysis.trials import trial_corpus
from lab.report.context import Report
from lab.report.section import ReportItem, Section, register_section, register_table
from lab.report.sections.mistakes import best_outputs, share_table, whose
from lab.report.sections.wording import leading_group
from lab.report.table import Cell, Heading, Label, Table

_MOST_WORDINGS = 12


@register_section("Seen and unseen mentions")
def overlap(report: Report, section: Section) -> None:
    if not report.real.leaders:
        return
    section.gist = "recall with and without the question's terms"
    with report.optional("Recall on seen and unseen mentions"):
        section.add(recall_item(report))
    with report.optional("The overlap table"):
        section.fold(overlap_item(report))


@register_table("recall")
def recall_item(report: Report) -> ReportItem:
    caption = report.style.say(
        "Recall by whether a mention has a word of its question, and whether train has its lemmas and type."
    )
    note = "The groups differ in types and lengths too, so a gap doesn't show that the question caused it."
    table = recall_table(recall_by_familiarity(best_outputs(report)))
    return ReportItem("recall", table, f"{caption} {whose(report)}", note)


@register_table("overlap")
def overlap_item(report: Report) -> ReportItem | None:
    """For the wordings that the study ran."""
    groups = [group for group in report.analysis.groups if report.shown(group.real)]
    if not (group := leading_group(report) or next(iter(groups), None)):
        return None
    group = replace(group, real=report.shown(group.real)[:_MOST_WORDINGS])
    found = report.analysis.overlap_table(group, report.split)
    columns = {name: types for name, types in found.items() if any(each.terms for each in types.values())}
    rows: list[list[Cell]] = [
        [name, *(by_type[name].mentions.percent if name in by_type else None for by_type in columns.values())]
        for name in report.chosen_types(sorted({name for by_type in columns.values() for name in by_type}))
    ]
    caption = report.style.say(
        "The percentage of each type's {split} mentions that contain a term of its question.",
        split=report.split,
    )
    return (
        ReportItem("overlap", Table(["Type", *map(Label, columns)], rows, digits=1), caption)
        if rows
        else None
    )


@register_table("components")
def components_item(report: Report) -> ReportItem:
    """Table 3 of Rozhkov and Loukachevitch, whatever wordings the study ran."""
    by_size = overlap_by_size(trial_corpus(report.results, report.best), report.split, SIZES)
    table = overlap_table(by_size, report.with_text)
    caption = report.style.say(
        "Each type's most frequent components in train, and the first N's share of its {split} mentions.",
        split=report.split,
    )
    return ReportItem("components", table.with_rows(report.chosen_types(by_size[max(by_size)])), caption)


def overlap_table(by_size: Mapping[int, Mapping[str, Overlap]], with_terms: bool = True) -> Table:
    """The paper's Table 3, then the shares of mentions."""
    columns = [(kind, n) for kind in ("tokens", "mentions") for n in by_size]
    headings = [Heading(f"% of {kind}", f"N={n}" if len(by_size) > 1 else "") for kind, n in columns]
    rows: list[list[Cell]] = [
        [name, ", ".join(longest.terms), *(getattr(by_size[n][name], kind).percent for kind, n in columns)]
        for name, longest in by_size[max(by_size)].items()
    ]
    table = Table(["Type", "Terms", *headings], rows)
    return table if with_terms else table.take(columns=[0, *range(2, len(table.header))])


def recall_table(recall: Mapping[str, Share]) -> Table:
    return share_table(recall, ["Gold mentions", "Count", "Found", "Recall"])
