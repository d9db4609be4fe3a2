"""`lab study`, `lab report` and `lab ui`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lab.cli.common import JsonOption, SetOption, duration, print_json, print_note, print_table, show_progress
from lab.config import parse_overrides
from lab.errors import LabError
from lab.study.servers import Address, Servers
from lab.workspace import Workspace

if TYPE_CHECKING:
    from lab.study.file import Study
    from lab.study.results import StudyResults

app = typer.Typer(help="Plan, run and follow a study.", no_args_is_help=True, rich_markup_mode=None)

StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY.yaml", help="The study file.")]
WorkersOption = Annotated[
    int, typer.Option(min=1, help="Runs to train at once: one per GPU, or sharing the CPU's threads.")
]
StorageOption = Annotated[
    str | None,
    typer.Option(envvar="LAB_STORAGE", metavar="URL", help="The PostgreSQL database that machines share."),
]
TrackingOption = Annotated[
    str | None,
    typer.Option(envvar="LAB_TRACKING", metavar="URL", help="An MLflow server, in place of mlruns/."),
]


def _read(path: Path, overrides: list[str] | None) -> "Study":
    from lab.study.file import read_study

    return read_study(path, parse_overrides(overrides or ()))


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """Schedulers stop a job with SIGTERM: unwind as Ctrl-C does, so that children and records are closed."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


@app.command()
def plan(
    path: StudyArgument,
    overrides: SetOption = None,
    estimate: Annotated[bool, typer.Option(help="Load the encoders, check the runs and time them.")] = True,
) -> None:
    """List the distinct runs, which of them are done, and how long the rest will take."""
    from lab.study.forecast import forecast
    from lab.study.results import read_results

    results = read_results(_read(path, overrides), Workspace.find())
    expected = forecast(results) if estimate else None
    seconds = expected.by_run if expected else {}
    rows = [
        (run.id, trial.label, run.seed, run.state, duration(seconds[run.id]) if run.id in seconds else None)
        for trial in (*results.trials, *results.finalists)
        for run in trial.runs
    ]
    if rows:
        print_table(("Run", "Setting", "Seed", "State", "Estimate"), rows, results.study.name)
    counts = results.counts()
    typer.echo(f"Distinct runs: {sum(counts.values())}, of which {counts['complete']} complete.")
    if results.unproposed_runs:
        typer.echo(f"TPE will choose the settings of {results.unproposed_runs} of them as results come in.")
    if expected and expected.total:
        typer.echo(f"The rest will take about {duration(expected.total)} with one worker.")
    if seconds.keys() - {run for run, *_ in rows}:
        typer.echo("That includes the trunks, teachers or members that these runs need first.")


@app.command()
def run(
    path: StudyArgument,
    overrides: SetOption = None,
    workers: WorkersOption = 1,
    max_minutes: Annotated[float | None, typer.Option(min=0, help="Start no run after this long.")] = None,
    storage: StorageOption = None,
    tracking: TrackingOption = None,
) -> None:
    """Run or resume a study, then rank its trials and write its report."""
    from lab.report.findings import findings
    from lab.report.page import write_report
    from lab.report.tables import ranking_table
    from lab.study.runner import run_study

    study, servers = _read(path, overrides), Servers.parse(storage, tracking)
    with _tidy_termination(), show_progress() as progress:
        results = run_study(study, Workspace.find(), workers, progress, print_note, servers, max_minutes)
    if results.ranked:
        table = ranking_table(results, brief=True)
        print_table(table.header, table.rows, study.name)
    if results.final:
        table = ranking_table(results.final, brief=True)
        print_table(table.header, table.rows, "The finalists, on fresh seeds")
    typer.echo("\n".join(findings(results)))
    page = write_report(results)
    _attach_views(results, servers.tracking)
    browser = f"at {servers.tracking.url}" if servers.tracking else "with `lab ui`"
    best = f"Best run: {results.best_run.folder.path}\n" if results.best_run else ""
    typer.echo(f"\n{best}Report: {page}\nBrowse the runs {browser}.")
    if failures := [
        f"{trial.label}, seed {run.seed}: {run.failure}"
        for trial in (*results.trials, *results.finalists)
        for run in trial.runs
        if run.state == "failed"
    ]:
        raise LabError("\n  ".join(["These runs failed. The same command tries them again.", *failures]))


def _attach_views(results: "StudyResults", server: Address | None) -> None:
    """Put the report's attention views beside their runs in MLflow."""
    from lab.report.attention_views import ATTENTION_FOLDER
    from lab.study.tracking.artifacts import attach

    workspace = results.workspace
    try:
        for views in (workspace.reports / results.study.name / ATTENTION_FOLDER).glob("*/"):
            attach(workspace, views.name, sorted(views.glob("*.html")), ATTENTION_FOLDER, server)
    except Exception:  # MLflow's faults are of many classes, and none of them spoils the report
        print_note("The attention views are in the report, but could not be added to MLflow.")


def _print_counts(results: "StudyResults", as_json: bool) -> None:
    if as_json:
        print_json(results.counts())
    else:
        typer.echo(", ".join(f"{count} {state}" for state, count in results.counts().items()))


@app.command()
def status(path: StudyArgument, overrides: SetOption = None, as_json: JsonOption = False) -> None:
    """Count the distinct runs that are complete, running, failed and pending."""
    from lab.study.results import read_results

    _print_counts(read_results(_read(path, overrides), Workspace.find()), as_json)


@app.command()
def sync(
    path: StudyArgument,
    overrides: SetOption = None,
    storage: StorageOption = None,
    tracking: TrackingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rebuild MLflow's and Optuna's indexes from the run folders, and exchange those with a cluster."""
    from lab.study.runner import sync_study

    study, servers = _read(path, overrides), Servers.parse(storage, tracking)
    with _tidy_termination(), show_progress() as progress:
        results = sync_study(study, Workspace.find(), servers, progress)
    _attach_views(results, servers.tracking)
    _print_counts(results, as_json)


@app.command()
def clean(
    path: StudyArgument,
    overrides: SetOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Delete without asking.")] = False,
) -> None:
    """List the weights and checkpoints that the study no longer needs, and delete them if you agree."""
    from lab.study.cleaning import cleaning

    with cleaning(_read(path, overrides), Workspace.find()) as found:
        if not found.surplus:
            typer.echo("There is nothing to delete.")
            return
        rows = [
            (
                each.run.path.name,
                "weights" if each.with_weights else "checkpoint",
                each.reason,
                each.size / 1e6,
            )
            for each in found.surplus
        ]
        print_table(("Run", "To delete", "Why", "MB"), rows)
        size = f"{sum(row[-1] for row in rows):,.1f} MB"
        if yes or (sys.stdin.isatty() and typer.confirm(f"Delete {size}? Scores and predictions stay.")):
            found.delete()
            typer.echo(f"Deleted {size}.")
        else:
            typer.echo(f"Nothing was deleted. --yes would free {size}.")


def report(
    path: StudyArgument,
    overrides: SetOption = None,
    text: Annotated[
        bool, typer.Option(help="Include what quotes the corpus, such as questions and spans.")
    ] = True,
) -> None:
    """Write reports/<name>/index.html from a study's run folders."""
    from lab.report.page import write_report
    from lab.study.results import read_results

    results = read_results(_read(path, overrides), Workspace.find())
    counts = results.counts()
    if counts["complete"] + counts.get("pruned", 0) < sum(counts.values()):
        print_note(
            f"Only {counts['complete']} of {sum(counts.values())} runs are complete. "
            "If the study was run with --set, give the same options here."
        )
    typer.echo(write_report(results, text))


def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 5000) -> None:
    """Serve the MLflow UI for this workspace until Ctrl-C."""
    from lab.study.tracking.server import serve_ui

    print_note("Starting MLflow...")
    with _tidy_termination(), serve_ui(Workspace.find(), port) as server:
        for name, link in server.links.items():
            typer.echo(f"{name}: {link}")
        print_note("A link lists a study's trials, best first, and each trial lists its seeds. Ctrl-C stops.")
        server.wait()
