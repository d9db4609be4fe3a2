"""What each model and template is, and what the settings asked."""

from contextlib import suppress

from lab.analysis.labels import UNCHANGED, base_name
from lab.analysis.outputs import questions_of_run
from lab.analysis.trials import trial_language
from lab.errors import LabError
from lab.questions.templates import FALLBACK_LANGUAGE
from lab.report.context import Report
from lab.report.section import ReportItem, Section, only_first, register_section, register_table
from lab.report.table import Cell, Label, Table
from lab.study.results import TrialResult

_MOST_SETTINGS = 20
_SLOT_NOTES = {
    "keyword": "alone, which is the type's name in the glossary.",
    "definition": "The definition is the glossary's.",
    "examples": "The examples are n of the type's training mentions.",
    "components": "The components are n lemmas from the type's training mentions.",
}


@register_section("Questions")
def questions(report: Report, section: Section) -> None:
    trials = [trial for trial in report.trials if any(trial.records[0].questions.values())]
    if report.with_text and trials:
        section.gist = f"as asked with seed {report.study.seeds[0]}"
        section.add(only_first(_MOST_SETTINGS, len(trials)))
        section.fold(
            *(
                ReportItem("", _table(report, [trial]), report.name(trial))
                for trial in trials[:_MOST_SETTINGS]
            )
        )


@register_table("questions")
def _questions_item(report: Report) -> ReportItem | None:
    trials = [trial for trial in report.chosen or [report.best] if any(trial.records[0].questions.values())]
    if not (report.with_text and trials):
        return None
    return ReportItem("questions", _table(report, trials), report.style.say("The question for each type."))


def _table(report: Report, trials: list[TrialResult]) -> Table:
    asked = [
        {name: question for record in trial.repeats[0].records for name, question in record.questions.items()}
        for trial in trials
    ]
    rows: list[list[Cell]] = [
        [name, *(each.get(name, "") for each in asked)] for name in report.chosen_types(asked[0])
    ]
    return Table(["Type", *(Label(trial.label) for trial in trials)], rows)


def winning_pattern(report: Report) -> list[tuple[str, str]]:
    """The winner's template in the corpus's language, and where text is allowed, one of its questions."""
    if not report.real.leaders or not (settings := questions_of_run(record := report.best.records[0])):
        return []
    language = FALLBACK_LANGUAGE
    with suppress(LabError):
        language = trial_language(report.results, report.best)
    lines = [("Best question", wording.pattern(language)) for wording in settings.members()]
    if report.with_text and any(record.questions.values()):
        name, question = next(iter(record.questions.items()))
        lines.append((f"For {name}", question))
    return lines


def explanations(report: Report) -> dict[str, str]:
    """A line on each kind of model and each shipped template that the study ran."""
    records = [trial.records[0] for trial in report.real.ranked]
    models = {(model := record.model).kind: model.summary for record in records}
    if base_name(report.results) == UNCHANGED:
        models[UNCHANGED] = "The study's base settings. “All settings” lists what each variant changes."
    wordings = [
        wording for settings in filter(None, map(questions_of_run, records)) for wording in settings.members()
    ]
    return models | {
        wording.template: " ".join([wording.pattern(), _SLOT_NOTES.get(wording.template, "")]).strip()
        for wording in wordings
        if wording.pattern() != wording.template
    }
