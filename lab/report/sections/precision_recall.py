"""Precision against recall at every threshold, and whether F1 and average precision agree."""

from contextlib import suppress

from lab.analysis.disagreement import Disagreement
from lab.errors import LabError
from lab.report.chart import Chart, line_style, new_figure, styled
from lab.report.context import Report
from lab.report.lettering import add_legend
from lab.report.section import ReportItem, Section, register_figure, register_section
from lab.report.style import COLUMN
from lab.report.words import listed, score_name, signed
from lab.study.results import TrialResult

_MOST_CURVES = 6


@register_section("Precision and recall")
def precision_recall(report: Report, section: Section) -> None:
    section.gist = "at every threshold"
    with suppress(LabError):
        if report.real.ranked[1:] and (found := report.analysis.disagreement()):
            section.add(disagreement_summary(report, found))
            section.gist = f"F1 and average precision {'disagree' if found.disagree else 'agree'}"
    section.add(curves_figure(report))


def disagreement_summary(report: Report, found: Disagreement) -> str:
    objective, twin = map(score_name, found.metrics)
    best, twins_best = map(report.style.quoted, found.bests)
    order = "" if found.correlation is None else f" Their orders correlate at {signed(found.correlation)}."
    if not found.disagree:
        return f"On dev, {objective} and {twin} agree that {best} is highest.{order}"
    if best == twins_best:
        detail = f"they differ on {listed([report.style.quoted(label) for label in found.reversed])}"
    else:
        detail = f"{objective} puts {best} first, and {twin} puts {twins_best} first"
    return f"The two scores disagree on dev: {detail}.{order} F1 depends on the threshold, and AP doesn't."


def _telling_trials(report: Report) -> list[TrialResult]:
    """Those with kept confidences: the best few, and the worst."""
    trials = report.real_trials if report.chosen is None else report.chosen
    trials = [trial for trial in trials if trial.score("macro_ap", report.split)]
    return trials if len(trials) <= _MOST_CURVES else [*trials[: _MOST_CURVES - 2], trials[-1]]


@register_figure("precision-recall")
@styled()
def curves_figure(report: Report) -> ReportItem | None:
    if not (trials := _telling_trials(report)):
        return None
    style, figure = report.style, new_figure(report.style.inches(COLUMN), 2.5)
    axes, marks = figure.subplots(), {}
    for number, trial in enumerate(trials):
        curve, look = report.analysis.curve(trial, report.split), line_style(number)
        axes.plot(curve.recall, curve.precision, color=look["color"])
        (marks[f"{report.name(trial)} (AP {curve.ap:.1f})"],) = axes.plot(
            *curve.operating_point, clip_on=False, **look
        )
    axes.set(xlabel=style.say("Recall"), ylabel=style.say("Precision"), xlim=(0, 100), ylim=(0, 100))
    add_legend(figure, marks)
    caption = style.say(
        "Precision against recall on {split}, averaged over types and seeds. Marks show the thresholds.",
        split=report.split,
    )
    note = "Each type has its own recall at a threshold, so a mark can lie off its curve."
    if len(trials) < len(report.real_trials):
        note += " The best settings and the worst are shown."
    return ReportItem("precision-recall", Chart(figure), caption, note)
