"""`lab study` and `lab ui`."""

import signal
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lab.cli.cluster import SchedulerOption, SlurmOption, cluster_executor, import_study
from lab.cli.common import (
    JsonOption,
    SetOption,
    duration,
    print_json,
    print_note,
    print_table,
    printable,
    show_progress,
)
from lab.config import parse_overrides
from lab.errors import LabError
from lab.study.servers import Servers
from lab.workspace import Workspace

if TYPE_CHECKING:
    from lab.study.file import Study
    from lab.study.results import StudyResults

app = typer.Typer(help="Plan, run and follow a study.", no_args_is_help=True, rich_markup_mode=None)

StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY.yaml", help="The study file.")]
WorkersOption = Annotated[
    int, typer.Option(min=1, help="Runs to train at once: one per GPU, or sharing the CPU's threads.")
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
    from lab.scoring.power import describe_power
    from lab.study.changes import pending_causes
    from lab.study.forecast import forecast, planned_results

    study = _read(path, overrides)
    results = planned_results(study, Workspace.find())
    expected = forecast(results) if estimate else None
    times = {run: duration(seconds) for run, seconds in expected.by_run.items()} if expected else {}
    rows = [
        (run.id, trial.label, run.name.removeprefix("seed "), run.state, times.get(run.id))
        for trial in results.all_trials
        for run in trial.runs
    ]
    if rows:
        print_table(("Run", "Setting", "Seed", "State", "Estimate"), rows, study.name)
    _print_needed(results, times)
    counts = results.counts()
    typer.echo(f"Distinct runs: {sum(counts.values())}, of which {counts['complete']} complete.")
    for cause, count in pending_causes(results).items():
        typer.echo(printable(f"{count} pending because {cause}."))
    if results.unproposed_runs:
        typer.echo(f"TPE will choose the settings of {results.unproposed_runs} of them as results come in.")
    if expected and expected.total:
        typer.echo(f"The rest will take about {duration(expected.total)} with one worker.")
    if times.keys() - {run for run, *_ in rows}:
        typer.echo("That includes the trunks, teachers or members that these runs need first.")
    settings = len(results.contenders) + sum(results.unproposed.values())
    typer.echo(describe_power(settings, len(study.seeds), results.seed_deviation, results.runs_in_a_repeat))


def _print_needed(results: "StudyResults", times: dict[str, str] | None = None) -> None:
    """Trunks and the like, with their scores."""
    from lab.scoring import find_metric

    for run in results.needed:
        name, standing = run.folder.path.name, run.failure or run.state
        if record := run.record:
            metric = find_metric(record.settings["objective"])
            standing = f"dev {metric.label} {getattr(record.dev, metric.name, None) or 0:.1f}"
        if times and name in times:
            standing += f", about {times[name]}"
        typer.echo(printable(f"The {run.role} {name}: {standing}"))


@app.command()
def run(
    path: StudyArgument,
    overrides: SetOption = None,
    workers: WorkersOption = 1,
    scheduler: SchedulerOption = None,
    slurm: SlurmOption = None,
    max_minutes: Annotated[float | None, typer.Option(min=0, help="Start no run after this long.")] = None,
    tracking: TrackingOption = None,
    retrain: Annotated[bool, typer.Option("--retrain", help="Train the complete runs again too.")] = False,
) -> None:
    """Run or resume a study, then rank its trials and write its report."""
    from lab.report.context import Report
    from lab.report.page import write_report
    from lab.report.sections.ranking import brief_ranking
    from lab.report.summary import findings
    from lab.study.runner import run_study
    from lab.study.tracking import publish_report

    study, servers = _read(path, overrides), Servers.parse(tracking=tracking)
    with _tidy_termination(), show_progress() as progress:
        executor = cluster_executor(scheduler, slurm, workers)
        results = run_study(
            study, Workspace.find(), workers, progress, print_note, servers, max_minutes, retrain, executor
        )
    _print_needed(results)
    report = Report.of(results)
    if results.ranked:
        table = brief_ranking(report)
        print_table(table.header, table.rows, study.name)
    if results.final:
        table = brief_ranking(report.deciding)
        print_table(table.header, table.rows, "The finalists, on fresh seeds")
    typer.echo(printable("\n".join(findings(report))))
    if results.best_run:
        typer.echo(f"\nBest run: {results.best_run.folder.path}")
    try:
        page = write_report(report)
    except LabError as error:  # the runs are trained, whatever keeps an earlier report in place
        print_note(str(error))
    else:
        publish_report(results, page.parent, servers.tracking, print_note)
        typer.echo(f"Report: {page}")
    typer.echo(f"Browse the runs {f'at {servers.tracking.url}' if servers.tracking else 'with `lab ui`'}.")
    _raise_failures(results)


def _raise_failures(results: "StudyResults") -> None:
    by_cause = defaultdict(list)
    for trial in results.all_trials:
        for run in trial.runs:
            if run.state == "failed":
                by_cause[run.failure].append(f"{trial.label}, {run.name}")
    lines = [
        f"{first}{f' and {len(others)} more' if others else ''}: {cause}"
        for cause, (first, *others) in by_cause.items()
    ]
    if lines:
        raise LabError("\n  ".join(["These runs failed. The same command tries them again.", *lines]))


def _print_counts(results: "StudyResults", as_json: bool) -> None:
    if as_json:
        print_json(results.counts())
    else:
        typer.echo(", ".join(f"{count} {state}" for state, count in results.counts().items()))
        _print_needed(results)


@app.command()
def status(path: StudyArgument, overrides: SetOption = None, as_json: JsonOption = False) -> None:
    """Count the distinct runs that are complete, running, failed and pending."""
    from lab.study.results import read_results

    _print_counts(read_results(_read(path, overrides), Workspace.find()), as_json)


@app.command()
def sync(
    path: StudyArgument,
    overrides: SetOption = None,
    tracking: TrackingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rebuild MLflow's and Optuna's indexes from the run folders."""
    from lab.study.runner import sync_study
    from lab.study.tracking import publish_report

    study, servers = _read(path, overrides), Servers.parse(tracking=tracking)
    with _tidy_termination(), show_progress() as progress:
        results = sync_study(study, Workspace.find(), servers, progress)
    publish_report(results, results.workspace.reports / study.name, servers.tracking, None)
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
                surplus.run.path.name,
                "weights" if surplus.with_weights else "checkpoint",
                surplus.reason,
                surplus.size / 1e6,
            )
            for surplus in found.surplus
        ]
        print_table(("Run", "To delete", "Why", "MB"), rows)
        size = f"{sum(row[-1] for row in rows):,.1f} MB"
        if yes or (sys.stdin.isatty() and typer.confirm(f"Delete {size}? Scores and predictions stay.")):
            found.delete()
            typer.echo(f"Deleted {size}.")
        else:
            typer.echo(f"Nothing was deleted. --yes would free {size}.")


@app.command()
def bundle(
    path: StudyArgument,
    out: Annotated[Path, typer.Argument(help="A new folder.")],
    overrides: SetOption = None,
    text: Annotated[bool, typer.Option(help="Include the corpus and the questions.")] = True,
) -> None:
    """Write what a reviewer needs to rebuild the study's tables, with no weights."""
    from lab.report.context import Report
    from lab.study.bundle import write_bundle

    runs = write_bundle(Report.read(_read(path, overrides), Workspace.find()).results, out, text)
    typer.echo(printable(f"{runs} runs are in {out}. Its README.md says how to rebuild the tables."))


app.command("import")(import_study)


def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 5000) -> None:
    """Serve the MLflow UI for this workspace until Ctrl-C."""
    from lab.study.tracking.server import serve_ui

    print_note("Starting MLflow...")
    with _tidy_termination(), serve_ui(Workspace.find(), port) as server:
        for name, link in server.links.items():
            typer.echo(f"{name}: {link}")
        print_note("A link lists a study's trials, best first, and each trial lists its seeds. Ctrl-C stops.")
        server.wait()
