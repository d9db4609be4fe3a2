"""Every setting's scores, and beside them those published for the corpus."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from lab.analysis.trials import control_kind
from lab.config import flatten, read_yaml
from lab.errors import LabError
from lab.files import RESOURCES
from lab.report.context import Report
from lab.report.protocol import departures
from lab.report.section import ReportItem, Section, register_section, register_table
from lab.report.table import Cell, Heading, Label, Place, Table, with_best_in_bold
from lab.report.words import counted, listed, score_name
from lab.scoring import METRICS
from lab.study.results import Split, StudyResults, Summary, TrialResult
from lab.study.schema import BASE
from lab.study.space import as_text

WORSE = "†"
_QUOTED = " (quoted)"
_RESULT_COLUMNS = {
    "general_macro_precision": ("General", "P"),
    "general_macro_recall": ("General", "R"),
    "general_macro_f1": ("General", "F1"),
    "few_shot_macro_precision": ("Few-shot", "P"),
    "few_shot_macro_recall": ("Few-shot", "R"),
    "few_shot_macro_f1": ("Few-shot", "F1"),
    "macro_f1": ("Macro", "F1"),
    "micro_f1": ("Micro", "F1"),
}
_MOST_TESTED_ON_EVERY_SCORE = 40  # settings; more are tested on the objective alone
_MOST_UNFOLDED, _MOST_CHANGES = 30, 8


@register_section("All settings")
def ranking(report: Report, section: Section) -> None:
    controls = len(report.results.ranked) - len(report.real.ranked)
    section.gist = counted(
        len(report.real.ranked), "setting"
    ) + f" and {counted(controls, 'control')}" * bool(controls)
    show = section.add if len(report.trials) <= _MOST_UNFOLDED else section.fold
    section.add(finalists_table(report), pareto_table(report))
    show(ranking_table(report))
    show(results_table(report))
    section.fold(_variants_table(report))
    if departures(report):
        section.fold(published_table(report))


def _variants_table(report: Report) -> ReportItem | None:
    base, rows = dict(flatten(report.study.variants[BASE].fixed)), list[list[Cell]]()
    for name, variant in report.study.variants.items():
        changes = {path: value for path, value in flatten(variant.fixed) if base.get(path) != value}
        texts = [f"no {path}" for path in _dropped(report.study.variants[BASE].fixed, variant.fixed)]
        texts += [_change(report, path, as_text(value)) for path, value in changes.items()]
        if texts and not variant.control:
            rows.append([Label(name), listed(texts, _MOST_CHANGES)])
    table = Table(["Variant", "Sets"], rows)
    return ReportItem("", table, "What each variant changes in the base settings.") if rows else None


def _dropped(base: Mapping[str, Any], variant: Mapping[str, Any]) -> Iterator[str]:
    """The dotted paths that the base sets and the variant leaves to their defaults."""
    for key, value in base.items():
        if key not in variant:
            yield key
        elif isinstance(value, Mapping) and isinstance(variant[key], Mapping):
            yield from (f"{key}.{path}" for path in _dropped(value, variant[key]))


def _change(report: Report, path: str, value: str) -> str:
    """A wording may quote the corpus, and a folder's place is not for a shared page."""
    if not report.with_text and ".questions" in path and " " in value:
        return path
    return f"{path}={Path(value).name if Path(value).is_absolute() else value}"


def brief_ranking(results: StudyResults | Report) -> Table:
    """For a terminal: the places, the objectives and micro F1."""
    report = Report.of(results)
    table = _ranking(report, [*report.study.objectives, "micro_f1"])
    return table.take(columns=[1, 0, *range(2, len(table.header))])


@register_table("ranking")
def ranking_table(report: Report) -> ReportItem:
    names = [report.metric, *report.study.objectives, *report.analysis.metrics, *METRICS]
    table = _with_verdicts(report, _ranking(report, names), report.trials)
    return ReportItem("ranking", table, _caption(report, report.style.say("Scores of every setting."), table))


@register_table("finalists")
def finalists_table(report: Report) -> ReportItem | None:
    if not report.final_analysis:
        return None
    final = replace(report.deciding, chosen=None)
    if report.chosen is not None:
        finalists = {trial.label: trial for trial in final.trials}
        final = replace(
            final, chosen=[finalists[each.label] for each in report.chosen if each.label in finalists]
        )
    table = _with_verdicts(
        final, _ranking(final, [report.metric, *final.analysis.metrics, "micro_f1"]), final.trials
    )
    title = report.style.say("The search's best settings, trained again on fresh seeds.")
    return ReportItem("finalists", table, _caption(final, title, table), "These scores name the winner.")


@register_table("pareto")
def pareto_table(report: Report) -> ReportItem | None:
    if not report.study.second_objective:
        return None
    front = replace(report, chosen=report.shown(report.real.pareto_front))
    caption = report.style.say("The Pareto front on dev: no setting beats one of these on both objectives.")
    return ReportItem("pareto", _ranking(front, report.study.objectives), caption)


@register_table("results")
def results_table(report: Report) -> ReportItem:
    """After plain full training, any published scores follow the study's own."""
    is_wanted = not report.rows or any(row.endswith(_QUOTED) for row in report.rows)
    published = _published(report) if is_wanted and not departures(report) else {}
    names = _result_names(report) if published else _scored(report, _result_names(report))
    rows: list[list[Cell]] = [
        [Label(trial.label), "this study", *(_score(report, trial, name, report.split) for name in names)]
        for trial in report.trials
    ]
    table = _with_verdicts(report, Table(_result_header(report, names), rows), report.trials)
    title = report.style.say("Precision (P), recall (R) and F1 on {split}.", split=report.split)
    caption = _caption(report, title, table)
    if not published:
        return ReportItem("results", table.take(columns=[0, *range(2, len(table.header))]), caption)
    table = replace(table, cells=rows + _quoted_rows(published, names), rules=frozenset([len(rows)]))
    caption += " " + report.style.say("Quoted rows come from their papers, and are on test.")
    if report.split != "test":
        caption += " " + report.style.say("They don't compare with scores on dev.")
    return ReportItem("results", table, caption, published["note"])


@register_table("published")
def published_table(report: Report) -> ReportItem | None:
    if not (published := _published(report)):
        return None
    names = _result_names(report)
    table = Table(_result_header(report, names), _quoted_rows(published, names))
    caption = report.style.say("Published scores on test, from full training, for reference only.")
    return ReportItem("published", table, caption, published["note"])


def _ranking(report: Report, names: Iterable[str]) -> Table:
    columns = [(split, name) for split in report.splits for name in _scored(report, names)]
    headings = [Heading(split, score_name(name), f"{split}.{name}") for split, name in columns]
    rows: list[list[Cell]] = [
        [
            Label(trial.label),
            None if control_kind(trial) else report.real.place(trial),
            *(_score(report, trial, name, split) for split, name in columns),
        ]
        for trial in report.trials
    ]
    return Table(["Setting", "Rank", *headings], rows)


def _score(report: Report, trial: TrialResult, name: str, split: Split) -> Summary | None:
    """A run that asks some of the types has no score over them all, unless the study ranks by that."""
    is_overall = name in ("micro_f1", "macro_f1", "macro_ap") and name not in report.analysis.metrics
    if is_overall and not report.study.type_folds and trial.records[0].model.asked != "all":
        return None
    return trial.score(name, split)


def _scored(report: Report, names: Iterable[str]) -> list[str]:
    """Those that some setting has, each once, though two names may stand for the same average."""
    has_groups = (
        any(trial.records[0].few_shot_types for trial in report.trials) and not report.study.type_folds
    )
    distinct: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if any(_score(report, trial, name, "dev") for trial in report.trials):
            distinct.setdefault(
                name if has_groups else name.removeprefix("few_shot_").removeprefix("general_"), name
            )
    return list(distinct.values())


def _result_names(report: Report) -> list[str]:
    """Where no type is few-shot, the general scores are over all the types."""
    if any(trial.records[0].few_shot_types for trial in report.trials):
        return list(_RESULT_COLUMNS)
    return [name for name in _RESULT_COLUMNS if not name.startswith("few_shot") and name != "macro_f1"]


def _result_header(report: Report, names: Sequence[str]) -> list[str]:
    return [
        "System",
        "Source",
        *(Heading(*_RESULT_COLUMNS[name], f"{report.split}.{name}") for name in names),
    ]


def _quoted_rows(published: dict[str, Any], names: Sequence[str]) -> list[list[Cell]]:
    return [
        [Label(system["name"] + _QUOTED), system["source"], *map(system.get, names)]
        for system in published["systems"]
    ]


def _published(report: Report) -> dict[str, Any]:
    """A corpus is known by the hash of its split, or where the lab has none, by its glossary."""
    for corpus in read_yaml(RESOURCES / "report" / "published.yaml").values():
        if all(
            trial.records[0].data.get(report.split) in corpus.get("digests", ())
            or report.settings(trial).data.glossary in corpus.get("glossaries", ())
            for trial in report.trials
        ):
            return corpus
    return {}


def _with_verdicts(report: Report, table: Table, trials: Sequence[TrialResult]) -> Table:
    """Its first rows are these trials, and its headings of scores have keys such as `dev.macro_f1`."""
    columns = {at: each.key for at, each in enumerate(table.header) if isinstance(each, Heading)}
    marks: dict[Place, str] = {}
    for column, key in columns.items():
        split, _, metric = key.partition(".")
        if metric == report.metric or (metric in METRICS and len(trials) <= _MOST_TESTED_ON_EVERY_SCORE):
            worse = surely_worse(report, metric, "test" if split == "test" else "dev")
            marks |= {(row, column): WORSE for row, trial in enumerate(trials) if trial.label in worse}
    real = [row for row, trial in enumerate(trials) if not control_kind(trial)]
    return replace(with_best_in_bold(table, list(columns), real), marks=marks)


def surely_worse(report: Report, metric: str, split: Split) -> set[str]:
    """The labels of the settings that the tests within families and between their best put behind."""
    families = [family.results.ranked for family in report.analysis.families]
    tested = [*families, [ranked[0] for ranked in families]]
    return {label for trials in tested for label in worse_among(report, trials, metric, split)}


def worse_among(report: Report, trials: Sequence[TrialResult], metric: str, split: Split) -> set[str]:
    if trials[1:] and report.has_seeds:
        with suppress(LabError):
            return {standing.name for standing in report.analysis.compare(trials, metric, split).worse}
    return set()


def _caption(report: Report, title: str, table: Table) -> str:
    return " ".join(filter(None, [title, legend(report, table)]))


def legend(report: Report, table: Table) -> str:
    """What the spreads, the bold and the marks in a table of scores mean."""
    say = report.style.say
    sentences = [say("Mean ± standard deviation over seeds.")] if report.has_seeds else []
    if table.bold:
        sentences.append(say("The best is in bold."))
    if table.marks and report.analysis.families[1:]:
        sentences.append(
            say(
                "Settings are tested in groups, by shots or variant. † marks a score significantly below its "
                "group's best on dev, or a group's best below the overall best (p < 0.05, corrected)."
            )
        )
    elif table.marks:
        sentences.append(say("† marks a score significantly below that of dev's best (p < 0.05, corrected)."))
    return " ".join(sentences)
