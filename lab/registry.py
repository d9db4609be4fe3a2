"""Where models, slots, metrics, formats and report sections are listed, the lab's own and a user's alike."""

import sys
from collections.abc import Iterator, Mapping
from hashlib import sha256
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from traceback import extract_tb
from typing import TypeVar

from lab.errors import LabError

Entry = TypeVar("Entry")

ENTRY_POINT_GROUP = "mrc_lab.plugins"
_FILE_MODULE_PREFIX = "lab_plugin_"
_registries: list["Registry"] = []
_plugin_files: list[Path] = []
_packages_are_loaded = False


class Registry(Mapping[str, Entry]):
    """Entries by name, in the order of their registration."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._entries: dict[str, Entry] = {}
        self._modules: dict[str, str] = {}
        _registries.append(self)

    def add(self, name: str, entry: Entry, module: str) -> None:
        """Only the `module` that defined an entry may replace it, as when a notebook's cell runs again."""
        if self._modules.setdefault(name, module) != module:
            raise LabError(
                f"There is already a {self._noun} called '{name}', from {self._modules[name]}. "
                "Choose another name."
            )
        self._entries[name] = entry

    def forget_plugin_files(self) -> None:
        for name, module in list(self._modules.items()):
            if module.startswith(_FILE_MODULE_PREFIX):
                del self._entries[name], self._modules[name]

    def __getitem__(self, name: str) -> Entry:
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def _all(self) -> dict[str, Entry]:
        _load_installed_plugins()
        return self._entries


def load_plugin(file: Path | str) -> None:
    """Run a user's Python file once, for the registrations in it."""
    path = Path(file).resolve()
    if path in _plugin_files:
        return
    # Named by its content, so that it hides no real module and has one name on every machine.
    spec = spec_from_file_location(_FILE_MODULE_PREFIX + _digest(path), path)
    if spec is None or spec.loader is None:
        raise LabError(f"The plugin {file} is not a Python file. Its name must end in .py.")
    sys.modules[spec.name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f", line {lines[-1]}" if lines else ""
        raise LabError(f"The plugin {file}{place}: {type(error).__name__}: {error}") from error
    _plugin_files.append(path)


def plugin_files() -> list[Path]:
    """Those that this process has loaded, which its workers must load too."""
    return list(_plugin_files)


def forget_plugins() -> None:
    """Undo what plugin files registered, for a process that outlives one command and serves the next."""
    for registry in _registries:
        registry.forget_plugin_files()
    _plugin_files.clear()


def _digest(plugin: Path) -> str:
    if not plugin.is_file():
        raise LabError(f"There is no plugin file {plugin}.")
    return sha256(plugin.read_bytes()).hexdigest()[:12]


def _load_installed_plugins() -> None:
    global _packages_are_loaded
    if _packages_are_loaded:
        return
    _packages_are_loaded = True  # first, since a plugin may look something up while it loads
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry_point.load()
        except Exception as error:
            raise LabError(
                f"The installed plugin '{entry_point.name}' doesn't load: {type(error).__name__}: {error}"
            ) from error
