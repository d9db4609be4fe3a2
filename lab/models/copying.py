"""Copying saved models into folders that load with nothing else at hand."""

import shutil
from pathlib import Path

from lab.files import files_under
from lab.models.catalogue import load_saved_model
from lab.models.manifest import Manifest, added_folder
from lab.models.parts import renamed_types
from lab.models.run_files import base_of


def copy_files(source: Path, destination: Path) -> None:
    """As new files, with the modes that the user's other files get."""
    for file in files_under(source):
        copy = destination / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def copy_model(source: Path, destination: Path) -> None:
    """An adapted model gets its base's weights, but not its types."""
    if base_of(source):
        load_saved_model(source, "cpu").save(destination)
    else:
        copy_files(source, destination)


def next_part(whole: Path) -> Path:
    return added_folder(whole, len(Manifest.read(whole).added) + 1)


def add_part(whole: Path) -> None:
    """Have a model answer the types of the one in `next_part` with it, and no longer by their old names."""
    manifest, part = Manifest.read(whole), Manifest.read(next_part(whole))
    renamed = renamed_types(part)
    earlier = ([name for name in types if name not in renamed] for types in manifest.added)
    manifest.added = [*earlier, list(part.questions)]
    manifest.left_out = sorted({*manifest.left_out, *renamed})
    manifest.write(whole)
