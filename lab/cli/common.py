"""Options and output that the commands share."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Annotated, Any

import typer

from lab.progress import Progress

JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
LanguageOption = Annotated[
    str | None, typer.Option(help="A language code such as ru, where the corpus doesn't imply one.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="PATH=VALUE", help="Override a setting. Repeatable.")
]

_SECONDS_BETWEEN_LOG_LINES = 20


def print_json(value: Any) -> None:
    print_data(json.dumps(value, ensure_ascii=False, indent=2))


def print_data(text: str) -> None:
    """For programs to read, so in UTF-8 whatever the console's encoding.

    A file name that isn't UTF-8 holds lone surrogates, which come out as JSON's own escapes.
    """
    typer.echo(text.encode(errors="backslashreplace"))


def printable(text: str) -> str:
    """With control characters spelt out, so that a user's text can't drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda sign: repr(sign[0])[1:-1], text)


def print_note(message: str) -> None:
    """Tell the user something without touching the command's result on standard output."""
    typer.echo(printable(message), err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Print cells as plain text, with floats to two places and a dash for None."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(title=title, box=box.SIMPLE_HEAD, title_justify="left")
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(_cell(value) for value in row))
    width = None if sys.stdout.isatty() else 200
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if isinstance(value, float) else printable(str(value))


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


@contextmanager
def show_progress() -> Iterator[Progress]:
    """A bar with the time left on a terminal, and a line now and then in a log."""
    from rich import progress as bars
    from rich.console import Console

    began = last_line = time.monotonic()
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn()
    on_terminal = sys.stderr.isatty()
    bar = bars.Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not on_terminal, redirect_stdout=False
    )
    task = bar.add_task("starting", total=1)

    def report(activity: str, done: float) -> None:
        nonlocal began, last_line
        now = time.monotonic()
        began = began if done else now  # start-up and waiting say nothing of the pace
        left = f", {duration((now - began) * (1 - done) / done)} left" if done > 0 else ""
        line = f"{activity}: {done:.0%}{left}"
        bar.update(task, description=line, completed=done)
        if not on_terminal and now - last_line >= _SECONDS_BETWEEN_LOG_LINES:
            last_line = now
            print_note(line)

    with bar:
        yield report
