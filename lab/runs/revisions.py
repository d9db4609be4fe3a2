"""The commit of each hub encoder that a workspace trains on, so that its runs never mix two."""

from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel

from lab.files import write_text
from lab.neural.revisions import pin
from lab.stored import read_stored

PINS_FILE = "encoders.json"


class _Pins(BaseModel):
    format: Literal[1] = 1
    encoders: dict[str, str] = {}  # NAME@COMMIT, by the name that runs give


def pinned(encoder: str, runs_folder: Path, config_file: str) -> str:
    """`NAME@COMMIT`: the commit that the name stood for when a run here first used it."""
    file = runs_folder / PINS_FILE
    if known := _read(file).encoders.get(encoder):
        return known
    found = pin(encoder, config_file)
    runs_folder.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_name(f".{PINS_FILE}.lock")):
        pins = _read(file)
        found = pins.encoders.setdefault(encoder, found)
        write_text(file, pins.model_dump_json(indent=2))
    return found


def _read(file: Path) -> _Pins:
    return read_stored(_Pins, file) if file.is_file() else _Pins()
