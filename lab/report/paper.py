"""Any table or figure of a study as a paper wants it: chosen, renamed, translated and set in a float."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from lab.config import Settings, read_yaml, validate
from lab.errors import LabError, suggest
from lab.files import RESOURCES
from lab.report.chart import Chart
from lab.report.context import Report
from lab.report.latex import figure_float, table_floats
from lab.report.protocol import caption_protocol
from lab.report.section import FIGURES, TABLES, ReportItem
from lab.report.sections import sections_in_order
from lab.report.sections.types import gold_counts
from lab.report.style import Language, Style, Width, plain_label
from lab.report.table import Table
from lab.report.templates import render
from lab.scoring import Objective
from lab.study.file import Study
from lab.study.results import Split, TrialResult

PAPER_FOLDER, PREVIEW = "paper", "preview.tex"  # inside a report
_WITHOUT_SCORES = "counts", "components", "overlap", "questions", "published"

Kind = Literal["table", "figure"]
FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,60}$")]
Text = Annotated[str, Field(coerce_numbers_to_str=True)]


class Specification(Settings):
    """One table or figure."""

    show: str = Field(
        "", description="The result or ready specification to show; by default, the entry's own name."
    )
    rows: list[Text] = Field(
        [], description="The settings to show, in order, or the rows of a table of something else."
    )
    columns: list[Text] = Field(
        [],
        description="The columns after the first, by heading or score; one ending in `?` may be absent.",
    )
    types: list[Text] = Field([], description="The entity types to show, in order.")
    order: Literal["score", "study"] = Field(
        "score", description="Without `rows`: the best first, or as the study lists them."
    )
    split: Split | None = Field(None, description="By default test if the study scores it, and else dev.")
    metric: Objective | None = Field(None, description="By default the study's objective.")
    width: Width | None = Field(
        None, description="A column of 7.7 cm or a page of 16; by default, what the content needs."
    )
    language: Language | None = Field(None, description="In place of the paper's.")
    names: dict[Text, Text] = Field({}, description="Display names, beside the paper's.")
    digits: int | None = Field(None, ge=0, le=4, description="A table's decimal places.")
    caption: str = Field(
        "", description="In place of the lab's own first sentence; a table's protocol still follows."
    )
    text: str | None = Field(
        None, description="The sentence of an attention figure, which asks the first of `types`."
    )


class Paper(Settings):
    """A study file's `paper:` section."""

    language: Language = Field("en", description="Of the labels, headings and captions.")
    names: dict[Text, Text] = Field(
        {}, description="Display names for settings, their parts, types and headings."
    )
    tables: dict[FileName, Specification | None] = Field({}, description="By the name of their files.")
    figures: dict[FileName, Specification | None] = Field({}, description="By the name of their files.")

    def entries(self, kind: Kind) -> dict[str, Specification]:
        entries = self.tables if kind == "table" else self.figures
        return {name: entry or Specification() for name, entry in entries.items()}

    def listed(self) -> list[tuple[Kind, str]]:
        kinds: tuple[Kind, ...] = "table", "figure"
        return [(kind, name) for kind in kinds for name in self.entries(kind)]


@dataclass(frozen=True)
class PaperItem:
    name: str  # of the .tex file that a paper inputs
    content: Table | Chart
    files: dict[str, str | bytes]


def read_paper(study: Study) -> Paper:
    return validate(Paper, study.paper, f"{study.file}: paper")


def _ready() -> Paper:
    return Paper.model_validate(read_yaml(RESOURCES / "report" / "papers.yaml"))


def available(study: Study, kind: Kind) -> list[str]:
    """The study's own entries, the ready specifications, and the lab's results."""
    sections_in_order()  # which registers the results
    results = TABLES if kind == "table" else FIGURES
    return list(dict.fromkeys([*read_paper(study).entries(kind), *_ready().entries(kind), *sorted(results)]))


def make(report: Report, kind: Kind, name: str, options: dict[str, Any] | None = None) -> PaperItem:
    """`name` is one of `available`, and `options` are keys of a specification, which replace its own."""
    if not report.results.ranked:
        raise LabError("No setting has finished all its seeds. Run the study first.")
    specification = _specification(report.study, kind, name, options or {})
    report = _narrowed(report, specification)
    item = (TABLES if kind == "table" else FIGURES)[specification.show](report)
    if item is None:
        raise LabError(f"This study has nothing for the {kind} '{specification.show}'; see docs/reports.md.")
    caption = _caption(report, item, specification)
    if isinstance(item.content, Chart):
        _check_rows(specification.rows, _by_label(report))
        stem = f"{name}-figure"  # a table may have the same name
        text = figure_float(item.content.figure.get_figwidth(), caption, name)
        return PaperItem(stem, item.content, {**item.content.files(name), f"{stem}.tex": text})
    table = _selected(report, item.content, specification)
    shown = table.in_style(report.style)
    text = table_floats(shown, report.style, caption, name)
    return PaperItem(name, shown, {**table.files(name, report.style), f"{name}.tex": text})


def preview(items: Sequence[PaperItem], language: Language = "en") -> str:
    """A two-column article that holds them."""
    return render(PREVIEW, items=items, is_paper=True, language=language)


def _specification(study: Study, kind: Kind, name: str, options: dict[str, Any]) -> Specification:
    """From the ready one, the paper, its entry and the options, of which the later decide."""
    paper, ready = read_paper(study), _ready()
    own = paper.entries(kind).get(name, Specification())
    known = [
        each
        for each in available(study, kind)
        if each in ready.entries(kind) or each in (TABLES if kind == "table" else FIGURES)
    ]
    if (show := own.show or name) not in known:
        choices = known if own.show else available(study, kind)
        raise LabError(f"There is no {kind} '{show}'. {suggest(show, choices)}")
    base = ready.entries(kind).get(show, Specification(show=show))
    values = {"language": paper.language} | base.model_dump(exclude_unset=True)
    values |= own.model_dump(exclude_unset=True, exclude={"show"}) | options
    names = base.names | paper.names | own.names | options.get("names", {})
    return validate(Specification, values | {"names": names}, f"lab {kind}")


def _narrowed(report: Report, specification: Specification) -> Report:
    split = specification.split or report.split
    if split not in report.splits:
        raise LabError("This study has no test scores. Add score_test: true and run it again.")
    metric = specification.metric or report.metric
    if not any(trial.score(metric) for trial in report.results.ranked):
        raise LabError(f"This study's runs have no {metric}.")
    chosen = None
    if specification.order == "study":
        chosen = [trial for trial in report.results.trials if trial.is_complete]
    trials = _by_label(report)
    if named := [trials[plain_label(row)] for row in specification.rows if plain_label(row) in trials]:
        chosen = named
    known = {
        *gold_counts(report),
        *(name for trial in report.trials for name in trial.records[0].train_mentions),
    }
    if unknown := next((name for name in specification.types if name not in known), None):
        raise LabError(f"The study has no type '{unknown}'. {suggest(unknown, known)}")
    style = Style(specification.language or "en", specification.width, specification.names)
    types, text = specification.types or None, specification.text
    return replace(
        report,
        style=style,
        split=split,
        metric=metric,
        chosen=chosen,
        types=types,
        text=text,
        rows=specification.rows,
    )


def _by_label(report: Report) -> dict[str, TrialResult]:
    return {plain_label(trial.label): trial for trial in report.results.ranked}


def _check_rows(rows: Sequence[str], known: Collection[str]) -> None:
    if unknown := next((row for row in rows if plain_label(row) not in known), None):
        raise LabError(f"There is no row or finished setting '{unknown}'. {suggest(unknown, known)}")


def _selected(report: Report, table: Table, specification: Specification) -> Table:
    """Rows that name settings have chosen what the table is made of. Any others choose among its rows."""
    own_rows = {plain_label(row[0]) for row in table.rows}
    _check_rows(specification.rows, own_rows | _by_label(report).keys())
    if rows := [row for row in specification.rows if plain_label(row) in own_rows]:
        table = table.with_rows(rows)
    if specification.columns:
        table = table.with_columns(specification.columns)
    return table if specification.digits is None else replace(table, digits=specification.digits)


def _caption(report: Report, item: ReportItem, specification: Specification) -> str:
    caption = item.caption
    if specification.caption:
        caption = f"{report.style.say(specification.caption)} {caption.partition('. ')[2]}"
    if isinstance(item.content, Chart) or specification.show in _WITHOUT_SCORES:
        return caption.strip()
    return f"{caption.strip()} {caption_protocol(report)}"
