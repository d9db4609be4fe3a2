"""Commands on a single run: train it, predict with it, export it."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from lab.cli.common import (
    JsonOption,
    SetOption,
    print_data,
    print_json,
    print_note,
    print_table,
    printable,
    show_progress,
)
from lab.cli.data import ReadOption, parse_read
from lab.errors import LabError
from lab.progress import silent
from lab.workspace import Workspace


def _run_if_file(path: Path) -> Path:
    """A run file stands for its run, and a study file for its best."""
    from lab.config import read_yaml
    from lab.models.run_files import is_run_file

    if not is_run_file(path):
        return path
    if "data" in read_yaml(path):
        from lab.runs import read_run_settings
        from lab.runs.folder import RunFolder
        from lab.runs.plan import plan_run

        folder = RunFolder.of(plan_run(read_run_settings(path)), Workspace.find().runs)
        if not folder.record_file.is_file():
            raise LabError(f"The run of {path} is not trained. Try: lab train {path}")
        return folder.path
    from lab.study.file import read_study
    from lab.study.results import read_results

    if not (run := read_results(read_study(path), Workspace.find()).best_run):
        raise LabError(f"No setting of {path} is complete and scores above 0. Try: lab study run {path}")
    print_note(f"The study's best run on dev is {run.folder.path}")
    return run.folder.path


ModelFolder = Annotated[
    Path,
    typer.Argument(
        metavar="MODEL",
        callback=_run_if_file,
        help="A run's folder or file, an exported model, or a study file for its best run.",
    ),
]
ThresholdOption = Annotated[float | None, typer.Option(help="The least confidence that is kept.")]
DeviceOption = Annotated[str, typer.Option(help="auto, cpu, mps, cuda or cuda:N.")]


def train(
    run_file: Annotated[Path, typer.Argument(help="A YAML file with data and model settings.")],
    assignments: SetOption = None,
    retrain: Annotated[bool, typer.Option("--retrain", help="Replace an equal run with a new one.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Train one run, unless an equal one is already there."""
    from lab.config import parse_overrides
    from lab.runs import read_run_settings, train_run

    settings = read_run_settings(run_file, parse_overrides(assignments or ()))
    with show_progress() as progress:
        folder = train_run(settings, progress=progress, on_note=print_note, retrain=retrain)
    record = folder.record
    for note in record.notes:
        print_note(note)
    scores = {"dev": record.dev} | ({"test": record.test} if settings.score_test and record.test else {})
    if as_json:
        print_json(
            {"folder": str(folder.path)} | {name: split.model_dump() for name, split in scores.items()}
        )
        return
    rows = ([key, *(split.summary().get(key) for split in scores.values())] for key in record.dev.summary())
    print_table(["score", *scores], rows)
    typer.echo(f"Best epoch {record.best_epoch} of {record.history[-1].epoch}. The run is in {folder.path}")


def predict(
    folder: ModelFolder,
    files: Annotated[list[Path], typer.Argument(help="Raw text files, or a corpus.")],
    split: Annotated[str | None, typer.Option(help="Read only this split of a corpus.")] = None,
    threshold: ThresholdOption = None,
    device: DeviceOption = "auto",
    precision: Annotated[
        str | None, typer.Option(help="In place of the model's own; int8 is quicker on a CPU.")
    ] = None,
    read: ReadOption = None,
) -> None:
    """Mark the mentions in texts, and print them as native JSON lines."""
    from lab.corpus.formats.native import to_line
    from lab.runs import predict_files

    # A bar would be drawn over predictions that go to the same terminal.
    with nullcontext(silent) if sys.stdout.isatty() else show_progress() as progress:
        options = split, threshold, device, print_note, progress, precision
        for document in predict_files(folder, files, *options, **parse_read(read)):
            print_data(to_line(document))


def export(
    folder: ModelFolder, destination: Annotated[Path, typer.Argument(help="A new folder for the model.")]
) -> None:
    """Write a self-contained model folder, which loads offline."""
    from lab.runs import export_model

    _print_types(destination, export_model(folder, destination))


def teach(
    folder: ModelFolder,
    examples: Annotated[Path, typer.Argument(help="A few labelled texts, in any format.")],
    destination: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder for the model.")],
    definition: Annotated[
        list[str] | None,
        typer.Option("--definition", "-d", metavar="[TYPE=]TEXT", help="What a new type is. Repeatable."),
    ] = None,
    glossary: Annotated[
        str | None, typer.Option(help="A file or a shipped glossary with definitions.")
    ] = None,
    types: Annotated[
        list[str] | None,
        typer.Option("--type", help="Teach only this type, even if it is known. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Decides the order of the examples.")] = 1,
    device: DeviceOption = "auto",
    read: ReadOption = None,
) -> None:
    """Write a model that also knows the examples' new types."""
    from lab import runs
    from lab.models.parts import known_questions

    options = definition or [], types, glossary, seed, device
    with show_progress() as progress:
        runs.teach(folder, examples, destination, *options, progress, print_note, **parse_read(read))
    _print_types(destination, list(known_questions(destination)))


def _print_types(destination: Path, types: list[str]) -> None:
    count = "1 type" if len(types) == 1 else f"{len(types)} types"
    typer.echo(printable(f"The model is in {destination}. It knows {count}: {', '.join(types)}."))
