"""The state of a training that is under way, saved now and then so that a kill costs only minutes."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from lab.errors import LabError

_FORMAT = "1"
_INTERVAL_VARIABLE, _DEFAULT_SECONDS = "LAB_CHECKPOINT_SECONDS", "120"


class Checkpoint:
    """One file, whole or absent. It only saves time, so one that can't be read is passed over."""

    def __init__(self, path: Path) -> None:
        self.path, self._partial = path, path.with_suffix(".partial")
        self.notes: dict[str, Any] = {}  # plain values, which are saved along with the tensors
        with suppress(FileNotFoundError, SafetensorError), safe_open(path, "pt") as file:
            if (header := file.metadata() or {}).get("format") == _FORMAT:
                self.notes = json.loads(header["notes"])
        self._interval = _read_interval()
        self._written = time.monotonic()
        self._began = self._written - self.notes.get("seconds", 0)

    @property
    def seconds(self) -> float:
        """Since training began, less the time that interruptions lost."""
        return time.monotonic() - self._began

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._written >= self._interval

    def read(self) -> dict[str, torch.Tensor]:
        return load_file(self.path)

    def write(self, tensors: dict[str, torch.Tensor]) -> None:
        notes = json.dumps(self.notes | {"seconds": self.seconds})
        try:
            save_file(tensors, self._partial, {"format": _FORMAT, "notes": notes})
            with self._partial.open("r+b") as file:
                os.fsync(file.fileno())
            self._partial.replace(self.path)
        except SafetensorError as error:
            raise LabError(f"Cannot write {self.path}: {error}") from error
        finally:
            self._partial.unlink(missing_ok=True)
        self._written = time.monotonic()

    def start_again(self) -> None:
        """The lists among the notes are emptied in place, since their writers hold them."""
        for note in self.notes.values():
            if isinstance(note, list):
                note.clear()
        self._began = time.monotonic()
        self.delete()

    def delete(self) -> None:
        for path in self.path, self._partial:
            path.unlink(missing_ok=True)


def _read_interval() -> float:
    text = os.environ.get(_INTERVAL_VARIABLE, _DEFAULT_SECONDS)
    try:
        return float(text)
    except ValueError as error:
        raise LabError(f"{_INTERVAL_VARIABLE} needs a number of seconds, not '{text}'.") from error
