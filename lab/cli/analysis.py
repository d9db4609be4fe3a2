"""What the commands that analyse results share."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lab.cli.common import (
    print_note,
    print_table,
)
from lab.cli.data import parse_read
from lab.config import parse_overrides
from lab.errors import LabError, suggest
from lab.workspace import Workspace

if TYPE_CHECKING:
    from lab.analysis.outputs import ReadKeys
    from lab.report.chart import Chart
    from lab.report.table import Table
    from lab.study.results import StudyResults

GoldOption = Annotated[
    Path | None, typer.Option(metavar="CORPUS", help="The labelled corpus, for files of predictions.")
]
SplitOption = Annotated[str | None, typer.Option(help="The split to analyse. For runs, dev by default.")]
ReadPredictionsOption = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="The same for the predictions, as --read is for the gold."),
]
OutOption = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Also write the tables and figures here.")
]


def show(tables: Mapping[str, "Table"]) -> None:
    for table in tables.values():
        print_table(table.header, table.rows)


def write(
    folder: Path,
    *groups: Mapping[str, "Table | Chart"],
    inputs: Iterable[Path | None] = (),
    pages: Mapping[str, str] | None = None,
) -> None:
    from lab.report.folder import write_files

    items = [named for group in groups for named in group.items()]
    files = {file: content for name, item in items for file, content in item.files(name).items()}
    write_files(folder, {**files, **(pages or {})}, inputs)
    for note in dict.fromkeys(filter(None, (getattr(item, "font_note", None) for _, item in items))):
        print_note(note)
    print_note(f"The files are in {folder}")


def read_keys(read: list[str] | None, read_predictions: list[str] | None) -> "ReadKeys":
    from lab.analysis.outputs import ReadKeys

    return ReadKeys(parse_read(read), parse_read(read_predictions))


def study_results(path: Path, overrides: list[str] | None, variant: str | None = None) -> "StudyResults":
    from lab.analysis.trials import current_results
    from lab.study.file import read_study

    study = read_study(path, parse_overrides(overrides or ()))
    if variant is not None and variant not in study.variants:
        raise LabError(f"{path} has no variant '{variant}'. {suggest(variant, study.variants)}")
    results = current_results(study, Workspace.find(), print_note)
    if variant is not None:
        results = replace(
            results, trials=[trial for trial in results.trials if trial.trial.variant == variant]
        )
    if unfinished := len(results.trials) - len(results.ranked):
        print_note(f"{path}: {unfinished} of {len(results.trials)} settings are unfinished and left out.")
    return results
