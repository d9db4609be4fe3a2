"""The files that a study's runs are planned from, and a quick way to tell that none has changed."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from lab.corpus.reading import inputs_of
from lab.errors import LabError
from lab.files import RESOURCES, files_under
from lab.registry import plugin_files
from lab.study.file import Study


def lacks_inputs(study: Study) -> bool:
    corpora = {run.data.path for run in study.spanning_runs}
    return not all(path.exists() for path in corpora | _model_paths(study))


def input_files(study: Study) -> list[Path]:
    """Those that the settings name, and the lab's and plugins' code and templates."""
    files = {file for pattern in ("*.py", "*.yaml", "*.txt") for file in RESOURCES.parent.rglob(pattern)}
    files.update(plugin_files())
    for path in _model_paths(study):
        files.update(file for file in files_under(path) if file.stat().st_size)  # not a run's lock or markers
    with suppress(LabError, OSError):  # planning will say what is wrong
        for data in {run.data.model_copy(update={"shots": None}) for run in study.spanning_runs}:
            files.update(inputs_of(data))
    return sorted(files)


def stamp_of(files: Iterable[Path]) -> str:
    digest = sha256()
    for file in files:
        with suppress(OSError):
            status = file.stat()
            digest.update(repr((str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    return digest.hexdigest()


def _model_paths(study: Study) -> set[Path]:
    return {path for run in study.spanning_runs for path in _paths_in(run.model.model_dump())}


def _paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _paths_in(item)
    elif isinstance(value, str | Path) and (path := Path(value)).is_absolute() and path.name:
        yield path
