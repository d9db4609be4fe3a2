"""Where the best readers look: at a sentence's question, and by layer and head."""

from typing import TYPE_CHECKING

import numpy as np

from lab.analysis import attention as analysis
from lab.analysis.attention import Excerpt, FocusChange
from lab.analysis.outputs import outputs_of_run
from lab.document import Document
from lab.errors import LabError
from lab.report.attention_views import ATTENTION_FOLDER, attention_views
from lab.report.chart import GREY, Chart, new_figure, styled
from lab.report.context import Report
from lab.report.plots import heat_map
from lab.report.section import ReportItem, Section, numbered, register_figure, register_section
from lab.report.style import COLUMN, PAGE, PLAIN, Style
from lab.report.table import Table
from lab.runs import load_reader
from lab.study.results import RunResult, TrialResult

if TYPE_CHECKING:
    from lab.models.attention import Attention

_READINGS = 48  # each goes through two encoders on the CPU; `lab attention focus` takes more


@register_section("Attention")
def attention(report: Report, section: Section) -> None:
    section.gist = "where a model looks, which is not why it answers as it does"
    for number, (trial, run) in enumerate(_readers(report), 1):
        with report.optional(f"Attention of {trial.label}"):
            model, documents = load_reader(run.folder.path, "cpu"), _dev_documents(run)
            example = analysis.example(model, documents)
            if report.with_text:
                section.add(_map_item(report, example, trial, numbered("attention", number)))
                for name, page in attention_views(example).items():
                    text = f"bertviz's {name.removesuffix('.html').replace('-', ' ')} of {report.name(trial)}"
                    section.link(f"{ATTENTION_FOLDER}/{run.id}/{name}", text, page)
            if example.is_self_attention:
                change, name = (
                    analysis.focus(model, documents, _READINGS),
                    numbered("attention-focus", number),
                )
                section.add(_focus_item(report, change, trial, name))
                section.fold(
                    ReportItem(name, focus_table(change), "The same in percent, with standard errors (SE).")
                )


def _readers(report: Report) -> list[tuple[TrialResult, RunResult]]:
    """For each kind of reader, the first run that has kept its weights. The study's best comes first."""
    firsts: dict[str, tuple[TrialResult, RunResult]] = {}
    if not report.real.leaders:
        return []
    best_run = report.results.best_run
    for trial in report.best, *report.real_trials:
        runs = sorted(trial.runs, key=lambda run: run.id != (best_run and best_run.id))
        run = next((run for run in runs if run.folder.has_weights), None)
        if run and (model := trial.records[0].model).reads_questions:
            firsts.setdefault(model.kind, (trial, run))
    return list(firsts.values())


def _first_reader(report: Report) -> tuple[TrialResult, RunResult]:
    if not (readers := _readers(report)):
        raise LabError("Attention needs a reader's weights, and none of these settings has kept them.")
    return readers[0]


def _dev_documents(run: RunResult) -> list[Document]:
    return [gold for gold, _ in outputs_of_run(run.folder, "dev").pairs]


@register_figure("attention")
def _sentence_item(report: Report) -> ReportItem | None:
    if not report.with_text:
        return None
    trial, run = _first_reader(report)
    model = load_reader(run.folder.path, "cpu")
    if report.text is None:
        example = analysis.example(model, _dev_documents(run))
    else:
        example = analysis.attention_of(model, report.text, (report.types or model.types)[0])[0]
    return _map_item(report, example, trial, "attention")


@register_figure("attention-focus")
def _heads_item(report: Report) -> ReportItem:
    trial, run = _first_reader(report)
    change = analysis.focus(load_reader(run.folder.path, "cpu"), _dev_documents(run), _READINGS)
    return _focus_item(report, change, trial, "attention-focus")


def _map_item(report: Report, example: "Attention", trial: TrialResult, name: str) -> ReportItem:
    caption = report.style.say(
        "A sentence's attention to the question, for {setting}.", setting=report.name(trial)
    )
    if example.is_self_attention:
        example, note = example.by_words(), "A word receives the sum of its pieces."
    else:  # summed, an attention that is nearly even would seem to favour the words of many pieces
        note = f"Moving {analysis.unevenness(example):.1f}% of a word's attention would make it even."
    return ReportItem(name, attention_figure(analysis.excerpt(example), report.style), caption, note)


def _focus_item(report: Report, change: FocusChange, trial: TrialResult, name: str) -> ReportItem:
    caption = report.style.say(
        "How much more attention gold mentions give to the question than other words do, for {setting}.",
        setting=report.name(trial),
    )
    return ReportItem(
        name, focus_figure(change, report.style), caption, f"Over {change.readings} dev readings."
    )


@styled()
def attention_figure(excerpt: Excerpt, style: Style = PLAIN) -> Chart:
    """Figure 1 of Rozhkov and Loukachevitch, with the text in rows and the question in columns."""
    width = style.inches(COLUMN if len(excerpt.question) <= 10 else PAGE)
    figure = heat_map(
        100 * excerpt.weights, excerpt.text, excerpt.question, width, scale=style.say("Attention, %")
    )
    *bands, _ = figure.axes
    bands[0].set(
        ylabel=style.say("Text"), title=excerpt.source.capitalize() if style.language == "en" else ""
    )
    bands[-1].set_xlabel(style.say("Question for {type}", type=style.name(excerpt.type)))
    return Chart(figure)


@styled()
def focus_figure(change: FocusChange, style: Style = PLAIN) -> Chart:
    """The mentions' excess attention to the question by layer and head, on one scale."""
    stages = {"Before fine-tuning": change.before.excess, "After fine-tuning": change.after.excess}
    limit = max(1.0, *(float(abs(excess).max()) for excess in stages.values()))
    figure = new_figure(style.inches(PAGE), max(2.4, 1.1 + 0.1 * len(change.after.excess)))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (title, excess) in zip(panels, stages.items(), strict=True):
        image = axes.imshow(excess, aspect="auto", cmap="RdBu_r", vmin=-limit, vmax=limit)
        axes.set(title=style.say(title), xlabel=style.say("Head"))
        axes.locator_params(integer=True, nbins=4, min_n_ticks=1)
        axes.grid(False)
    panels[0].set_ylabel(style.say("Layer"))
    scale = style.say("Mentions − other words, points")
    figure.colorbar(image, ax=panels, label=scale, location="bottom", aspect=40).outline.set_edgecolor(GREY)
    return Chart(figure)


def focus_table(change: FocusChange) -> Table:
    stages = {"before": change.before, "after": change.after}
    measures = {"Mentions": "mentions", "Others": "others", "Excess": "excess", "SE": "error"}
    columns = {
        f"{title} {stage}": getattr(focus, name)
        for stage, focus in stages.items()
        for title, name in measures.items()
    }
    return Table(
        ["Layer", "Head", *columns],
        [
            [*at, *(float(values[at]) for values in columns.values())]
            for at in np.ndindex(change.after.excess.shape)
        ],
    )
