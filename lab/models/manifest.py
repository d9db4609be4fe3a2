"""The file that describes a saved model. No torch here."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationInfo, field_validator

from lab.files import files_under, write_text
from lab.identity import as_stored
from lab.models.kinds import ModelSettings
from lab.models.run_files import ADDED_FOLDER, MANIFEST_FILE, find_model
from lab.stored import read_stored


class Base(BaseModel):
    """The model that an adapted one stores its differences from."""

    run: str = Field(pattern=r"^\w+$")
    digest: str = Field(pattern=r"^\w+$")


class Manifest(BaseModel):
    format: Literal[1, 2] = 2
    settings: ModelSettings
    language: str
    questions: dict[str, str]  # a baseline's are empty
    thresholds: dict[str, float] = {}  # of the types that have their own
    base: Base | None = None
    added: list[list[str]] = []  # the types that each model in added/1, added/2... answers
    left_out: list[str] = []  # those of this model's own types that it no longer answers
    files: list[str] = []

    @field_validator("settings")
    @classmethod
    def _turn_off_later_settings(cls, settings: ModelSettings, info: ValidationInfo) -> ModelSettings:
        return as_stored(settings) if (info.context or {}).get("stored") else settings

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Of a saved model, or of a run's."""
        return read_stored(cls, find_model(folder) / MANIFEST_FILE)

    def write(self, folder: Path) -> None:
        """Last, with a list of the files that are there."""
        files = [file.relative_to(folder).as_posix() for file in files_under(folder)]
        needed = sorted(set(files) - {MANIFEST_FILE, "README.md"})
        listed = self.model_copy(update={"format": 2, "files": needed})
        write_text(folder / MANIFEST_FILE, listed.model_dump_json(indent=2))

    def parts(self, folder: Path) -> list[Path]:
        """The folders of this model and of those added to it, oldest first."""
        return [folder, *(added_folder(folder, number) for number in range(1, len(self.added) + 1))]

    @property
    def part_of_type(self) -> dict[str, int]:
        """For each type that it knows, the place in `parts` of the newest that answers it."""
        own = [name for name in self.questions if name not in self.left_out]
        return {name: place for place, types in enumerate([own, *self.added]) for name in types}


def added_folder(folder: Path, number: int) -> Path:
    return folder / ADDED_FOLDER / str(number)
