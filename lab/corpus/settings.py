"""The `data` section of a run."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from lab.config import Settings, SettingsPath, resolve_path
from lab.corpus.cleaning import choose_rules
from lab.errors import LabError
from lab.language import check_code


class Description(Settings):
    """What a corpus may say of itself, and a run may overrule."""

    language: str | None = None
    glossary: str | None = None
    few_shot_types: tuple[str, ...] | None = None

    @field_validator("language")
    @classmethod
    def _check_language(cls, code: str | None) -> str | None:
        try:
            return None if code is None else check_code(code)
        except LabError as error:
            raise ValueError(str(error)) from error

    @field_validator("glossary")
    @classmethod
    def _resolve_glossary_file(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name is not None and (Path(name).suffix or Path(name).name != name):
            return str(resolve_path(name, info))
        return name

    @field_validator("few_shot_types", mode="before")
    @classmethod
    def _allow_one_type(cls, types: Any) -> Any:
        return [types] if isinstance(types, str) else types

    @field_validator("few_shot_types")
    @classmethod
    def _ignore_order(cls, types: tuple[str, ...] | None) -> tuple[str, ...] | None:
        """The same group, listed in another order, is the same run."""
        return types and tuple(sorted(set(types)))


class SplitSettings(Settings):
    """Shares of the documents. The seed is not the run's, so that all the runs of a study share one dev."""

    dev: float = Field(default=0.1, gt=0, lt=1)
    test: float = Field(default=0.1, ge=0, lt=1)
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _leave_some_to_train(self) -> Self:
        if self.dev + self.test >= 1:
            raise ValueError("dev and test leave nothing to train on")
        return self


class DataSettings(Description):
    """Where the corpus is. A setting left out takes the value that the corpus implies."""

    path: SettingsPath
    train_documents: int | None = Field(default=None, gt=0)
    dev_documents: int | None = Field(default=None, gt=0)
    split: SplitSettings | None = None
    extra: tuple[SettingsPath, ...] = ()
    unannotated: tuple[SettingsPath, ...] = ()
    clean: tuple[str, ...] = ()
    shots: int | None = Field(default=None, ge=0)
    cut_dev: bool = False
    rename: dict[str, str] = Field(default_factory=dict)

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    @field_validator("extra", "unannotated", "clean", mode="before")
    @classmethod
    def _allow_one_or_none(cls, value: Any) -> Any:
        return () if value is None else [value] if isinstance(value, str | Path) else value

    @field_validator("clean")
    @classmethod
    def _check_rules(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        try:
            return choose_rules(names)
        except LabError as error:
            raise ValueError(str(error)) from error
