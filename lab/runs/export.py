"""Writing a model folder that needs nothing else."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from lab.errors import LabError
from lab.models.parts import identify_model, sources_of
from lab.models.run_files import find_model
from lab.runs.card import CARD_FILE, add_to_card, write_card
from lab.runs.folder import RunFolder
from lab.runs.plan import digest_of


def export_model(folder: Path | str, destination: Path | str) -> list[str]:
    """Copy a model to a new folder, and give the types that it knows: an adapted run's and its trunk's.

    Of the corpus, the folder holds only what the model's kind quotes.
    """
    with new_model_folder(Path(folder), Path(destination)) as new:
        from lab.models.catalogue import load_saved_model

        return load_saved_model(new, "cpu").types  # a damaged model must not pass for an exported one


@contextmanager
def new_model_folder(folder: Path, destination: Path) -> Iterator[Path]:
    """A whole copy of the model, with a card, which becomes `destination` if all goes well."""
    first, *adapted = sources_of(find_model(folder))
    if destination.exists() and not (destination.is_dir() and not any(destination.iterdir())):
        raise LabError(f"{destination} already exists. Name a new folder.")
    if any(destination.resolve().is_relative_to(source.resolve()) for source in (first, *adapted)):
        raise LabError(f"{destination} is inside the model's own folder. Name another.")
    from lab.models.copying import add_part, copy_files, copy_model, next_part

    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".export-") as scratch:
        copy_model(first, new := Path(scratch, "model"))
        if not (new / CARD_FILE).exists():
            write_card(new, first)
        for source in adapted:
            copy_files(source, next_part(new))
            add_part(new)
            add_to_card(new, source)
        try:
            yield new
        except LabError as error:  # name the damaged model, not its copy
            raise LabError(str(error).replace(str(new), str(folder))) from error
        if destination.exists():
            destination.rmdir()
        new.rename(destination)


def copy_of_start(start: Path, runs_folder: Path) -> RunFolder:
    """The one copy that runs store their differences from, so that they outlive the model itself."""
    if (origin := RunFolder(start)).record_file.is_file():
        with suppress(OSError):  # their ids are read from its weights
            origin.keep_file.touch()
    copy = RunFolder(runs_folder / f"start_{digest_of(identify_model(find_model(start)))}")
    copy.path.mkdir(parents=True, exist_ok=True)
    with FileLock(copy.path / ".lock"):
        if not copy.has_weights:
            for leftover in (path for path in copy.path.iterdir() if path.is_dir()):
                shutil.rmtree(leftover)
            export_model(start, copy.model_folder)
    return copy
