"""Listing users' folders, and writing folders that are either whole or absent."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from lab.errors import LabError

Stamp = frozenset[tuple[str, int, int, int]]  # each file with its size and times of change


def entries(folder: Path) -> list[Path]:
    """What a user sees in a folder, in the same order on every machine: 2 before 10."""
    visible = (path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return sorted(visible, key=_natural_order)


def _natural_order(path: Path) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), path.name), path.name


def files_under(folder: Path) -> Iterator[Path]:
    for path in entries(folder):
        if not path.is_dir():
            yield path
        elif not folder.resolve().is_relative_to(path.resolve()):  # a link upwards would never end
            yield from files_under(path)


def stamp(paths: Iterable[Path]) -> Stamp:
    """Changes whenever a file at or under one of the paths does."""
    names = []
    for path in paths:
        names.append(str(path))
        seen = set()
        for folder, subfolders, files in os.walk(path, followlinks=True):
            subfolders[:] = [] if (real := os.path.realpath(folder)) in seen else subfolders
            seen.add(real)
            names += [folder + os.sep + name for name in files]
    statuses = []
    for name in names:
        with suppress(OSError):  # reading will say what is wrong with it
            status = os.stat(name)  # noqa: PTH116 (a Path for each would triple the time)
            statuses.append((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return frozenset(statuses)


def is_vacant(path: Path) -> bool:
    return not path.exists() or (path.is_dir() and not any(path.iterdir()))


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which appears at `path` only if all goes well."""
    if not is_vacant(path):
        raise LabError(f"{path} already exists. Name a new or empty folder.")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as temporary:
        folder = Path(temporary) / path.name
        folder.mkdir()
        yield folder
        if path.exists():
            path.rmdir()
        folder.rename(path)
