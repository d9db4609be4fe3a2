"""Everything that describes one run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from lab.config import Settings, override, read_yaml, validate
from lab.corpus.settings import DataSettings
from lab.models.kinds import ModelSettings
from lab.models.settings import JointSettings, ReaderSettings
from lab.neural.settings import Device
from lab.scoring import Objective


class RunSettings(Settings):
    data: DataSettings
    model: ModelSettings = JointSettings()
    seed: int = Field(1, ge=0, lt=2**32)
    objective: Objective = "macro_f1"
    score_test: bool = False
    device: Device = "auto"


def trunk_settings(settings: RunSettings) -> RunSettings:
    """The run that this one adapts. It has nothing that trials vary, so that they can share it."""
    assert isinstance(settings.model, ReaderSettings) and settings.model.trunk
    data, trunk = settings.data, settings.model.trunk
    whole = {
        "shots": None,
        "cut_dev": False,
        "train_documents": trunk.train_documents or data.train_documents,
        "dev_documents": trunk.dev_documents or data.dev_documents,
    }
    plain = type(settings.model).model_fields
    reset = "questions", "self_training", "threshold", "trunk", "tune_thresholds"
    model = {key: plain[key].default for key in reset}
    model |= {"types": "frequent", "redraw_questions": True, "training": trunk.training}
    return RunSettings.model_construct(
        data=data.model_copy(update=whole),
        model=settings.model.model_copy(update=model),
        seed=trunk.seed,
        objective="general_macro_f1",
        device=settings.device,
    )


def read_run_settings(path: Path, overrides: Mapping[str, Any] | None = None) -> RunSettings:
    """A run file, with any dotted paths replaced."""
    return validate(RunSettings, override(read_yaml(path), overrides or {}), path, path.parent)
