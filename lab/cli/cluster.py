"""The options of `lab study run` that name a cluster, and `lab study import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lab.cli.common import SetOption
from lab.config import parse_overrides
from lab.errors import LabError
from lab.workspace import Workspace

if TYPE_CHECKING:
    from lab.study.executors import Executor

SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Train on the workers of this Dask scheduler.")
]
SlurmOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Train on N Slurm jobs, each with one GPU.")
]


def cluster_executor(scheduler: str | None, slurm: int | None, workers: int) -> "Executor | None":
    """None where the options name no cluster."""
    from lab.study.cluster import open_executor

    if scheduler is None and slurm is None:
        return None
    if workers > 1:
        raise LabError("--workers trains on this machine. A cluster has its own workers, so leave it out.")
    return open_executor(Workspace.find(), scheduler, slurm)


def import_study(
    path: Annotated[Path, typer.Argument(metavar="STUDY.yaml", help="The study file.")],
    url: Annotated[str, typer.Argument(metavar="URL", envvar="LAB_STORAGE", help="The PostgreSQL database.")],
    overrides: SetOption = None,
) -> None:
    """Fetch the runs that release 0.1 shared through PostgreSQL into this workspace."""
    from lab.study.cluster import postgresql
    from lab.study.file import read_study

    fetched = postgresql.import_study(
        read_study(path, parse_overrides(overrides or ())), Workspace.find(), url
    )
    typer.echo(f"Runs fetched: {fetched}. `lab study run` carries the study on, and `lab report` reports it.")
