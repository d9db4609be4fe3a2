"""How a TPE search went, and which of its paths mattered. A grid has no such story."""

from itertools import accumulate
from typing import Any

from matplotlib.ticker import MaxNLocator

from lab.analysis.factors import path_importances
from lab.analysis.labels import variant_name
from lab.report.chart import COLOURS, GREY, Chart, line_style, new_figure, styled, widen
from lab.report.context import Report
from lab.report.lettering import add_legend
from lab.report.plots import labelled_rows, write_beside
from lab.report.section import ReportItem, Section, register_figure, register_section
from lab.report.style import COLUMN
from lab.report.words import counted
from lab.study.results import TrialResult, objective_of


@register_section("The search")
def search(report: Report, section: Section) -> None:
    if not report.real.leaders:
        return
    if history := history_figure(report):
        section.gist = "the trials in order"
        section.add(summary(report), history)
    with report.optional("The importances of the searched settings"):
        section.add(importances_figure(report))


def _by_variant(report: Report) -> dict[str, list[TrialResult]]:
    """In the order of their proposal."""
    variants: dict[str, list[TrialResult]] = {}
    for result in report.real.trials:
        if not report.study.variants[result.trial.variant].control_of:
            variants.setdefault(result.trial.variant, []).append(result)
    return variants


def summary(report: Report) -> str:
    variants, best = _by_variant(report), report.best
    trials = [trial for its in variants.values() for trial in its]
    pruned = sum(trial.is_pruned for trial in trials)
    sentence = f"The search tried {counted(len(trials), 'setting')}" + (
        f" and pruned {pruned}" if pruned else ""
    )
    labels = [trial.label for trial in variants[best.trial.variant]]
    if best.label in labels and report.study.sampler.kind == "tpe":
        sentence += f"; the winner was its trial {labels.index(best.label) + 1}"
    return f"{sentence}."


@register_figure("history")
@styled()
def history_figure(report: Report) -> ReportItem | None:
    variants = _by_variant(report)
    if report.study.sampler.kind != "tpe" or all(len(trials) < 2 for trials in variants.values()):
        return None
    study, style = report.study, report.style
    figure = new_figure(style.inches(COLUMN), 2.1)
    axes, marks = figure.subplots(), {}
    finalists = {trial.label for trial in report.deciding.real.ranked} if report.final_analysis else set()
    for number, (variant, trials) in enumerate(variants.items()):
        look = line_style(number, linestyle="")
        scores = {
            at: score
            for at, trial in enumerate(trials, 1)
            if (score := objective_of(study, trial)) is not None
        }
        name = (
            style.setting(variant_name(report.results, variant))
            if len(variants) > 1
            else style.say("complete")
        )
        (marks[name],) = axes.plot(list(scores), list(scores.values()), clip_on=False, **look)
        best_so_far = list(accumulate(scores.values(), max))
        axes.step(list(scores), best_so_far, where="post", color=look["color"], alpha=0.5)
        for at, trial in enumerate(trials, 1):
            if trial.is_pruned and (curve := trial.curve(study.objective)):
                (marks[style.say("pruned")],) = axes.plot(
                    at, curve[max(curve)], "x", color=GREY, clip_on=False
                )
            elif trial.label in finalists:
                ring: dict[str, Any] = {
                    "color": "black",
                    "fillstyle": "none",
                    "markersize": 7,
                    "markeredgewidth": 0.7,
                }
                (marks[style.say("finalist")],) = axes.plot(at, scores[at], "o", clip_on=False, **ring)
    axes.set(
        xlabel=style.say("Trial"), ylabel=style.score(study.objective, "dev"), ylim=widen(axes.get_ylim())
    )
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    if len(marks) > 1:
        add_legend(figure, marks)
    caption = style.say("The trials in the order that TPE proposed them, and the best so far.")
    note = "A pruned trial stands at its score when it was stopped." if style.say("pruned") in marks else ""
    return ReportItem("history", Chart(figure), caption, note)


@register_figure("importances")
@styled()
def importances_figure(report: Report) -> ReportItem | None:
    if not (shares := path_importances(report.real)):
        return None
    style = report.style
    figure, [axes] = labelled_rows([style.name(path) for path, _ in shares], style.inches(COLUMN))
    axes.barh(range(len(shares)), [100 * share for _, share in shares], 0.6, color=COLOURS[0])
    write_beside(axes, [f"{100 * share:.0f}" for _, share in shares], "")
    axes.set(xlabel=style.say("Importance, %"), xlim=(0, 100))
    caption = style.say("How the variation in the dev score divides among the searched settings, by fANOVA.")
    return ReportItem(
        "importances", Chart(figure), caption, "The shares add up to 100 even where that variation is chance."
    )
