"""The report's page, with its figures and tables in folders beside it."""

import re
from base64 import b64encode
from dataclasses import replace
from pathlib import Path
from typing import Any

from lab.errors import LabError
from lab.files import read_text
from lab.report import summary
from lab.report.chart import Chart
from lab.report.context import Report
from lab.report.folder import replace_files
from lab.report.limits import limits
from lab.report.protocol import encoders
from lab.report.section import ReportItem, Section
from lab.report.sections import sections_in_order
from lab.report.sections.differences import overall_table
from lab.report.sections.provenance import missing_runs
from lab.report.sections.questions import explanations, winning_pattern
from lab.report.table import Table
from lab.report.templates import render
from lab.runs.corpus import data_change
from lab.study.results import StudyResults

_PAGE, _COMPARISON = "index.html", "dev-comparison.csv"
_RANKED_RUNS = re.compile(r'name="ranked-runs" content="(\d+)"')
_COMPLETE_RUNS = re.compile(r">(\d+) of [\d,]+ runs? complete")  # all that a page of release 0.1 says


def write_report(results: StudyResults | Report, with_text: bool = True, with_files: bool = True) -> Path:
    """Write reports/<name>/ in the results' workspace, and give its index.html, which needs no other file.

    Without `with_text`, nothing in the folder quotes the corpus. Without `with_files`, it has only the
    page, the comparison on dev and the first figure.
    """
    report = Report.of(results, with_text)
    folder = report.results.workspace.reports / report.study.name
    _refuse_to_lose_results(report, folder)

    answer = summary.answer(report)
    figure = summary.answer_figure(replace(report, style=replace(report.style, width="column")))
    sections = _sections(report)
    items = [*filter(None, [figure]), *(item for section in sections for item in section.items)]
    charts = {item.name: item.content for item in items if isinstance(item.content, Chart)}
    report.left_out.extend(sorted({note for chart in charts.values() if (note := chart.font_note)}))

    files: dict[str, Any] = {}
    if with_files:
        files |= _item_files(items)
        files |= {path: content for section in sections for path, content in section.files.items()}
    elif figure:
        files[f"figures/{figure.name}.png"] = charts[figure.name].render("png")
    drawings = {
        name: files.get(f"figures/{name}.svg") or chart.render("svg") for name, chart in charts.items()
    }
    if comparison := overall_table(report):
        files[_COMPARISON] = comparison.to_csv()
    files[_PAGE] = render(
        _PAGE,
        report=report,
        ranked_runs=_ranked_runs(report),
        encoders=encoders(report),
        answer=answer,
        figure=figure,
        pattern=winning_pattern(report),
        explanations=explanations(report),
        limits=limits(report),
        missing=missing_runs(report),
        sections=[section for section in sections if with_files or section.parts or section.folded],
        images={name: b64encode(drawing).decode() for name, drawing in drawings.items()},
        with_files=with_files,
    )
    replace_files(folder, files)
    return folder / _PAGE


def _sections(report: Report) -> list[Section]:
    sections = []
    for title, fill in sections_in_order() if report.results.ranked else ():
        sections.append(section := Section(title))
        with report.optional(title):
            fill(report, section)
    return [section for section in sections if not section.is_empty]


def _item_files(items: list[ReportItem]) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    for item in (item for item in items if item.name):
        folder = "tables" if isinstance(item.content, Table) else "figures"
        files |= item.content.files(f"{folder}/{item.name}")
    if tables := [item for item in items if item.name and isinstance(item.content, Table)]:
        files["tables/tables.tex"] = render("preview.tex", items=tables, is_paper=False, language="en")
    return files


def _refuse_to_lose_results(report: Report, folder: Path) -> None:
    """The runs behind a report may be gone or stale, and then nothing could write it again."""
    page, counts = folder / _PAGE, report.results.counts()
    if not (page.is_file() or (folder / _COMPARISON).is_file()):
        return
    if report.is_outdated and data_change(report.results.ranked[0].runs[0].folder):
        raise LabError(
            f"{folder} was kept: the data have changed since its runs, so a new report would hold less. "
            "Run the study again, or move that folder away."
        )
    unfinished = sum(counts.values()) - counts["complete"] - counts.get("pruned", 0)
    if unfinished and _rests_on_more_runs(read_text(page) if page.is_file() else "", report):
        raise LabError(
            f"{folder} was kept: it rests on more runs than a new report would, with {unfinished} "
            "unfinished. The runs are absent here, or the data or the settings have changed; "
            "`lab study plan` shows which. Finish the study, give the --set options that it was run with, or "
            "move that folder away."
        )


def _rests_on_more_runs(page: str, report: Report) -> bool:
    """Tables without their page are taken for those of a finished study."""
    if ranked := _RANKED_RUNS.search(page):
        return int(ranked[1]) > _ranked_runs(report)
    complete = _COMPLETE_RUNS.search(page)
    return not complete or int(complete[1]) > report.results.counts()["complete"]


def _ranked_runs(report: Report) -> int:
    return len({run.id for trial in report.results.ranked for run in trial.runs})
