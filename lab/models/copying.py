"""Copying saved models into folders that load with nothing else at hand."""

import shutil
from collections.abc import Collection
from pathlib import Path

from lab.files import files_under
from lab.models.catalogue import load_saved_model
from lab.models.manifest import Manifest, added_folder
from lab.models.run_files import base_of
from lab.models.settings import NeuralSettings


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


def copy_whole(source: Path, base: Path | None, destination: Path) -> None:
    """A model that was taught a few types gets those of its `base` too."""
    settings = (manifest := Manifest.read(source)).settings
    if not (base and isinstance(settings, NeuralSettings) and settings.adapts):
        copy_model(source, destination)
        return
    copy_model(base, destination)
    copy_files(source, next_part(destination))
    renamed = settings.start_from.rename if settings.start_from and not settings.trunk else {}
    add_part(destination, left_out=[old for old, new in renamed.items() if new in manifest.questions])


def next_part(whole: Path) -> Path:
    return added_folder(whole, len(Manifest.read(whole).added) + 1)


def add_part(whole: Path, left_out: Collection[str] = ()) -> None:
    """Have a model answer the types of the one in `next_part` with it, and no longer answer `left_out`."""
    manifest = Manifest.read(whole)
    manifest.added.append(list(Manifest.read(next_part(whole)).part_of_type))
    manifest.left_out = sorted({*manifest.left_out, *left_out})
    manifest.write(whole)
