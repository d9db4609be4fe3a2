"""Writing a model folder that needs nothing else."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab.errors import LabError
from lab.models.run_files import base_of, find_model
from lab.runs.card import CARD_FILE, write_card
from lab.runs.folder import RunFolder


def export_model(folder: Path | str, destination: Path | str) -> list[str]:
    """Copy a model to a new folder, and give the types that it knows: an adapted run's and its trunk's.

    Of the corpus, the folder holds only what the model's kind quotes.
    """
    run = RunFolder(Path(folder))
    with new_model_folder(run.path, Path(destination)) as new:
        from lab.models.catalogue import load_saved_model

        types = load_saved_model(new, "cpu").types  # a damaged model must not pass for an exported one
        if not (new / CARD_FILE).exists():
            write_card(new, run.record if run.record_file.is_file() else None)
    return types


@contextmanager
def new_model_folder(folder: Path, destination: Path) -> Iterator[Path]:
    """A whole copy of the model, which becomes `destination` if all goes well."""
    source = find_model(folder)
    if destination.exists() and not (destination.is_dir() and not any(destination.iterdir())):
        raise LabError(f"{destination} already exists. Name a new folder.")
    if destination.resolve().is_relative_to(source.resolve()):
        raise LabError(f"{destination} is inside the model's own folder. Name another.")
    from lab.models.copying import copy_whole

    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".export-") as scratch:
        copy_whole(source, trunk_of(source), new := Path(scratch, "model"))
        yield new
        if destination.exists():
            destination.rmdir()
        new.rename(destination)


def trunk_of(model: Path) -> Path | None:
    """The saved model that this one was adapted from, if it is at hand."""
    if base := base_of(model):
        return base
    run = RunFolder(model.resolve().parent)  # format 1 stored every weight, and named the trunk in the record
    if not (run.record_file.is_file() and run.record.trunk):
        return None
    trunk = RunFolder(run.path.with_name(run.record.trunk))
    return trunk.model_folder if trunk.has_weights else None
