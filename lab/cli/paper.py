"""`lab report`, `lab table` and `lab figure`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lab.cli.common import SetOption, print_note, print_table
from lab.config import parse_overrides
from lab.errors import LabError
from lab.workspace import Workspace

if TYPE_CHECKING:
    from lab.report.context import Report
    from lab.report.paper import Kind

StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY.yaml", help="The study file.")]
NamesArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[NAME]...",
        help="Results, ready specifications, or entries under the study's paper: (by default, all these).",
    ),
]
RowOption = Annotated[
    list[str] | None, typer.Option("--row", help="A setting to show. Repeatable, in order.")
]
TypeOption = Annotated[
    list[str] | None, typer.Option("--type", help="An entity type to show. Repeatable, in order.")
]
NameOption = Annotated[
    list[str] | None, typer.Option("--name", metavar="OLD=NEW", help="A display name. Repeatable.")
]
LanguageOption = Annotated[str | None, typer.Option(metavar="en|ru", help="Of the labels and the caption.")]
WidthOption = Annotated[str | None, typer.Option(metavar="column|page", help="7.7 cm or 16 cm.")]
SplitOption = Annotated[
    str | None, typer.Option(metavar="dev|test", help="By default test, if the study scores it.")
]
MetricOption = Annotated[str | None, typer.Option(help="By default the study's objective.")]
OutOption = Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the files.")]


def _read(path: Path, overrides: list[str] | None) -> "Report":
    from lab.report.context import Report
    from lab.study.file import read_study

    return Report.read(read_study(path, parse_overrides(overrides or ())), Workspace.find())


def _note_unfinished(found: "Report") -> None:
    from lab.report.limits import unfinished

    if lines := list(unfinished(found)):
        print_note(" ".join([*lines, "If the study was run with --set, give the same options here."]))


def report(
    path: StudyArgument,
    overrides: SetOption = None,
    text: Annotated[
        bool, typer.Option(help="Include what quotes the corpus, such as questions and spans.")
    ] = True,
    files: Annotated[bool, typer.Option(help="Also write each table and figure as files of its own.")] = True,
) -> None:
    """Write reports/<name>/index.html from a study's run folders."""
    from lab.report.page import write_report

    whole = _read(path, overrides)
    page = write_report(whole, text, files)
    _note_unfinished(whole)
    typer.echo(page)


def table(
    path: StudyArgument,
    names: NamesArgument = None,
    rows: RowOption = None,
    columns: Annotated[
        list[str] | None, typer.Option("--column", help="A heading or a score. Repeatable, in order.")
    ] = None,
    types: TypeOption = None,
    display_names: NameOption = None,
    language: LanguageOption = None,
    width: WidthOption = None,
    split: SplitOption = None,
    metric: MetricOption = None,
    overrides: SetOption = None,
    out: OutOption = Path("paper"),
) -> None:
    """Write a study's tables for a paper, as LaTeX, CSV and Markdown."""
    options = {"rows": rows, "columns": columns, "types": types, "names": _pairs(display_names)}
    looks = {"language": language, "width": width, "split": split, "metric": metric}
    _write(_read(path, overrides), "table", names, options | looks, out)


def figure(
    path: StudyArgument,
    names: NamesArgument = None,
    rows: RowOption = None,
    types: TypeOption = None,
    display_names: NameOption = None,
    language: LanguageOption = None,
    width: WidthOption = None,
    split: SplitOption = None,
    metric: MetricOption = None,
    text: Annotated[str | None, typer.Option(help="The sentence of an attention figure.")] = None,
    overrides: SetOption = None,
    out: OutOption = Path("paper"),
) -> None:
    """Draw a study's figures for a paper, as PDF, SVG and PNG with a LaTeX float."""
    options = {"rows": rows, "types": types, "names": _pairs(display_names), "text": text}
    looks = {"language": language, "width": width, "split": split, "metric": metric}
    _write(_read(path, overrides), "figure", names, options | looks, out)


def _pairs(names: list[str] | None) -> dict[str, str]:
    """At the last `=`, since labels have their own."""
    pairs = [name.rpartition("=") for name in names or ()]
    if not all(old and new for old, _, new in pairs):
        raise LabError("--name needs the label and its display name, such as --name keyword=Keyword.")
    return {old: new for old, _, new in pairs}


def _write(
    whole: "Report", kind: "Kind", names: list[str] | None, options: dict[str, Any], out: Path
) -> None:
    from lab.report.folder import write_files
    from lab.report.paper import available, make, read_paper
    from lab.report.table import Table

    if not (names := names or list(read_paper(whole.study).entries(kind))):
        choices = ", ".join(available(whole.study, kind))
        raise LabError(f"The study file lists no {kind}s under paper:. List some, or name one of: {choices}.")
    _note_unfinished(whole)
    given = {key: value for key, value in options.items() if value}
    items = [make(whole, kind, name, given) for name in names]
    paths = write_files(out, {file: content for item in items for file, content in item.files.items()})
    for item in items:
        if isinstance(item.content, Table):
            print_table(item.content.header, item.content.rows, item.name)
        elif item.content.font_note:
            print_note(item.content.font_note)
    typer.echo("\n".join(map(str, paths)))
