"""The corpus: how its splits were made, any leak between them, and its mentions by type."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from lab.analysis.mistakes import FREQUENCY_GROUPS, frequency_groups
from lab.analysis.trials import trial_corpus
from lab.corpus import load_corpus
from lab.corpus.statistics import statistics
from lab.errors import LabError
from lab.report.chart import COLOURS, Chart, styled
from lab.report.context import Report
from lab.report.lettering import add_legend
from lab.report.plots import labelled_rows
from lab.report.protocol import departures
from lab.report.section import (
    ReportItem,
    Section,
    only_first,
    register_figure,
    register_section,
    register_table,
)
from lab.report.style import COLUMN, PLAIN, Style
from lab.report.table import Cell, Table

_COUNT = re.compile(r"\b\d[\d,]*\b")
_MOST_TYPES, _MOST_SENTENCES = 40, 6


@register_section("Corpus")
def corpus(report: Report, section: Section) -> None:
    section.gist = "its splits and its types"
    section.add(" ".join(_split_sentences(report, "how")), *_split_sentences(report, "leaks"))
    section.add(*(f"Credit: {credit}" for credit in _credits(report)))
    if report.real_trials:
        section.add(classes_item(report))
        section.fold(counts_item(report))


def warnings(report: Report) -> list[str]:
    """What a reader must not miss."""
    lines = [f"The splits leak: {leak}" for leak in _split_sentences(report, "leaks")]
    for credit in _credits(report):
        if re.search("model-(written|labell?ed)", credit, re.IGNORECASE):
            lines.append(f"The corpus is a model's work, so real text may behave otherwise: {credit}")
    return lines


def _credits(report: Report) -> list[str]:
    return list(dict.fromkeys(filter(None, (trial.records[0].credit for trial in report.trials))))


def _split_sentences(report: Report, key: str) -> list[str]:
    records = (record for trial in report.trials for record in trial.records)
    lines = dict.fromkeys(line for record in records for line in record.splits.get(key, ()))
    # Each seed's support gives a sentence with its own counts. The one with the highest speaks for them all.
    alike = defaultdict(list)
    for line in lines:
        alike[_COUNT.sub("", line)].append(line)
    highest = [max(group, key=_counts_in) for group in alike.values()]
    return [report.shareable(line) for line in highest][:_MOST_SENTENCES]


def _counts_in(line: str) -> list[int]:
    return [int(count.replace(",", "")) for count in _COUNT.findall(line)]


def _mentions(report: Report) -> dict[str, Mapping[str, int]]:
    """By split and type, as the first setting's first run read them."""
    trial = report.real_trials[0]
    with suppress(LabError):
        corpus = trial_corpus(report.results, trial)
        if report.study.type_folds:  # each run cuts other types, so none is typical
            corpus = load_corpus(report.settings(trial).data.model_copy(update={"shots": None}))
        counts = statistics(corpus)
        return {split: found.types for split, found in counts.items() if found.mentions}
    record = trial.records[0]
    gold = {split: getattr(record, split).types for split in report.splits}
    return {"train": record.train_mentions} | {
        split: {name: scores.gold for name, scores in types.items()} for split, types in gold.items()
    }


def _whose(report: Report) -> str:
    if report.study.type_folds or not departures(report):
        return ""
    return " " + report.style.say(
        "As read by the first run of {setting}.", setting=report.style.quoted(report.real_trials[0].label)
    )


@register_table("counts")
def counts_item(report: Report) -> ReportItem:
    mentions = _mentions(report)
    table = counts_table(mentions)
    if report.types:
        table = table.with_rows(report.chosen_types(name for counts in mentions.values() for name in counts))
    return ReportItem("counts", table, report.style.say("Mentions by type and split.") + _whose(report))


@register_figure("classes")
def classes_item(report: Report) -> ReportItem | None:
    train = {name: count for name, count in _mentions(report).get("train", {}).items() if count}
    if len(train) < 2:
        return None
    caption = report.style.say(
        "Training mentions by type. Head, body and tail hold about 80%, 15% and 5% of them."
    )
    figure = classes_figure(train, report.style, report.types)
    return ReportItem(
        "classes", figure, caption + _whose(report), only_first(_MOST_TYPES, len(train), "types")
    )


def counts_table(mentions: Mapping[str, Mapping[str, int]]) -> Table:
    """From each split's mentions by type, with the most frequent in the first split first."""
    first = next(iter(mentions.values()))
    types = {name for counts in mentions.values() for name, count in counts.items() if count}
    rows: list[list[Cell]] = [
        [name, *(counts.get(name, 0) for counts in mentions.values())]
        for name in sorted(types, key=lambda name: (-first.get(name, 0), name))
    ]
    rows.append(["All types", *(sum(counts.values()) for counts in mentions.values())])
    return Table(["Type", *(split.title() for split in mentions)], rows, rules=frozenset([len(rows) - 1]))


@styled()
def classes_figure(
    mentions: Mapping[str, int], style: Style = PLAIN, types: list[str] | None = None
) -> Chart:
    """Training mentions by type, in head, body and tail."""
    groups = frequency_groups(mentions)
    names = [name for name in types or groups if name in groups][:_MOST_TYPES]
    figure, [axes] = labelled_rows(
        [style.name(name) for name in names], style.inches(COLUMN), row_height=0.13
    )
    marks = {}
    for group, colour in zip(FREQUENCY_GROUPS, COLOURS, strict=False):
        if bars := {row: mentions[name] for row, name in enumerate(names) if groups[name] == group}:
            marks[style.say(group)] = axes.barh(list(bars), list(bars.values()), 0.7, color=colour)
    axes.set(
        xscale="log", xlabel=style.say("Training mentions"), xlim=(0.7, max(10, 1.5 * max(mentions.values())))
    )
    axes.xaxis.set(major_locator=LogLocator(numticks=4), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    add_legend(figure, marks)
    return Chart(figure)
