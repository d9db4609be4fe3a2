"""The file that describes a saved model. No torch here."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from lab.errors import LabError
from lab.identity import as_stored
from lab.models.kinds import ModelSettings
from lab.models.run_files import MANIFEST_FILE
from lab.stored import read_stored


class Manifest(BaseModel):
    format: Literal[1] = 1
    settings: ModelSettings
    language: str
    questions: dict[str, str]  # a baseline's are empty
    thresholds: dict[str, float] = {}  # of the types that have their own

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        if not (folder / MANIFEST_FILE).is_file():
            raise LabError(
                f"{folder} is neither a finished run nor an exported model: it has no {MANIFEST_FILE}."
            )
        manifest = read_stored(cls, folder / MANIFEST_FILE)
        return manifest.model_copy(update={"settings": as_stored(manifest.settings)})
