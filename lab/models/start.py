"""`model.start_from`: the trained model that a run goes on from. No torch here."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from lab.config import Settings, SettingsPath
from lab.errors import LabError
from lab.models.manifest import Manifest
from lab.models.parts import identify_model, known_questions
from lab.models.run_files import find_model, is_run_file
from lab.models.settings import START


class StartSettings(Settings):
    """A trained model that a run goes on from."""

    path: SettingsPath = Field(
        description="A run's folder, an exported model, or a run file, which is then trained first."
    )
    rename: dict[str, str] = Field(
        default_factory=dict,
        description="Gives that model's types the corpus's names, as `OLD: NEW`; one name merges several.",
    )

    @model_validator(mode="before")
    @classmethod
    def _allow_path(cls, values: Any) -> Any:
        return {"path": values} if isinstance(values, str | PathLike) else values

    @property
    def is_run_file(self) -> bool:
        return is_run_file(self.path)

    @property
    def model_folder(self) -> Path:
        try:
            return find_model(self.path)
        except LabError as error:
            raise LabError(f"model.start_from: {error}") from error

    def manifest(self, needed: Mapping[str, Manifest]) -> Manifest:
        """With the questions of all the model's parts."""
        if self.is_run_file:
            return needed[START]
        folder = self.model_folder
        return Manifest.read(folder).model_copy(update={"questions": known_questions(folder)})

    def identity(self, needed_ids: Mapping[str, str]) -> dict[str, Any]:
        model = {"run": needed_ids[START]} if self.is_run_file else identify_model(self.model_folder)
        return model | {"rename": self.rename}
