"""Scores by type and setting."""

from collections import Counter

import numpy as np

from lab.analysis.trials import control_kind
from lab.report.chart import Chart, styled
from lab.report.context import Report
from lab.report.plots import heat_map
from lab.report.section import (
    ReportItem,
    Section,
    only_first,
    register_figure,
    register_section,
    register_table,
)
from lab.report.sections.ranking import legend
from lab.report.style import COLUMN, PAGE
from lab.report.table import Cell, Label, Table, with_best_in_bold
from lab.report.words import counted
from lab.study.results import Summary, TrialResult

_MOST_TYPES, _MOST_SETTINGS, _MOST_TABLED_SETTINGS = 40, 16, 30
_FEW = 5  # columns, which fit a narrow figure


@register_section("Scores by type")
def types(report: Report, section: Section) -> None:
    if len(names := scored_types(report)) > 1:
        section.gist = counted(len(names), "type")
        section.add(types_figure(report))
    section.fold(*(types_table(report.on(split)) for split in report.splits))


def gold_counts(report: Report) -> Counter[str]:
    """The most that a setting's first seed has."""
    counts = Counter[str]()
    for trial in report.trials:
        counts |= Counter({name: scores.gold for name, scores in report.scores(trial)[0].types.items()})
    return counts


def scored_types(report: Report) -> list[str]:
    """Few-shot types first, and then the most frequent in the split."""
    counts, few_shot = gold_counts(report), _few_shot_types(report)
    return report.chosen_types(sorted(counts, key=lambda name: (name not in few_shot, -counts[name], name)))


def _few_shot_types(report: Report) -> set[str]:
    return {name for trial in report.trials for record in trial.records for name in record.few_shot_types}


def _measure(report: Report) -> str:
    return "ap" if report.metric.endswith("_ap") else "f1"


def _score(report: Report, trial: TrialResult, name: str) -> Summary | None:
    seeds = report.scores(trial)
    return Summary.of(
        getattr(scores.types[name], _measure(report)) for scores in seeds if name in scores.types
    )


def _title(report: Report) -> str:
    return report.style.say(
        "{score} by type and setting.", score=report.style.score(_measure(report), report.split)
    )


@register_table("types")
def types_table(report: Report) -> ReportItem:
    """The counts of training mentions are those of the first run that asks the type."""
    trials, few_shot, gold = (
        report.trials[:_MOST_TABLED_SETTINGS],
        _few_shot_types(report),
        gold_counts(report),
    )
    records = [record for trial in trials for record in trial.repeats[0].records]
    rows: list[list[Cell]] = [
        [
            name,
            "few-shot" if name in few_shot else "general",
            next((record.train_mentions.get(name, 0) for record in records if name in record.dev.types), 0),
            gold[name],
            *(_score(report, trial, name) for trial in trials),
        ]
        for name in scored_types(report)
    ]
    counts = ["Type", "Group", "Train mentions", f"{report.split.title()} mentions"]
    table = Table([*counts, *(Label(trial.label) for trial in trials)], rows, digits=1)
    real = [len(counts) + at for at, trial in enumerate(trials) if not control_kind(trial)]
    table = with_best_in_bold(table, real, range(len(rows)), is_by_row=True)
    note = only_first(_MOST_TABLED_SETTINGS, len(report.trials))
    if report.analysis.differs_in("train") or report.analysis.differs_in(report.split):
        note += " The counts of mentions are one run's, and differ in others."
    return ReportItem(f"{report.split}-types", table, f"{_title(report)} {legend(report, table)}", note)


@register_figure("types")
@styled()
def types_figure(report: Report) -> ReportItem | None:
    style, gold, few_shot = report.style, gold_counts(report), _few_shot_types(report)
    names, trials = scored_types(report)[:_MOST_TYPES], report.trials[:_MOST_SETTINGS]
    if not names:
        return None
    starred = few_shot if gold.keys() - few_shot else set()
    scores = [[_score(report, trial, name) for trial in trials] for name in names]
    values = np.array([[score.mean if score else np.nan for score in row] for row in scores])
    rows = [f"{style.name(name)}{'*' if name in starred else ''} ({gold[name]:,})" for name in names]
    columns = [report.name(trial) for trial in trials]
    if len(columns) > len(rows):
        values, rows, columns = values.T, columns, rows
    texts = [["–" if np.isnan(value) else f"{value:.0f}" for value in row] for row in values]
    figure = heat_map(
        values, rows, columns, style.inches(COLUMN if len(columns) <= _FEW else PAGE), texts, vmax=100
    )
    caption = f"{_title(report)} {style.say('In brackets are the numbers of mentions.')}"
    if starred:
        caption += " " + style.say("* marks a few-shot type.")
    note = f"{only_first(len(names), len(gold), 'types')} {only_first(_MOST_SETTINGS, len(report.trials))}"
    return ReportItem("types", Chart(figure), caption, note)
