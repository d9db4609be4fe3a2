"""Building or loading a model of any kind."""

from collections.abc import Mapping
from pathlib import Path

from lab.models.kinds import MODELS
from lab.models.manifest import Manifest
from lab.models.model import Model
from lab.models.settings import CommonSettings


def build_model(
    settings: CommonSettings, language: str, questions: Mapping[str, str], device: str = "auto"
) -> Model:
    """An untrained model. Its encoder and questions are checked here, and its weights load in `fit`."""
    return MODELS[settings.kind].model(settings, language, questions, device)


def load_saved_model(folder: Path, device: str = "auto") -> Model:
    """With any that were added to it."""
    manifest = Manifest.read(folder)
    first, *added = manifest.parts(folder)
    parts = [load_part(first, device)]
    if not added:
        return parts[0]
    for part in added:
        parts.append(load_part(part, device))
        parts[-1].share_weights(parts[0])
    from lab.models.whole import WholeModel

    return WholeModel(folder, parts)


def load_part(folder: Path, device: str = "auto") -> Model:
    return MODELS[Manifest.read(folder).settings.kind].model.load(folder, device)
