"""The files that a study's runs are planned from, and a quick way to tell that none has changed."""

from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from lab.corpus import Corpus
from lab.corpus.description import described, find_descriptions
from lab.corpus.reading import files_of
from lab.errors import LabError
from lab.files import RESOURCES, files_under
from lab.registry import plugin_files
from lab.study.file import Study


def lacks_inputs(study: Study) -> bool:
    paths = {
        path for run in study.spanning_runs for path in (run.data.path, *_paths_in(run.model.model_dump()))
    }
    return any(path.is_absolute() and not path.exists() for path in paths)


def stamp_inputs(study: Study) -> str:
    """Changes with any file that the settings name, and with the lab's and plugins' code and templates."""
    runs = study.spanning_runs
    corpora = {path for run in runs for path in (run.data.path, *run.data.extra)}
    files = {file for pattern in ("*.py", "*.yaml", "*.txt") for file in RESOURCES.parent.rglob(pattern)}
    files.update(plugin_files())
    try:
        named: list[Any] = [run.model_dump() for run in runs]
        for corpus in corpora:
            files.update(its_files := files_of(corpus))
            named.append(described(Corpus({}), find_descriptions(corpus, its_files)).glossary)
        others = (file for path in set(_paths_in(named)) - corpora for file in files_under(path))
        files.update(file for file in others if file.stat().st_size)  # not a run folder's lock or markers
        statuses = [(str(file), file.stat()) for file in files]
    except (LabError, OSError):
        return "unreadable"  # planning will say why
    stamps = sorted(
        (name, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for name, status in statuses
    )
    return sha256(repr(stamps).encode()).hexdigest()


def _paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _paths_in(item)
    elif isinstance(value, str | Path) and (path := Path(value)).is_absolute() and path.name:
        yield path
