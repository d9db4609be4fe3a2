"""Where the best readers look, and which words of a question their answers rest on."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lab.analysis import attention as analysis
from lab.analysis.attention import QUICK_READINGS, FocusChange, Heads
from lab.analysis.outputs import outputs_of_run
from lab.analysis.trials import scored_types
from lab.analysis.word_removal import remove_in_sentence, remove_over_corpus, without_each_word
from lab.document import Document, with_types
from lab.errors import LabError
from lab.report.attention_map import attention_figure
from lab.report.attention_views import ATTENTION_FOLDER, attention_views
from lab.report.chart import GREY, Chart, new_figure, styled
from lab.report.context import Report
from lab.report.section import ReportItem, Section, numbered, register_figure, register_section
from lab.report.style import PAGE, PLAIN, Style
from lab.report.table import Table
from lab.report.word_removal import removal_figure
from lab.runs import load_reader
from lab.study.results import RunResult, TrialResult

if TYPE_CHECKING:
    from lab.models.attention import Attention
    from lab.models.reader import Reader


class _Subject(NamedTuple):
    """A setting, and the run of it that is looked into."""

    name: str
    run: RunResult
    model: "Reader"
    dev: list[Document]


@register_section("Attention")
def attention(report: Report, section: Section) -> None:
    section.gist = "where a model looks, and which words of a question matter"
    for number, (trial, run) in enumerate(_readers(report), 1):
        with report.optional(f"Attention of {trial.label}"):
            subject = _load(report, trial, run)
            example = analysis.example(subject.model, subject.dev)
            change = None
            if example.is_self_attention:
                with report.optional(f"Attention by layer and head of {trial.label}"):
                    change = analysis.focus(subject.model, subject.dev, QUICK_READINGS)
            if report.with_text:
                # The telling heads don't need the pretrained encoder, which may be gone.
                heads = change.after.telling if change else analysis.telling_heads(subject.model, subject.dev)
                _add_sentence(report, section, subject, example, heads, number)
            if change:
                name = numbered("attention-focus", number)
                section.add(_focus_item(report, subject, change, name))
                section.fold(
                    ReportItem(name, focus_table(change), "The same in percent, with standard errors (SE).")
                )


def _add_sentence(
    report: Report, section: Section, subject: _Subject, example: "Attention", heads: Heads, number: int
) -> None:
    section.add(_map_item(report, subject, example, heads, numbered("attention", number)))
    for name, page in attention_views(example.by_words(), heads).items():
        if example.is_self_attention or name.startswith("head"):
            text = f"bertviz's {name.removesuffix('.html').replace('-', ' ')} of {subject.name}"
            section.link(f"{ATTENTION_FOLDER}/{subject.run.id}/{name}", text, page)
    with report.optional(f"Word removal for {subject.name}"):
        section.add(
            _removal_item(
                report, subject, example.sentence, example.type, numbered("attention-words", number)
            )
        )


def _readers(report: Report) -> list[tuple[TrialResult, RunResult]]:
    """For each kind of reader, the first run that has kept its weights. The study's best comes first."""
    firsts: dict[str, tuple[TrialResult, RunResult]] = {}
    if not report.real.leaders:
        return []
    best_run = report.results.best_run
    for trial in report.best, *report.real_trials:
        runs = [run for run in trial.runs if not report.types or report.types[0] in scored_types(run)]
        runs.sort(key=lambda run: run.id != (best_run and best_run.id))
        run = next((run for run in runs if run.folder.has_weights), None)
        if run and (model := trial.records[0].model).reads_questions:
            firsts.setdefault(model.kind, (trial, run))
    return list(firsts.values())


def _load(report: Report, trial: TrialResult, run: RunResult) -> _Subject:
    dev = [gold for gold, _ in outputs_of_run(run.folder, "dev").pairs]
    return _Subject(report.style.quoted(trial.label), run, load_reader(run.folder.path, "cpu"), dev)


def _first_reader(report: Report) -> _Subject:
    if not (readers := _readers(report)):
        raise LabError(
            "Attention needs the weights of a reader that asks the type, and none of these settings has kept "
            "them. keep_weights: all keeps every setting's."
        )
    return _load(report, *readers[0])


def _sentence(report: Report, subject: _Subject) -> "Attention":
    """The paper's own, or else one from dev."""
    if report.text is not None:
        return analysis.attention_of(subject.model, report.text, (report.types or subject.model.types)[0])[0]
    return analysis.example(
        subject.model, with_types(subject.dev, report.types[:1]) if report.types else subject.dev
    )


@register_figure("attention")
def _paper_map(report: Report) -> ReportItem | None:
    if not report.with_text:
        return None
    example = _sentence(report, subject := _first_reader(report))
    return _map_item(
        report, subject, example, analysis.telling_heads(subject.model, subject.dev), "attention"
    )


@register_figure("attention-focus")
def _paper_focus(report: Report) -> ReportItem:
    subject = _first_reader(report)
    change = analysis.focus(subject.model, subject.dev, QUICK_READINGS)
    return _focus_item(report, subject, change, "attention-focus")


@register_figure("attention-words")
def _paper_removal(report: Report) -> ReportItem | None:
    """For the paper's sentence if it has one, and else over dev."""
    if not report.with_text:
        return None
    subject = _first_reader(report)
    type = (report.types or [analysis.example(subject.model, subject.dev).type])[0]
    if report.text is not None:
        return _removal_item(report, subject, report.text, type, "attention-words")
    removal = remove_over_corpus(subject.model, subject.dev, type)
    caption = report.style.say(
        "What removing each word of the question costs on {count} dev sentences, for {setting}.",
        count=removal.sentences,
        setting=subject.name,
    )
    return ReportItem("attention-words", removal_figure(removal, report.style), caption)


def _map_item(report: Report, subject: _Subject, example: "Attention", heads: Heads, name: str) -> ReportItem:
    caption = report.style.say("A sentence's attention to the question, for {setting}.", setting=subject.name)
    if heads.heads:
        caption += " " + report.style.say("The heads are those in which mentions stand out most on dev.")
    return ReportItem(
        name, attention_figure(analysis.excerpt(example.by_words(), *heads), report.style), caption
    )


def _removal_item(report: Report, subject: _Subject, text: str, type: str, name: str) -> ReportItem | None:
    """None for a question of one word."""
    if not without_each_word(subject.model.questions[type], subject.model.language)[1:]:
        return None
    caption = report.style.say(
        "The answers in one sentence when a word is removed from the question, for {setting}.",
        setting=subject.name,
    )
    return ReportItem(
        name, removal_figure(remove_in_sentence(subject.model, text, type), report.style), caption
    )


def _focus_item(report: Report, subject: _Subject, change: FocusChange, name: str) -> ReportItem:
    caption = report.style.say(
        "How much more attention gold mentions give to the question than other words do, for {setting}.",
        setting=subject.name,
    )
    return ReportItem(
        name, focus_figure(change, report.style), caption, f"Over {change.readings} dev readings."
    )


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
