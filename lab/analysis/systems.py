"""Grouping runs and files of predictions into the systems to compare."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lab.analysis.outputs import control_of_run
from lab.config import flatten
from lab.errors import LabError
from lab.runs.corpus import data_change
from lab.runs.folder import RunFolder, RunRecord
from lab.study.space import as_text, describe

_NOT_SETTINGS = {"seed", "device", "score_test", "data.path"}  # runs that differ in these are one system


@dataclass(frozen=True)
class System:
    """For each seed, a run's folder, a file of predictions, or a run's folder for each type fold."""

    name: str
    paths: Mapping[int, Path | tuple[Path, ...]]
    is_control: bool = False  # never the best

    @property
    def seeds(self) -> tuple[int, ...]:
        return tuple(sorted(self.paths))

    def folds(self, seed: int) -> tuple[Path, ...]:
        paths = self.paths[seed]
        return paths if isinstance(paths, tuple) else (Path(paths),)

    @property
    def all_paths(self) -> list[Path]:
        return [path for seed in self.seeds for path in self.folds(seed)]


def record_at(path: Path) -> RunRecord | None:
    folder = RunFolder(path)
    return folder.record if folder.record_file.is_file() else None


def find_systems(arguments: Iterable[str | Path]) -> list[System]:
    """Runs that differ only in their seed are one system, and so are arguments `NAME=PATH` of one name.

    Files have no seed, so they are numbered from 1 in the order given.
    """
    given = [_name_and_path(str(argument)) for argument in arguments]
    records = {path: record for _, path in given if (record := record_at(path))}
    labels = _label_runs({path: records[path] for name, path in given if not name and path in records})
    systems: dict[str, dict[int, Path]] = {}
    for name, path in given:
        paths = systems.setdefault(name := name or labels.get(path) or str(path), {})
        seed = records[path].settings["seed"] if path in records else len(paths) + 1
        if path.resolve() in {known.resolve() for known in paths.values()}:
            raise LabError(f"{path} is given twice. A repeat would pass for another seed.")
        if seed in paths:
            raise LabError(
                f"{path} and {paths[seed]} are both seed {seed} of '{name}'. Name each: NAME=PATH."
            )
        paths[seed] = path
    controls = {path for path, record in records.items() if control_of_run(record)}
    return [System(name, paths, controls.issuperset(paths.values())) for name, paths in systems.items()]


def first_data_change(systems: Iterable[System]) -> str | None:
    """A sentence, if the files of some run's corpus no longer hold the data that it was scored on."""
    runs = (RunFolder(path) for system in systems for path in system.all_paths if record_at(path))
    return next(filter(None, map(data_change, runs)), None)


def _name_and_path(argument: str) -> tuple[str, Path]:
    """The first split that leaves an existing path, since names and paths may both hold `=`."""
    for at in [-1, *(at for at, sign in enumerate(argument) if sign == "=")]:
        if (rest := argument[at + 1 :]) and Path(rest).exists():
            return argument[: max(at, 0)], Path(rest)
    raise LabError(f"There is no file or folder {argument.rpartition('=')[2]}.")


def _label_runs(records: Mapping[Path, RunRecord]) -> dict[Path, str]:
    """Each run by the settings in which it differs from others."""
    settings = {
        path: {key: as_text(value) for key, value in flatten(record.settings) if key not in _NOT_SETTINGS}
        for path, record in records.items()
    }

    def distinct(keys: Sequence[str]) -> int:
        return len({tuple(map(values.get, keys)) for values in settings.values()})

    keys = dict.fromkeys(key for values in settings.values() for key in values)
    varied = [key for key in keys if len({values[key] for values in settings.values() if key in values}) > 1]
    for key in keys:  # one that some runs lack is named only if nothing else tells them apart
        if distinct([*varied, key]) > distinct(varied):
            varied.append(key)
    return {
        path: describe({key: values[key] for key in varied if key in values}, varied) or "runs"
        for path, values in settings.items()
    }
