"""How the best settings learnt, and the scores of the runs that they started from."""

from statistics import fmean

from matplotlib.ticker import MaxNLocator

from lab.analysis.trials import record_of
from lab.report.chart import Chart, line_style, new_figure, styled, widen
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
from lab.report.style import COLUMN, PAGE
from lab.report.table import Cell, Table
from lab.runs.folder import RunFolder

_MOST_CURVES = 6


@register_section("Training")
def training(report: Report, section: Section) -> None:
    curves, needed = curves_figure(report), needed_table(report)
    topics = {"the scores of trunks and other runs needed first": needed, "the score by epoch": curves}
    section.gist = ", and ".join(topic for topic, item in topics.items() if item)
    section.add(needed, curves)


@register_table("trunks")
def needed_table(report: Report) -> ReportItem | None:
    """A run's record keeps its trunk's score, which so outlives the trunk's folder."""
    rows: dict[str, list[Cell]] = {}
    for run in (run for trial in report.trials for run in trial.runs):
        record, fold = record_of(run), None if run.fold is None else run.fold + 1
        for role, needed in ({"trunk": record.trunk} | record.needed).items():
            if needed and needed not in rows:
                folder = RunFolder(report.results.workspace.runs / needed)
                score = record.trunk_score if needed == record.trunk else None
                if score is None and folder.record_file.is_file():
                    score = folder.record.dev.macro_f1
                rows[needed] = [needed, role, fold, score]
    if not rows:
        return None
    table = Table(["Run", "Role", "Fold", "Dev macro F1"], list(rows.values())).without_empty_columns()
    caption = report.style.say(
        "The runs that the settings needed first, each scored on its own types and dev set."
    )
    return ReportItem("trunks", table, caption)


@register_figure("curves")
@styled()
def curves_figure(report: Report) -> ReportItem | None:
    """A setting that was scored only once, such as an ensemble, has no curve."""
    trained = [trial for trial in report.real_trials if all(record.history[1:] for record in trial.records)]
    if not trained:
        return None
    style, objective, width = report.style, report.study.objective, report.style.inches(PAGE)
    figure = new_figure(width, 2.1 if width > COLUMN else 3.3)
    score_axes, loss_axes = figure.subplots(*((1, 2) if width > COLUMN else (2, 1)))
    marks = {}
    for number, trial in enumerate(trained[:_MOST_CURVES]):
        epochs = list(
            zip(*(record.history for record in trial.records), strict=False)
        )  # that all runs reached
        numbers, look = [runs[0].epoch for runs in epochs], line_style(number)
        for axes, values in (
            (score_axes, [[epoch.dev[objective] for epoch in runs] for runs in epochs]),
            (loss_axes, [[epoch.loss for epoch in runs] for runs in epochs]),
        ):
            (marks[report.name(trial)],) = axes.plot(numbers, list(map(fmean, values)), **look)
            low, high = list(map(min, values)), list(map(max, values))
            axes.fill_between(numbers, low, high, color=look["color"], alpha=0.1, linewidth=0)
    for axes, name in (score_axes, style.score(objective, "dev")), (loss_axes, style.say("Training loss")):
        axes.set(xlabel=style.say("Epoch"), ylabel=name)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    score_axes.set_ylim(widen(score_axes.get_ylim()))
    loss_axes.set_ylim(bottom=0)
    if len(marks) > 1:
        add_legend(figure, marks)
    caption = style.say(
        "The dev score and the loss by epoch: the mean over a setting's runs, and their range."
    )
    note = f"Losses of different kinds of model don't compare. {only_first(_MOST_CURVES, len(trained))}"
    return ReportItem("curves", Chart(figure), caption, note)
