"""The `lab` command."""

import gc
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

import lab
from lab.cli import (
    ask,
    attention,
    compare,
    data,
    graph,
    mistakes,
    overlap,
    paper,
    quality,
    questions,
    run,
    score,
    study,
    workspace,
)
from lab.cli.common import print_note
from lab.errors import LabError

app = typer.Typer(
    help="Few-shot and question-engineering experiments in nested named-entity recognition.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for data_command in (quality.check, quality.clean, quality.agree):
    data.app.command()(data_command)
app.add_typer(data.app, name="data")
app.add_typer(questions.app, name="questions")
app.add_typer(study.app, name="study")
app.add_typer(attention.app, name="attention")
for command in (
    workspace.demo,
    workspace.init,
    run.train,
    run.predict,
    ask.ask,
    run.export,
    run.teach,
    score.score,
    compare.compare,
    compare.gain,
    compare.mix,
    overlap.overlap,
    mistakes.mistakes,
    graph.graph,
    paper.report,
    paper.table,
    paper.figure,
    study.ui,
):
    app.command()(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"mrc-lab {lab.__version__}")
        raise typer.Exit


@app.callback()
def _load_plugins(
    plugins: Annotated[
        list[Path] | None,
        typer.Option("--plugin", metavar="FILE.py", help="Load your own registrations first. Repeatable."),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    for file in plugins or ():
        lab.load_plugin(file)


def main() -> None:
    gc.set_threshold(100_000)  # by default a sixth of importing torch goes to collections
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, TextIOWrapper):  # a console's encoding may lack a letter of the user's text
            stream.reconfigure(errors="backslashreplace")
    try:
        app()
    except (LabError, OSError) as error:
        print_note(f"Error: {error}")
        sys.exit(1)
