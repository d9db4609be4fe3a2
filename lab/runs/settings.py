"""Everything that describes one run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from lab.config import Settings, override, read_yaml, validate
from lab.corpus.settings import DataSettings
from lab.models import settings_class
from lab.models.kinds import ModelSettings
from lab.neural.settings import Device
from lab.scoring import Objective

_NAMES_OR_PATHS = "encoder", "glossary"


class RunSettings(Settings):
    data: DataSettings = Field(description="The corpus, and what a run takes of it.")
    model: ModelSettings = Field(
        default_factory=lambda: settings_class().model_validate({}), description="The model and its training."
    )
    seed: int = Field(
        default=1,
        ge=0,
        lt=2**32,
        description="Decides the first weights, the order of texts and the support.",
    )
    objective: Objective = Field(
        default="macro_f1", description="The dev score that picks the epoch to keep; of equals, the last."
    )
    score_test: bool = Field(default=False, description="Also scores the kept epoch on test.")
    device: Device = Field(
        default="auto", description="`cpu`, `mps`, `cuda` or `cuda:N`; `auto` takes a GPU if it can."
    )

    def to_yaml(self, folder: Path, workspace: Path) -> str:
        """A run file for `folder`. Paths in the workspace are relative, so that it can move or be copied."""
        folder, workspace = folder.resolve(), workspace.resolve()

        def portable(value: Any, plain: Any, key: str = "") -> Any:
            if isinstance(value, Mapping):
                return {
                    name: portable(item, plain[name], name)
                    for name, item in zip(plain, value.values(), strict=True)
                }
            if isinstance(value, list | tuple):
                return [portable(item, dumped) for item, dumped in zip(value, plain, strict=True)]
            is_path = isinstance(value, Path) or (isinstance(value, str) and key in _NAMES_OR_PATHS)
            if is_path and Path(value).is_relative_to(workspace):
                return Path(os.path.relpath(value, folder)).as_posix()
            return plain

        values = portable(
            self.model_dump(exclude={"device"}), self.model_dump(mode="json", exclude={"device"})
        )
        return yaml.safe_dump(values, allow_unicode=True, sort_keys=False)


def read_run_settings(path: Path | str, overrides: Mapping[str, Any] | None = None) -> RunSettings:
    """A run file, with any dotted paths replaced."""
    path = Path(path)
    return validate(RunSettings, override(read_yaml(path), overrides or {}), path, path.parent)
