"""The report's page, with its figures and tables beside it."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from pathlib import Path

from lab.analysis.labels import base_name
from lab.analysis.study import StudyAnalysis
from lab.report.chart import Chart
from lab.report.contents import draft_report
from lab.report.findings import answers, caveats, headline
from lab.report.folder import replace_files
from lab.report.names import SCORE_NAMES
from lab.report.protocol import protocol
from lab.report.table import Table
from lab.report.templates import render
from lab.runs.folder import RunRecord
from lab.study.results import StudyResults


def write_report(results: StudyResults, with_text: bool = True) -> Path:
    """Write reports/<name>/ in the results' workspace, and give its index.html, which needs no other file.

    Without `with_text`, nothing in the folder quotes the corpus.
    """
    evidence = StudyAnalysis(results)
    results, contents = evidence.results, draft_report(evidence, with_text)
    exhibits = [exhibit for section in contents.sections for exhibit in section.exhibits]
    charts = {each.name: each.content for each in exhibits if isinstance(each.content, Chart)}
    tables = [each for each in exhibits if isinstance(each.content, Table)]
    images = {file: data for name, chart in charts.items() for file, data in chart.files(name).items()}
    texts = {file: text for each in tables for file, text in each.content.files(each.name).items()}
    if tables:
        texts["tables.tex"] = render("tables.tex", tables=tables)

    records = [record for trial in results.trials for record in trial.records]
    page = render(
        "index.html",
        results=results,
        study=results.study,
        objective=SCORE_NAMES[results.study.objective],
        headline=headline(evidence),
        has_winner=bool(evidence.real.leaders),
        protocol=protocol(results),
        answers=answers(evidence),
        caveats=caveats(evidence),
        sections=contents.sections,
        left_out=[
            *contents.left_out,
            *sorted({note for each in charts.values() if (note := each.font_note)}),
        ],
        images={name: b64encode(images[f"{name}.svg"]).decode() for name in charts},
        with_text=with_text,
        notes=_notes(results),
        data=_gather(record.data for record in records),
        base=base_name(results),
        encoders=sorted({_encoder(record) for record in records} - {""}),
        trunks=sorted({record.trunk for record in records if record.trunk}),
        versions=_gather(record.versions for record in records),
        hardware=_gather(record.hardware for record in records),
    )
    folder = results.workspace.reports / results.study.name
    replace_files(folder, {**images, **texts, **contents.pages, "index.html": page})
    return folder / "index.html"


def _encoder(record: RunRecord) -> str:
    """A folder's place is not for a shared page."""
    name = record.settings["model"].get("encoder") or ""
    return Path(name).name if Path(name).is_absolute() else name


def _notes(results: StudyResults) -> dict[str, list[str]]:
    """Each note once, with the runs that carry it."""
    notes: dict[str, list[str]] = {}
    for trial in results.trials:
        for run in trial.runs:
            for note in run.record.notes if run.record else ():
                notes.setdefault(note, []).append(f"{trial.label}, seed {run.seed}")
    return notes


def _gather(mappings: Iterable[Mapping[str, str]]) -> dict[str, list[str]]:
    """Every value that each key takes, so that a mix of versions or data shows."""
    gathered: dict[str, set[str]] = {}
    for mapping in mappings:
        for key, value in mapping.items():
            gathered.setdefault(key, set()).add(value)
    return {key: sorted(values) for key, values in gathered.items()}
